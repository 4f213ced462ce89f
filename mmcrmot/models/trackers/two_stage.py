"""Track everyone once, then answer any number of sentences."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch

from mmcrmot import __version__
from mmcrmot.errors import InputError
from mmcrmot.index.classes import class_index, class_indexes, stored_classes
from mmcrmot.index.manifest import camera_names, make_manifest, view_digest, view_entry
from mmcrmot.index.migration import adopt_segments
from mmcrmot.index.store import Index
from mmcrmot.io.digests import value_digest
from mmcrmot.io.video.frames import conversions, with_pixel_aspect
from mmcrmot.models.detectors.absent import AbsentDetector
from mmcrmot.models.detectors.base import Detector
from mmcrmot.models.detectors.turning import find_turns
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.hub import without_pins
from mmcrmot.models.scorers.base import Scorer
from mmcrmot.models.scorers.sentence_reader import SentenceReader
from mmcrmot.models.stage import Stage
from mmcrmot.models.trackers.base import ReferringTracker
from mmcrmot.pipeline.answering import answer_again
from mmcrmot.pipeline.association import associate, describe_the_rest
from mmcrmot.pipeline.classes import ClassReader, answer_classes
from mmcrmot.pipeline.detection import detect_views
from mmcrmot.pipeline.features import CropFeatures
from mmcrmot.pipeline.keys import code_digest
from mmcrmot.registry import MODELS, TASK_UTILS
from mmcrmot.structures import (
    Cutoff,
    Scene,
    SceneResult,
    Understanding,
)
from mmcrmot.structures.data_sample import SceneSample
from mmcrmot.structures.straightening import straight_scene
from mmcrmot.tracking.base import Associator, CropPicker, Scheduler, Selector

_STAGES = ("scheduler", "detector", "embedder", "associator", "picker", "scorer")


@MODELS.register_module()
class TwoStageTracker(ReferringTracker):
    """Detect, embed and associate into an index; then score and select for each sentence.

    Each argument up to `embedder` is the config of that stage. `embedder` may be left out when the
    detector gives embeddings itself. The later ones bear on speed and memory, so the index is
    reused when they change.

    Args:
        frames_per_batch, crops_per_batch: for the detector and the scorer. By default each has its
            own for the device.
        parallel_views: how many views are worked on at once; by default one for each core, up to 8.
        hardware_decoding: whether a CUDA device may decode the videos for the detector.
    """

    online = True

    def __init__(
        self,
        scheduler: dict,
        detector: dict,
        associator: dict,
        picker: dict,
        scorer: dict,
        selector: dict,
        embedder: dict | None = None,
        data_preprocessor: dict | None = None,
        init_cfg: dict | None = None,
        frames_per_batch: int | None = None,
        crops_per_batch: int | None = None,
        parallel_views: int | None = None,
        hardware_decoding: bool = True,
    ) -> None:
        super().__init__(data_preprocessor, init_cfg)
        self.parallel_views = _checked_count(parallel_views, "parallel_views")
        self.hardware_decoding = hardware_decoding
        self.scheduler: Scheduler = TASK_UTILS.build(scheduler)
        self.detector: Detector = MODELS.build(detector)
        self.embedder: Embedder | None = MODELS.build(embedder) if embedder else None
        if isinstance(self.detector, AbsentDetector):
            self.register_load_state_dict_pre_hook(_skip_detector_weights)
        self.associator: Associator = TASK_UTILS.build(associator)
        self.picker: CropPicker = TASK_UTILS.build(picker)
        self.scorer: Scorer = MODELS.build(scorer)
        self.scorer.tracked_class = self.target or self.scorer.tracked_class
        self.reader = SentenceReader(self.scorer)
        self.selector: Selector = TASK_UTILS.build(selector)
        if size := _checked_count(frames_per_batch, "frames_per_batch"):
            self.detector.batch_size = size
        if size := _checked_count(crops_per_batch, "crops_per_batch"):
            self.scorer.batch_size = size
        stages = (scheduler, detector, embedder, associator, picker, scorer)
        self._settings = dict(zip(_STAGES, map(without_pins, stages), strict=True))
        self._class_readers: dict[str, tuple[Scorer, SentenceReader]] = {}

    @property
    def target(self) -> str | None:
        """The class that is tracked, if the detector says."""
        return getattr(self.detector, "target", None)

    @property
    def needs_checkpoint(self) -> bool:
        stages = (self.detector, self.embedder, self.scorer)
        return any(stage.needs_checkpoint for stage in stages if stage is not None)

    def track(self, sample: SceneSample) -> SceneResult:
        self.detector.prepare(sample.scene)
        self.scorer.check_texts(sample.texts)
        if folder := sample.get("index_dir"):
            return self._track_in(Index(folder), sample, sample.get("recipe", {}))
        with TemporaryDirectory(prefix="mmcrmot-") as scratch:
            return self._track_in(Index(Path(scratch)), sample, {}).loaded()

    def _track_in(self, index: Index, sample: SceneSample, recipe: dict) -> SceneResult:
        needed = ClassReader(self, self._possible_targets()).needed(sample.texts)
        own, *others = self._trackers_for([*stored_classes(index), *needed])
        index = own.build_index(index, sample.scene, recipe)
        for other in others:
            other._build_class_index(index, sample.scene)
        return answer_classes(self, index, sample.texts, Cutoff())

    @torch.no_grad()
    def index_classes(self, index: Index, scene: Scene, names: Sequence[str]) -> None:
        """Add those of these classes that the detector has to a finished index."""
        self.detector.prepare(scene)
        for other in self._trackers_for(names)[1:]:
            other._build_class_index(index, scene)

    def _possible_targets(self) -> list[str]:
        """A scorer that was trained on one class allows no other."""
        is_bound = type(self.scorer).tracked_class or not self.target
        return [] if is_bound else self.detector.possible_targets()

    def _trackers_for(self, names: Sequence[str]) -> list[Self]:
        """One for the target, then one for each of these further classes that the detector has."""
        possible = set(self._possible_targets()) - {self.target}
        if not (further := [name for name in dict.fromkeys(names) if name in possible]):
            return [self]
        targets = [str(self.target), *further]
        return list(map(self.of_class, targets, self.detector.for_targets(targets), strict=True))

    def of_class(self, name: str, detector: Detector | None = None) -> Self:
        """A tracker of another class that shares these networks. It detects only if given how."""
        model = copy(self)
        model._modules = dict(self._modules)
        model.detector = detector or AbsentDetector(name)
        if name != self.target:
            if name not in self._class_readers:
                scorer = copy(self.scorer)
                scorer.tracked_class = name
                self._class_readers[name] = scorer, SentenceReader(scorer)
            model.scorer, model.reader = self._class_readers[name]
            model._settings = self._settings | {"detector": [self._settings["detector"], name]}
        return model

    def with_indexes(self, index: Index) -> Iterator[tuple[Self, Index]]:
        """Each class that an index holds, as its tracker and its own index. The target is first."""
        yield self, index
        yield from ((self.of_class(name), own) for name, own in class_indexes(index).items())

    @torch.no_grad()
    def build_index(self, index: Index, scene: Scene, recipe: dict) -> Index:
        """Do the sentence-free work that the index lacks. An earlier run answers until then."""
        earlier = (index.stored_manifest() or {"views": []})["views"]
        digests = [view_digest(view) for view in scene.views]
        scene = self._upright(scene, camera_names(digests), earlier)
        classes = {"target": self.target, "classes": self._possible_targets()}
        draft = self._draft(index, scene, digests, recipe, classes)
        self._reuse_format_1(draft, scene, [entry["digest"] for entry in earlier] or digests)
        self.complete_index(draft, scene)
        draft.commit()
        return draft

    def _build_class_index(self, main: Index, scene: Scene) -> None:
        """The views are turned as for the main index: a car says little of which way is up."""
        views = zip(scene.views, main.scene().views, strict=True)
        scene = Scene(tuple(replace(v, turn=m.turn, pixel_aspect=m.pixel_aspect) for v, m in views))
        index = class_index(main, str(self.target))
        draft = self._draft(index, scene, main.view_digests(), {}, index.own_keys())
        self.complete_index(draft, scene)
        draft.commit()

    def _draft(
        self, index: Index, scene: Scene, digests: list[str], recipe: dict, more_keys: dict
    ) -> Index:
        cameras = self._camera_keys(scene, camera_names(digests))
        entries = [
            view_entry(view, digest) | {"keys": keys}
            for view, digest, keys in zip(scene.views, digests, cameras, strict=True)
        ]
        features = value_digest(self._key("scorer", True), self._key("picker"), __version__)
        tracks = value_digest(cameras, self._key("associator", True), features)
        keys = {"tracks": tracks, "features": features, "scorer": self.scorer.fingerprint()}
        draft = index.drafted(make_manifest(entries, keys | more_keys, recipe))
        draft.save_times(scene)
        return draft

    def _key(self, name: str, with_package: bool = False) -> str:
        stage = getattr(self, name)
        weights = stage.fingerprint() if isinstance(stage, Stage) else None
        return value_digest(self._settings[name], weights, code_digest(stage, with_package))

    def _upright(self, scene: Scene, names: list[str], earlier: list[dict]) -> Scene:
        """The scene with each view's pixel shape and turn."""
        turns = {entry.get("keys", {}).get("turn"): entry.get("turn") for entry in earlier}
        views = []
        for view, key in zip(
            map(with_pixel_aspect, scene.views), self._turn_keys(names), strict=True
        ):
            if (turn := turns.get(key)) is None:
                turn = find_turns(Scene((view,)), self.detector).get(0, 0)
            views.append(replace(view, turn=turn))
        return Scene(tuple(views))

    def _turn_keys(self, names: list[str]) -> list[str]:
        detector = self._key("detector", True)
        return [value_digest(name, detector) for name in names]

    def _camera_keys(self, scene: Scene, names: list[str]) -> list[dict]:
        scheduler, embedder = self._key("scheduler"), self.embedder and self._key("embedder")
        keys = []
        for view, turn in zip(scene.views, self._turn_keys(names), strict=True):
            detections = value_digest(turn, scheduler, conversions(view))
            embeddings = embedder and value_digest(detections, embedder)
            keys.append({"turn": turn, "detections": detections, "embeddings": embeddings})
        return keys

    def _reuse_format_1(self, index: Index, scene: Scene, digests: list[str]) -> None:
        """Take over the detections that these stages made in format 1 of the views in `digests`."""
        settings = value_digest(*(self._settings[name] for name in _STAGES[:3]))
        weights = [stage.fingerprint() for stage in (self.detector, self.embedder) if stage]
        key = value_digest(digests, settings, weights)
        names = camera_names(digests)
        for number, name in enumerate(camera_names(index.view_digests())):
            view, straight = scene.views[number], straight_scene(scene).views[number]
            is_as_then = not (conversions(view) or self.detector.view_fingerprint(straight))
            if is_as_then and name in names:
                adopt_segments(index, number, key, names.index(name), self.target)

    @torch.no_grad()
    def complete_index(self, index: Index, scene: Scene) -> None:
        """Make the stages that the index lacks, under the keys that it has."""
        stages = self.scheduler, self.detector, self.embedder
        detected = detect_views(index, scene, *stages, self.parallel_views, self._decoding_gpu())
        if detected or not index.has_tracks():
            associator = self.associator.for_class(self.target)
            associate(index, scene, associator, self._crop_features(index, scene))
        self.describe_the_rest(index, scene)

    def _decoding_gpu(self) -> int | None:
        device = self.detector.device
        return device.index if self.hardware_decoding and device.type == "cuda" else None

    @torch.no_grad()
    def describe_the_rest(self, index: Index, scene: Scene) -> None:
        describe_the_rest(index, scene, self._crop_features(index, scene))

    def _crop_features(self, index: Index, scene: Scene) -> CropFeatures:
        return CropFeatures(index, scene, self.picker, self.scorer, self.parallel_views)

    def understand(self, text: str) -> Understanding:
        return ClassReader(self, self._possible_targets()).understand(text)

    @torch.no_grad()
    def answer(
        self, index: Index, texts: Sequence[str], cutoff: Cutoff | None = None
    ) -> SceneResult:
        """Answer sentences from a finished index, without the detector."""
        answer = partial(answer_classes, self, index, cutoff=cutoff or Cutoff())
        reader = ClassReader(self, class_indexes(index))
        return self.answer_visible(index.scene(), texts, answer, reader.understand)

    def answer_earlier(
        self, sample: SceneSample, earlier: Mapping[str, Cutoff]
    ) -> tuple[SceneResult, dict[str, Cutoff]]:
        again, cutoffs = answer_again(self, Index(sample.index_dir), earlier)
        return replace(sample.result, answers=sample.result.answers + again), cutoffs


def _checked_count(count: int | None, name: str) -> int | None:
    if count is not None and (type(count) is not int or count < 1):
        raise InputError(f"model.{name} is a whole number of 1 or more, not {count!r}")
    return count


def _skip_detector_weights(_model: TwoStageTracker, weights: dict, prefix: str, *_: Any) -> None:
    for name in list(weights):
        if name.startswith((f"{prefix}detector.", f"{prefix}embedder.")):
            del weights[name]
