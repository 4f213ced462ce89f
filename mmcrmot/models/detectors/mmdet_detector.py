"""Any detector of MMDetection."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config, DefaultScope
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.utils import get_installed_path
from torch.nn.modules.utils import consume_prefix_in_state_dict_if_present

from mmcrmot.config import load_config
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.digests import files_digest, value_digest
from mmcrmot.models.detectors.base import Detector, checked_limits, checked_target, class_index
from mmcrmot.models.runtime.memory import ShrinkingBatches
from mmcrmot.models.weights import read_checkpoint, set_weights
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame


@MODELS.register_module()
class MMDetDetector(Detector):
    """
    Args:
        config: an MMDetection config file, or one that it ships, such as
            "mmdet::rtmdet/rtmdet_tiny_8xb32-300e_coco.py".
        checkpoint: a file with its weights. None runs on random weights, to try the plumbing.
        target: the class to track, by its name in the config or the checkpoint.
        min_score: weaker boxes are dropped.
        confident_score: weaker boxes can continue a track but not start one.
    """

    def __init__(
        self,
        config: str,
        checkpoint: str | None,
        target: str = "person",
        min_score: float = 0.2,
        confident_score: float = 0.45,
    ) -> None:
        super().__init__()
        shipped = Path(get_installed_path("mmdet"), ".mim", "configs")
        in_mmdet = config.startswith("mmdet::")
        self.config_path = shipped / config.removeprefix("mmdet::") if in_mmdet else Path(config)
        self.checkpoint = checkpoint
        self.target = checked_target(target)
        self.min_score, self.confident_score = checked_limits(min_score, confident_score)
        self._batches = ShrinkingBatches()

    def fingerprint(self) -> str:
        files = [Path(self.checkpoint)] if self.checkpoint else []
        if missing := [path for path in (self.config_path, *files) if not path.is_file()]:
            raise InputError(f"the MMDetection detector's file {missing[0]} does not exist")
        return value_digest(self._config.model, self._config.test_dataloader, files_digest(files))

    def possible_targets(self) -> list[str]:
        return list(self._parts[2].values())

    def for_targets(self, targets: Sequence[str]) -> list[MMDetDetector]:
        parts, detectors = self._parts, [copy(self) for _ in targets]
        for detector, target in zip(detectors, targets, strict=True):
            detector.target, detector._parts = target, parts
        return detectors

    @cached_property
    def _config(self) -> Config:
        config = load_config(self.config_path)
        if missing := [key for key in ("model", "test_dataloader") if not config.get(key)]:
            raise InputError(f"the MMDetection config {self.config_path} has no {missing[0]}")
        return config

    @cached_property
    def _parts(self) -> tuple[Any, Compose, dict[int, str]]:
        """The network, its test pipeline and its classes by label."""
        from mmdet import registry
        from mmdet.utils import get_test_pipeline_cfg

        with DefaultScope.overwrite_default_scope("mmdet"), torch.random.fork_rng([]):
            torch.manual_seed(0)  # random weights, too, give the same tracks each time
            with self._refusing(AssertionError, ImportError, KeyError, TypeError, ValueError):
                network = revert_sync_batchnorm(registry.MODELS.build(self._config.model))
                _, *steps = get_test_pipeline_cfg(self._config)
                steps = [step for step in steps if "Annotations" not in str(step["type"])]
                pipeline = Compose([{"type": "LoadImageFromNDArray"}, *steps])
        checkpoint = read_checkpoint(Path(self.checkpoint)) if self.checkpoint else {}
        classes = dict(enumerate(self._classes(checkpoint.get("meta") or {})))
        class_index(self.target, classes, self.config_path.name)
        if self.checkpoint:
            _load_zoo_weights(network, checkpoint, Path(self.checkpoint))
        else:
            message = f"{self.config_path.name} runs on random weights, so its boxes mean nothing"
            warnings.warn(message, InputWarning, stacklevel=1)
        return network.to(self.device).eval(), pipeline, classes

    def _classes(self, meta: dict[str, Any]) -> Sequence[str]:
        """Those that the config lists, or else the checkpoint, or else the dataset's type."""
        from mmdet.registry import DATASETS

        dataset = self._config.test_dataloader.dataset
        while inner := dataset.get("dataset") or dataset.get("datasets", [None])[0]:
            dataset = inner
        for source in (dataset.get("metainfo"), meta.get("dataset_meta"), meta):
            if classes := source and (source.get("classes") or source.get("CLASSES")):
                return [classes] if isinstance(classes, str) else classes
        return getattr(DATASETS.get(dataset.type), "METAINFO", {}).get("classes") or ()

    @contextmanager
    def _refusing(self, *kinds: type[Exception]) -> Iterator[None]:
        try:
            yield
        except kinds as error:
            cause = str(error).strip("'\"").partition("\n")[0].partition(". Please check")[0]
            raise InputError(f"MMDetection cannot run {self.config_path.name}: {cause}") from error

    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        return [found for part in self._batches.map(self._detect_batch, frames) for found in part]

    def _detect_batch(self, frames: Sequence[Frame]) -> list[Detections]:
        network, pipeline, classes = self._parts
        label = class_index(self.target, classes, self.config_path.name)
        # MMDetection's pipelines start from BGR.
        images = [np.ascontiguousarray(frame.image[..., ::-1]) for frame in frames]
        batch = pseudo_collate([pipeline({"img": image, "img_id": 0}) for image in images])
        with self._refusing(NotImplementedError):  # an operator that mmcv-lite lacks
            samples = network.test_step(batch)
        results = []
        for frame, sample in zip(frames, samples, strict=True):
            found = sample.pred_instances
            found = found[(found.labels == label) & (found.scores >= self.min_score)].cpu().numpy()
            confident = found.scores >= self.confident_score
            results.append(
                Detections.build(frame.view, frame.number, found.bboxes, found.scores, confident)
            )
        return results


def _load_zoo_weights(network: torch.nn.Module, checkpoint: dict[str, Any], path: Path) -> None:
    """The zoo's files may also hold the pixel scaling, and copies that averaging left behind."""
    weights, own = checkpoint.get("state_dict", checkpoint), network.state_dict()
    consume_prefix_in_state_dict_if_present(weights, "module.")
    for key in weights.keys() - own.keys():
        if "data_preprocessor." in key or key.startswith("ema_"):
            del weights[key]
    set_weights(network, checkpoint, path)
