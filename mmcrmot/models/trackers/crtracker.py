"""CRTracker: a two-stage tracker whose detector trains."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from mmengine.structures import BaseDataElement, InstanceData
from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.models.detectors.centernet import CenterNetDetector
from mmcrmot.models.losses.base import HeadLoss, LossSetup
from mmcrmot.models.trackers.two_stage import TwoStageTracker
from mmcrmot.registry import MODELS

if TYPE_CHECKING:
    from mmcrmot.datasets.frames import SceneFrames

_LEARNED = "learned"


class Criterion(nn.Module):
    """All that exists only for training: the heads' losses, and the weights of their terms."""

    def __init__(self, detection: nn.Module, heads: dict[str, nn.Module], total: nn.Module) -> None:
        super().__init__()
        self.detection = detection
        self.heads = nn.ModuleDict(heads)
        self.total = total

    def forward(
        self, outputs: dict[str, Tensor], samples: Sequence[BaseDataElement], people: InstanceData
    ) -> dict[str, Tensor]:
        """The total as `loss`, and each term as `loss_<name>`."""
        heatmaps = torch.stack([sample.heatmap for sample in samples])
        ignored = torch.stack([sample.ignored for sample in samples])
        terms = self.detection(outputs, heatmaps, ignored, people)
        for name, loss in self.heads.items():
            if isinstance(loss, HeadLoss):
                loss.prepare_batch(samples, people)
            terms[name] = loss(outputs[name], people)
        return {"loss": self.total(terms)} | {f"loss_{name}": term for name, term in terms.items()}


@MODELS.register_module()
class CRTracker(TwoStageTracker):
    """Its detector is a `CenterNetDetector`. The scorer is frozen, except for any fusion weights.

    Args:
        loss_weights: config of what sums the terms, which are `heatmap`, `edges`, `offset` and the
            name of each Re-ID head.
        stages: as for `TwoStageTracker`. The selector's `threshold` may be "learned", if the scorer
            gives the similarities on which a `MultiLabelReferringLoss` trains.
    """

    detector: CenterNetDetector

    def __init__(self, loss_weights: dict, **stages: Any) -> None:
        super().__init__(**stages)
        self.loss_weights = loss_weights
        self.criterion: Criterion | None = None
        threshold = stages["selector"].get("threshold", 0)
        self._learns_threshold = threshold == _LEARNED
        if not (self._learns_threshold or isinstance(threshold, int | float)):
            raise InputError(f"the selector's threshold is a number or {_LEARNED}, not {threshold}")
        self.register_load_state_dict_pre_hook(_fit_criterion_weights)

    def prepare_training(self, dataset: SceneFrames) -> None:
        """Build the losses, whose classifiers have the dataset's classes."""
        losses = {}
        for name, head in self.detector.reid_heads.items():
            setup = LossSetup(head.channels, dataset, self.detector, self.scorer)
            losses[name] = MODELS.build(head.loss_config, default_args={"setup": setup})
        detection = MODELS.build(self.detector.head.loss_config)
        criterion = Criterion(detection, losses, MODELS.build(self.loss_weights))
        self.criterion = criterion.to(self.detector.device)

    def init_weights(self) -> None:
        if self.scorer.needs_checkpoint:
            raise InputError(
                "this config's frozen scorer needs its weights: convert them with "
                "tools/convert.py, and start from that file with --cfg-options load_from=FILE"
            )
        super().init_weights()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.scorer.eval()
        if not mode and self.criterion is not None:  # validation follows
            self.take_threshold(self.criterion.state_dict())
        return self

    def take_threshold(self, criterion_weights: Mapping[str, Tensor]) -> None:
        """Give the selector the referring loss's threshold, if the config asks for that."""
        if self._learns_threshold:
            learned = [x for key, x in criterion_weights.items() if key.endswith(".threshold")]
            if len(learned) != 1:
                raise InputError(
                    "this model has no learned threshold; give a number with --cfg-options "
                    "model.selector.threshold=NUMBER"
                )
            self.selector.threshold = float(learned[0])  # type: ignore[attr-defined]

    def loss(
        self, inputs: Sequence[np.ndarray], data_samples: Sequence[BaseDataElement]
    ) -> dict[str, Tensor]:
        """The losses of a batch from `PackCenterTargets`."""
        if self.criterion is None:
            raise RuntimeError("call prepare_training first, as TrainingRunner does")
        self._check_sizes(inputs[0], data_samples[0].heatmap)
        people = batch_people(data_samples)
        features = self.detector.extract_features(inputs)
        outputs = self.detector.read_heads(features, people.images, people.cells)
        outputs["heatmap"] = self.detector.head.heatmap.dense(features)[:, 0]
        with torch.autocast(features.device.type, enabled=False):
            outputs = {name: output.float() for name, output in outputs.items()}
            return self.criterion(outputs, data_samples, people)

    def parse_losses(self, losses: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        # MMEngine would add the terms to the total that already holds them.
        return losses["loss"], {name: value.detach() for name, value in losses.items()}

    def _check_sizes(self, image: np.ndarray, heatmap: Tensor) -> None:
        given = (image.shape[1::-1], image.shape[1] // heatmap.shape[1])
        wanted = (self.detector.input_size, self.detector.stride)
        if given != wanted:
            raise InputError(
                f"the training pipeline has the input_size and stride {given}, but the detector "
                f"has {wanted}; change both together"
            )


def batch_people(samples: Sequence[BaseDataElement]) -> InstanceData:
    """Everyone in a batch, with `images`, the position of each one's sample."""
    people = InstanceData.cat([sample.gt_instances for sample in samples]).new()
    counts = people.cells.new_tensor([len(sample.gt_instances) for sample in samples])
    people.images = torch.repeat_interleave(counts)
    return people


def _fit_criterion_weights(model: CRTracker, weights: dict, prefix: str, *_: Any) -> None:
    """Take the criterion's weights from a checkpoint only where they fit.

    Tracking has no criterion, converted checkpoints have no weights for it, and another dataset has
    other classes.
    """
    prefix += "criterion."
    stored = {key: weights.pop(key) for key in list(weights) if key.startswith(prefix)}
    if model.criterion is None:
        model.take_threshold(stored)
    else:
        for key, fresh in model.criterion.state_dict(prefix=prefix).items():
            fits = key in stored and stored[key].shape == fresh.shape
            weights[key] = stored[key] if fits else fresh
