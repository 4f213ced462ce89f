"""Videos and sentences in, tracks out."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmcrmot.apis.open_folder import open_folder
from mmcrmot.config import DEFAULT_CONFIG, load_config
from mmcrmot.engine.building import build_model, recipe_of
from mmcrmot.engine.devices import choose_device
from mmcrmot.errors import InputError
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.io.sentences import check_sentences
from mmcrmot.io.views import open_scene
from mmcrmot.models.runtime.memory import reporting_full_memory
from mmcrmot.pipeline.publishing import track_into, warn_of_views
from mmcrmot.structures import Cutoff, Scene, SceneResult
from mmcrmot.structures.data_sample import SceneSample

PathLike = str | Path
_TRACKING_KEYS = ("model", "custom_imports")


class CRMOTInferencer:
    """Follows the people that sentences describe across camera views.

    Args:
        config: a config file, or a shipped config's name. The default needs no training.
        checkpoint: the weights of a trained config.
        device: "cpu", "cuda" or "cuda:N"; by default CUDA if there is one.
        cfg_options: overrides by dotted key, such as `{"model.scheduler.rate": 10}`.
        detections: a MOTChallenge detection file per view, in place of the detector.
    """

    @reporting_full_memory()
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
            _use_detection_files(self.config.model, list(map(Path, _sources(detections))))
        weights = Path(checkpoint).expanduser() if checkpoint else None
        self.model = build_model(self.config.model, weights).to(chosen_device)
        self._recipe = recipe_of(self.config, weights)

    def __call__(
        self,
        views: Sequence[PathLike] | PathLike | Scene,
        texts: Sequence[str] | str | None = (),
        out_dir: PathLike | None = None,
        fps: float | None = None,
        video: bool = True,
        rate: Sequence[float] | float | None = None,
    ) -> SceneResult:
        """Track everyone, and answer each sentence.

        Args:
            views: synchronised video files or image folders.
            texts: the sentences; `answers` follows their order.
            out_dir: where to write what `mmcrmot track` writes. By default no result is kept.
            fps: the frame rate of image folders.
            video: whether `out_dir` gets mosaic videos.
            rate: the true frame rate of each view, or of all; it re-times a video.
        """
        return self.run(views, texts, out_dir, fps, video, rate).loaded()

    @reporting_full_memory()
    def run(
        self,
        views: Sequence[PathLike] | PathLike | Scene,
        texts: Sequence[str] | str | None = (),
        out_dir: PathLike | None = None,
        fps: float | None = None,
        video: bool = True,
        rate: Sequence[float] | float | None = None,
    ) -> SceneResult:
        """As a call, but rows stay in `out_dir` until they are read: for long recordings."""
        sentences = check_sentences(texts)
        scene = views if isinstance(views, Scene) else open_scene(_sources(views), fps, rate)
        sample = SceneSample(scene=scene, texts=sentences, recipe=self._recipe)
        if out_dir is None:
            result = self.model.test_step({"inputs": [None], "data_samples": [sample]})[0].result
            warn_of_views(result, scene)
            return result
        return track_into(ResultsFolder(Path(out_dir).expanduser()), self.model, sample, video)

    @staticmethod
    def query(
        out_dir: PathLike,
        texts: Sequence[str] | str | None = (),
        video: bool = True,
        device: str | None = None,
        *,
        threshold: float | None = None,
        top: int | None = None,
        remove: Sequence[str] | str = (),
        trust: bool = False,
    ) -> SceneResult:
        """Answer more sentences from a folder's index, with the model that made it.

        Args:
            threshold: the least score that is returned, in place of the config's.
            top: at most this many people are returned for a sentence. With no `texts`, this and
                `threshold` apply to the sentences that the folder has.
            remove: sentences to take out of the folder.
            trust: whether modules and models that the folder names may be imported and downloaded.
        """
        with open_folder(out_dir, device, trust) as folder:
            return folder.query(texts, Cutoff(threshold, top), remove, video).loaded()


def _sources(given: Sequence[PathLike] | PathLike) -> list[str]:
    """As text, since `Path` would garble a URL that has to be named in an error."""
    listed = [given] if isinstance(given, str | os.PathLike) else given
    try:
        return [os.path.expanduser(os.fsdecode(path)) for path in listed]
    except TypeError as error:
        raise InputError(f"give a path or a list of paths: {error}") from None


def _use_detection_files(model: dict, files: Sequence[Path]) -> None:
    if not model.get("embedder"):
        raise InputError("detection files need a config with its own embedder, such as the default")
    model["detector"] = {"type": "FileDetector", "files": [str(f.absolute()) for f in files]}
    model["scheduler"] = {"type": "EveryFrame"}
