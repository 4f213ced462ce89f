"""Videos and sentences in, tracks out."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmcrmot.config import DEFAULT_CONFIG, load_config
from mmcrmot.engine.building import build_model, model_of_recipe, recipe_of
from mmcrmot.engine.devices import choose_device
from mmcrmot.engine.publishing import write_videos
from mmcrmot.engine.reporting import write_report
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.index import view_digest
from mmcrmot.io.results import ResultsFolder
from mmcrmot.io.sentences import check_sentences
from mmcrmot.io.views import open_scene
from mmcrmot.models.trackers.two_stage import TwoStageTracker
from mmcrmot.structures import Scene, SceneResult
from mmcrmot.structures.data_sample import SceneSample

PathLike = str | Path
_TRACKING_KEYS = ("model", "custom_imports")


class CRMOTInferencer:
    """Follows the people that sentences describe across camera views.

    Args:
        config: a config file, or a shipped config's name. The default needs no training.
        checkpoint: the weights of a trained config.
        device: "cpu", "cuda" or "cuda:N"; by default CUDA if there is one.
        cfg_options: overrides by dotted key, such as `{"model.detector.target": "car"}`.
        detections: a MOTChallenge detection file per view, in place of the detector.
    """

    def __init__(
        self,
        config: PathLike = DEFAULT_CONFIG,
        checkpoint: PathLike | None = None,
        device: str | None = None,
        cfg_options: Mapping[str, Any] | None = None,
        detections: Sequence[PathLike] | PathLike | None = None,
    ) -> None:
        chosen_device = choose_device(device)
        self.config = load_config(config, cfg_options)
        if "model" not in self.config:
            raise InputError(f"the config {config} has no model")
        if strays := [key for key in cfg_options or {} if key.split(".")[0] not in _TRACKING_KEYS]:
            raise InputError(f'the option {strays[0]} has no effect here; start it with "model."')
        if detections:
            _use_detection_files(self.config.model, _paths(detections))
        weights = Path(checkpoint).expanduser() if checkpoint else None
        self.model = build_model(self.config.model, weights).to(chosen_device)
        self._recipe = recipe_of(self.config, weights)

    def __call__(
        self,
        views: Sequence[PathLike] | PathLike | Scene,
        texts: Sequence[str] | str = (),
        out_dir: PathLike | None = None,
        fps: float | None = None,
        video: bool = True,
    ) -> SceneResult:
        """Track everyone, and answer each sentence.

        Args:
            views: synchronised video files or image folders.
            texts: the sentences; `answers` follows their order.
            out_dir: where to write what `mmcrmot track` writes. By default nothing is written.
            fps: the frame rate of image folders.
            video: whether `out_dir` gets mosaic videos.
        """
        sentences = check_sentences(texts)
        scene = views if isinstance(views, Scene) else open_scene(_paths(views), fps)
        sample = SceneSample(scene=scene, texts=sentences, recipe=self._recipe)
        if out_dir is None:
            return self._predict(sample)
        folder = ResultsFolder(Path(out_dir).expanduser())
        digests = [view_digest(view) for view in scene.views]
        with folder.claim():
            folder.check_videos(digests)
            sample.index_dir = folder.index.folder
            result = self._predict(sample)
            folder.save(scene, digests, result, self._recipe)
            if video:
                write_videos(folder, scene, result)
            write_report(folder, scene, result)
        return result

    def _predict(self, sample: SceneSample) -> SceneResult:
        return self.model.test_step({"inputs": [None], "data_samples": [sample]})[0].result

    @staticmethod
    def query(
        out_dir: PathLike, texts: Sequence[str] | str, video: bool = True, device: str | None = None
    ) -> SceneResult:
        """Answer more sentences from a folder's index, with the model that made it."""
        sentences, chosen_device = check_sentences(texts), choose_device(device)
        folder = ResultsFolder(Path(out_dir).expanduser())
        index = folder.index
        if not index.exists():
            raise InputError(f"{out_dir} has no index; run track with a two-stage config first")
        with folder.claim():
            with index.reading():
                recipe = index.manifest()["recipe"]
                model = model_of_recipe(recipe)
            if not isinstance(model, TwoStageTracker):
                raise InputError(f"{out_dir} was not made by a two-stage config")
            scene, result = index.scene(), model.to(chosen_device).answer(index, sentences)
            folder.save(scene, index.view_digests(), result, recipe)
            if video and (problem := index.video_problem(scene)):
                warnings.warn(f"there is no mosaic, because {problem}", InputWarning, stacklevel=2)
            elif video:
                write_videos(folder, scene, result)
            write_report(folder, scene, result)
        return result


def _paths(given: Sequence[PathLike] | PathLike) -> list[Path]:
    listed = [given] if isinstance(given, str | Path) else given
    return [Path(os.path.expanduser(path)) for path in listed]


def _use_detection_files(model: dict, files: Sequence[Path]) -> None:
    if not model.get("embedder"):
        raise InputError("detection files need a config with its own embedder, such as the default")
    model["detector"] = {"type": "FileDetector", "files": [str(f.absolute()) for f in files]}
    model["scheduler"] = {"type": "EveryFrame"}
