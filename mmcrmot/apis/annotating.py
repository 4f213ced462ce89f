"""The first step of annotation, which needs a scorer: proposing attributes."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from mmengine import DefaultScope

from mmcrmot.annotation.attribute_sheet import attributes_text
from mmcrmot.annotation.proposals import propose
from mmcrmot.annotation.scheme import Facts, Scheme
from mmcrmot.annotation.states import propose_states
from mmcrmot.annotation.workspace import Workspace
from mmcrmot.config import load_config
from mmcrmot.engine.devices import choose_device
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.index.manifest import view_digest
from mmcrmot.index.migration import readable
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.index.store import DamagedIndexError, Index
from mmcrmot.io.digests import value_digest
from mmcrmot.io.labels import read_truth
from mmcrmot.io.thumbnails import ThumbnailStore
from mmcrmot.io.video.frame_table import index_video
from mmcrmot.io.views import open_scene
from mmcrmot.models.hub import without_pins
from mmcrmot.models.runtime.memory import reporting_full_memory
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.ops.grouping import mean_per_id
from mmcrmot.paths import config_dir
from mmcrmot.pipeline.crop_encoding import Crop, encode_crops
from mmcrmot.pipeline.ego_motion import measured_ego_motion, stored_ego_motion
from mmcrmot.pipeline.reporting import find_thumbnails, indexed_thumbnails
from mmcrmot.pipeline.thumbnails import best_crops
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Scene, Tracks
from mmcrmot.structures.boxes import box_areas
from mmcrmot.structures.table import joined_columns
from mmcrmot.visualization.report import render_report


@dataclass(frozen=True, eq=False)
class TrackedScene:
    """Videos with their digests and tracks, and the index that holds those very tracks, if any."""

    scene: Scene
    digests: list[str]
    tracks: Tracks
    index: Index | None = None

    @classmethod
    def of_files(cls, folder: Path, views: Sequence[str], fps: float | None) -> TrackedScene:
        """From the user's own `viewK.txt` files."""
        scene = open_scene(views, fps)
        return cls(scene, list(map(view_digest, scene.views)), _read_tracks(folder, scene))

    @classmethod
    def of_run(cls, folder: Path, fps: float | None) -> TrackedScene:
        """From the output of `track`, whose track files may have been corrected since."""
        run = ResultsFolder(folder)
        if not (views := run.summary().get("views")):
            raise InputError(f"{folder} is no output of track; for your own tracks, add --views")
        if not run.index.exists():
            found = cls.of_files(folder / "tracks", [view["source"] for view in views], fps)
            if found.digests != [view["digest"] for view in views]:
                raise InputError(f"the videos of {folder} have changed, or had another --fps")
            return found
        index = readable(run.index)
        scene, digests = index.scene(), index.view_digests()
        with index.reading():
            problem = index.video_problem(scene)
        if problem:
            raise InputError(f"a dataset needs the videos, but {problem}")
        for view in scene.views:
            # An export would hold the other frames too, as if they showed nobody.
            if view.first_frame != 1 or (
                not view.images and index_video(view.source, view.stream).length > len(view)
            ):
                raise InputError(
                    f"{folder} covers frames {view.first_frame} to {view.last_frame} of "
                    f"{view.source}; annotate what mmcrmot track makes of the whole videos"
                )
        tracks = _read_tracks(folder / "tracks", scene)
        with suppress(DamagedIndexError), index.reading():
            indexed = index.tracks().loaded()
            first, second = (np.c_[t.views, t.frames, t.ids, t.boxes] for t in (tracks, indexed))
            if first.shape == second.shape and np.abs(first - second).max() < 0.1:
                return cls(scene, digests, indexed, index)
        return cls(scene, digests, tracks)


@reporting_full_memory()
def propose_attributes(
    work: Workspace,
    tracked: TrackedScene,
    config: str | Path,
    vocabulary: Path | None,
    confidence: float,
    device: str | None = None,
) -> dict[int, Facts]:
    """Start a workspace, with the attributes that `config`'s scorer is sure of.

    Without `vocabulary`, a workspace keeps the one it has, and a new one gets the default.
    """
    work.check_unedited(work.attributes, work.page)
    if vocabulary or not work.vocabulary.exists():
        settings = load_config(config_dir() / "_base_/annotation.py").to_dict()
        settings |= load_config(vocabulary).to_dict() if vocabulary else {}
        Scheme.from_settings(settings, vocabulary)
        work.write_vocabulary(settings)
    scheme, scene, tracks = work.scheme, tracked.scene, tracked.tracks
    scorer_settings = load_config(config).to_dict().get("model", {}).get("scorer")
    scorer = _build_scorer(scorer_settings, config).to(choose_device(device))

    lender = tracked.index
    stored = lender and _stored_evidence(lender, scorer, scorer_settings)
    with torch.no_grad(), lender.reading() if lender and stored else nullcontext():
        store = ThumbnailStore(work.data, tracked.digests, tracks)
        evidence = stored or _encode(scorer, scene, tracks, store)

        def judge(sentences: Sequence[str]) -> np.ndarray:
            scores = scorer.score(evidence, scorer.encode_texts(sentences))
            return np.transpose(
                [[*mean_per_id(evidence["ids"], column).values()] for column in scores.T]
            )

        ids, judged = np.unique(tracks.ids).tolist(), np.unique(evidence["ids"]).tolist()
        proposals: dict[int, Facts] = {identity: {} for identity in ids}
        proposals |= zip(judged, propose(scheme, judge, len(judged), confidence), strict=True)

    # The run's folder may be a stranger's, so what it lacks is made in the workspace.
    thumbnails = (lender and indexed_thumbnails(lender, ids)) or find_thumbnails(
        work.data, scene, tracked.digests, tracks, ids
    )
    ego_motion = stored_ego_motion(lender, scene) if lender else measured_ego_motion(scene, tracks)
    states = propose_states(scheme, scene, tracks, ego_motion)
    work.check_unedited(work.attributes)
    work.start(scene, tracked.digests, tracks)
    work.write(work.page, render_report(scene, tracks, thumbnails))
    work.write(work.attributes, attributes_text(scheme, proposals, states))
    return proposals


def _read_tracks(folder: Path, scene: Scene) -> Tracks:
    labels = read_truth(folder, scene)
    if labels.num_views != len(scene.views):
        raise InputError(f"{folder} has tracks of {labels.num_views} views, not {len(scene.views)}")
    tracks = labels.tracks
    for number, view in enumerate(scene.views):
        frames = tracks.in_view(number).frames
        for frame in frames[(frames < view.first_frame) | (frames > view.last_frame)]:
            raise InputError(
                f"{folder}/view{number + 1}.txt has a box in frame {frame}, but {view.source} has "
                f"frames {view.first_frame} to {view.last_frame}"
            )
    limits = np.array([(view.width, view.height) * 2 for view in scene.views])[tracks.views]
    visible = box_areas(np.clip(tracks.boxes, 0, limits)) > 0
    if not visible.any():
        raise InputError(f"{folder} holds nobody to annotate")
    if left_out := len(labels.ignored) + int((~visible).sum()):
        message = f"{folder}: left out {left_out} boxes that are flagged 0, or not in the picture"
        warnings.warn(message, InputWarning, stacklevel=2)
    return tracks[visible].sorted()


def _build_scorer(settings: dict | None, config: str | Path) -> Scorer:
    if settings:
        with DefaultScope.overwrite_default_scope("mmcrmot"):
            scorer = MODELS.build(settings)
        if not scorer.needs_checkpoint:
            return scorer.eval()
    raise InputError(f"the config {config} has no scorer that works without training")


def _stored_evidence(index: Index, scorer: Scorer, settings: dict) -> Evidence | None:
    """The index's evidence, if this very scorer made it."""
    with index.reading():
        its_settings = index.manifest()["recipe"]["model"]["scorer"]
    same = value_digest(without_pins(its_settings)) == value_digest(without_pins(settings))
    with suppress(DamagedIndexError), index.reading():
        if same and index.key("scorer") == scorer.fingerprint():
            return index.evidence()
    return None


def _encode(scorer: Scorer, scene: Scene, tracks: Tracks, store: ThumbnailStore) -> Evidence:
    def cuts() -> Iterator[Crop]:
        for row, crop in best_crops(scene, tracks, store, scorer.crop):
            own = tracks[[row]]
            yield Crop(crop, Detections.build(own.views, own.frames, own.boxes, uids=row), *own.ids)

    return joined_columns(encode_crops(scorer, cuts()))
