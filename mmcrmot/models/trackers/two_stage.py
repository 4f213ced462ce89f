"""Track everyone once, then answer any number of sentences."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from mmcrmot import __version__
from mmcrmot.errors import InputError
from mmcrmot.io.digests import value_digest
from mmcrmot.io.frames import conversions, read_straight, with_pixel_aspect
from mmcrmot.io.index import Index, view_digest
from mmcrmot.io.thumbnails import AddCrop, ThumbnailStore
from mmcrmot.models.detectors.absent import AbsentDetector
from mmcrmot.models.detectors.base import Detector
from mmcrmot.models.detectors.turning import find_turns
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.hub import without_pins
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.models.scorers.describing import Cut, describe, joined_evidence
from mmcrmot.models.trackers.base import ReferringTracker
from mmcrmot.models.trackers.observing import observe, scene_readers
from mmcrmot.models.trackers.reid import track_embedder
from mmcrmot.progress import progress
from mmcrmot.registry import MODELS, TASK_UTILS
from mmcrmot.structures import (
    Answer,
    Detections,
    Scene,
    SceneResult,
    Tracks,
    Understanding,
)
from mmcrmot.structures.data_sample import SceneSample
from mmcrmot.structures.straightening import stored_rows, straight_rows, straight_scene
from mmcrmot.tracking.base import Associator, CropPicker, Scheduler, Selector
from mmcrmot.tracking.identity_selector import identity_means


@MODELS.register_module()
class TwoStageTracker(ReferringTracker):
    """Detect, embed and associate into an index; then score and select for each sentence.

    Each argument up to `embedder` is the config of that stage. `embedder` may be left out when the
    detector gives embeddings itself.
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
    ) -> None:
        super().__init__(data_preprocessor, init_cfg)
        self.scheduler: Scheduler = TASK_UTILS.build(scheduler)
        self.detector: Detector = MODELS.build(detector)
        self.embedder: Embedder | None = MODELS.build(embedder) if embedder else None
        if isinstance(self.detector, AbsentDetector):
            self.register_load_state_dict_pre_hook(_skip_detector_weights)
        self.associator: Associator = TASK_UTILS.build(associator)
        self.picker: CropPicker = TASK_UTILS.build(picker)
        self.scorer: Scorer = MODELS.build(scorer)
        self.scorer.tracked_class = self.target or self.scorer.tracked_class
        self.selector: Selector = TASK_UTILS.build(selector)
        self._settings = {
            "observations": value_digest(*map(without_pins, (scheduler, detector, embedder))),
            "tracks": value_digest(associator, __version__),
            "evidence": value_digest(*map(without_pins, (picker, scorer))),
        }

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
        with _index_at(sample.get("index_dir")) as index:
            self.build_index(index, sample.scene, sample.get("recipe", {}))
            return self.answer(index, sample.texts)

    @torch.no_grad()
    def build_index(self, index: Index, scene: Scene, recipe: dict) -> None:
        """Do the sentence-free work, except what the index already holds."""
        digests = [view_digest(view) for view in scene.views]
        scene = Scene(tuple(map(with_pixel_aspect, scene.views)))
        detection = self._detection_key(digests)
        turns = index.turns(turns_key := value_digest("turns", detection))
        scene = scene.with_turns(find_turns(scene, self.detector) if turns is None else turns)
        keys = self._keys(detection, scene) | {"turns": turns_key}
        with index.replacing(scene, digests, keys, recipe) as draft:
            self.complete_index(draft, scene)

    @torch.no_grad()
    def complete_index(self, index: Index, scene: Scene) -> None:
        """Make the stages that the index lacks, under the keys that it has."""
        detected = observe(index, scene, self.scheduler, self.detector, self.embedder)
        if detected or (stored := index.load("tracks")) is None:
            embed = track_embedder(self.scorer, self._cuts, index, scene)
            associator = self.associator.with_reid(embed)
            tracks = associator.associate(straight_scene(scene), index.observations())
            tracks = stored_rows(scene, tracks.sorted())
            if not self._is_evidence_of(index.load("evidence"), scene, tracks):
                index.drop("evidence")
            index.save("tracks", tracks.columns())
        else:
            tracks = Tracks(**stored)
        if self.picker.keeps_evidence and index.load("evidence") is None:
            if problem := index.video_problem(scene):
                raise InputError(f"the crops must be described again, but {problem}")
            with ThumbnailStore(index.folder, index.view_digests(), tracks).writing() as keep:
                evidence = joined_evidence(self._encode(index, scene, tracks, keep))
            index.save("evidence", evidence)

    def _pick(self, scene: Scene, tracks: Tracks) -> np.ndarray:
        return self.picker.pick(straight_scene(scene), straight_rows(scene, tracks))

    def _is_evidence_of(self, evidence: Evidence | None, scene: Scene, tracks: Tracks) -> bool:
        """Tracks that are made again, by another machine or version, may have other ids."""
        if not evidence:
            return False
        rows = tracks[np.isin(tracks.sources, self._pick(scene, tracks))]
        wanted, stored = np.c_[rows.sources, rows.ids], np.c_[evidence["uids"], evidence["ids"]]
        return np.array_equal(np.unique(wanted, axis=0), np.unique(stored, axis=0))

    def understand(self, text: str) -> Understanding:
        return self.scorer.understand(text)

    @torch.no_grad()
    def answer(self, index: Index, texts: Sequence[str]) -> SceneResult:
        """Answer sentences from a finished index, without the detector."""
        return self.answer_visible(texts, partial(self._answer, index))

    def _answer(self, index: Index, texts: Sequence[str]) -> SceneResult:
        scene = index.scene()
        with index.reading():
            tracks = Tracks(**index.require("tracks"))
        if not texts:
            return SceneResult(tracks, [], scene.turns)
        if index.key("scorer") != self.scorer.fingerprint():
            raise InputError(f"{index.folder} was made with other weights; run track again")
        uids, scores = self._score(index, scene, tracks, texts)
        # Rows without a scored source point at the NaN that is appended below.
        scored = np.where(np.isin(tracks.sources, uids), uids.searchsorted(tracks.sources), -1)
        straight = straight_scene(scene), straight_rows(scene, tracks)
        answers = []
        for text, column in zip(texts, scores.T, strict=True):
            of_rows = np.append(column, np.nan)[scored]
            chosen = self.selector.select(*straight, of_rows)
            ranked = dict(sorted(chosen.identities.items(), key=lambda item: -item[1]))
            ids, means = identity_means(tracks.ids, of_rows)
            everyone = dict(zip(ids.tolist(), means.tolist(), strict=True))
            answers.append(Answer(text, tracks[chosen.rows], ranked, chosen.near_misses, everyone))
        return SceneResult(tracks, answers, scene.turns)

    def _detection_key(self, digests: list[str]) -> str:
        weights = [stage.fingerprint() for stage in (self.detector, self.embedder) if stage]
        return value_digest(digests, self._settings["observations"], weights)

    def _keys(self, detection: str, scene: Scene) -> dict[str, str]:
        special = list(map(conversions, scene.views))
        special += map(self.detector.view_fingerprint, straight_scene(scene).views)
        # Ordinary footage keeps the plain key, which is the one that version 0.1 stored.
        observations = value_digest(detection, special) if any(special) else detection
        scorer = self.scorer.fingerprint()
        tracks = value_digest(observations, self._settings["tracks"])
        evidence = value_digest(tracks, self._settings["evidence"], scorer)
        return {
            "observations": observations,
            "tracks": tracks,
            "evidence": evidence,
            "scorer": scorer,
        }

    def _score(
        self, index: Index, scene: Scene, tracks: Tracks, texts: Sequence[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ascending uids of the scored detections, and their (uids, texts) scores."""
        encoded = self.scorer.encode_texts(texts)
        parts: Iterable[Evidence]
        if self.picker.keeps_evidence:
            parts = [index.require("evidence")]
        elif problem := index.video_problem(scene):
            raise InputError(f"this config scores every box from the videos, but {problem}")
        else:
            observe(index, scene, self.scheduler, self.detector, self.embedder)
            parts = self._encode(index, scene, tracks)
            if self.scorer.judges_identities:
                parts = [joined_evidence(parts)]
        uids, scores = [np.empty(0, np.int64)], [np.empty((0, len(texts)))]
        for evidence in filter(None, parts):
            uids.append(evidence["uids"])
            scores.append(self.scorer.score(evidence, encoded))
        order = np.argsort(np.concatenate(uids))
        return np.concatenate(uids)[order], np.concatenate(scores)[order]

    def _encode(
        self, index: Index, scene: Scene, tracks: Tracks, keep: AddCrop | None = None
    ) -> Iterator[Evidence]:
        """Evidence for the picked detections, a few at a time."""
        picked = self._pick(scene, tracks)
        with progress("Describing", len(picked), "crop") as advance:
            for evidence in describe(self.scorer, self._cuts(index, scene, tracks, picked, keep)):
                yield evidence
                advance(len(evidence["uids"]))

    def _cuts(
        self, index: Index, scene: Scene, tracks: Tracks, uids: np.ndarray, keep: AddCrop | None
    ) -> Iterator[Cut]:
        sources, first_rows = np.unique(tracks.sources, return_index=True)
        with scene_readers(scene) as readers:
            for chunk in index.chunks():
                detections = Detections.concat(observation.detections for observation in chunk)
                showing = None
                for row in np.flatnonzero(np.isin(detections.uids, uids)):
                    view, frame = int(detections.views[row]), int(detections.frames[row])
                    if showing != (view, frame):
                        showing, image = (view, frame), read_straight(readers[view], frame)
                    crop = self.scorer.crop(image, detections.boxes[row])
                    identity = tracks.ids[first_rows[sources.searchsorted(detections.uids[row])]]
                    if keep:
                        keep(identity, view, frame, crop)
                    yield Cut(crop, detections[[row]], identity)


def _skip_detector_weights(_model: TwoStageTracker, weights: dict, prefix: str, *_: Any) -> None:
    for name in list(weights):
        if name.startswith((f"{prefix}detector.", f"{prefix}embedder.")):
            del weights[name]


@contextmanager
def _index_at(folder: Path | None) -> Iterator[Index]:
    with ExitStack() as stack:
        yield Index(folder or Path(stack.enter_context(TemporaryDirectory(prefix="mmcrmot-"))))
