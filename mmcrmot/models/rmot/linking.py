"""From each sentence's tracks in each view to ids that views and sentences share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mmcrmot.evaluation.matching import MATCH_IOU, find_overlaps, pair_ids
from mmcrmot.index.segments import Segment, detection_uids, frames_of, replay
from mmcrmot.models.rmot.online import ReferredTracks
from mmcrmot.ops.assignment import best_matching
from mmcrmot.structures import Detections, Scene, Tracks
from mmcrmot.tracking.base import Associator


class Recording:
    """One sentence's run, kept on disk until the scene ends, since there may be hundreds."""

    def __init__(self, stem: Path) -> None:
        self._rows = stem.with_suffix(".rows")
        self._embeddings = stem.with_suffix(".embeddings")

    def add(self, referred: ReferredTracks, embeddings: np.ndarray) -> None:
        """Append the rows of one frame. Frames come in order of their ticks."""
        tracks = referred.tracks
        columns = [tracks.views, tracks.frames, tracks.ids, tracks.scores, referred.refer]
        with self._rows.open("ab") as rows, self._embeddings.open("ab") as vectors:
            rows.write(np.column_stack([*columns, tracks.boxes]).tobytes())
            vectors.write(embeddings.astype(np.float32).tobytes())

    def loaded(self) -> ReferredTracks:
        table = np.fromfile(self._rows).reshape(-1, 9)
        views, frames, ids, scores, refer = table[:, :5].T
        return ReferredTracks(Tracks.build(views, frames, ids, table[:, 5:], scores), refer)

    def linked(self, scene: Scene, associator: Associator) -> ReferredTracks:
        """The rows that the associator uses, under its ids. Boxes that it makes up are left out."""
        own = self.loaded()
        if not len(own):
            return own
        cameras = [self._segments(scene, view, own.tracks) for view in range(len(scene.views))]
        linked = associator.associate(scene, replay(scene, cameras))
        linked = linked[linked.detected & (linked.frames == frames_of(linked.sources))]
        # Each frame's rows were added best first, so their order gives the ranks in their uids.
        images = detection_uids(own.tracks.views, own.tracks.frames, np.array(0))
        order = np.argsort(images, kind="stable")
        ranks = np.arange(len(own)) - images[order].searchsorted(images[order])
        used = own[order[(images[order] + ranks).searchsorted(linked.sources)]]
        return replace(used, tracks=replace(used.tracks, ids=linked.ids))

    def _segments(self, scene: Scene, view: int, tracks: Tracks) -> Iterator[Segment]:
        """A frame each, so that few embeddings are in memory. Camera motion is not measured."""
        embeddings = np.memmap(self._embeddings, np.float32, "r").reshape(len(tracks), -1)
        of_view = np.flatnonzero(tracks.views == view)
        frames = tracks.frames[of_view]
        for frame in range(scene.views[view].first_frame, scene.views[view].last_frame + 1):
            rows = of_view[slice(*frames.searchsorted([frame, frame + 1]))]
            boxes, scores, vectors = tracks.boxes[rows], tracks.scores[rows], embeddings[rows]
            found = Detections.build(view, frame, boxes, scores, embeddings={"appearance": vectors})
            yield Segment(np.array([frame]), np.full((1, 3), np.nan), found)


def adopt_ids(known: Tracks, run: Tracks) -> Tracks:
    """Rename a run's ids after the known tracks that they overlap in most frames.

    The renaming is one to one, so it changes no score. Ids without a partner move past the
    known ones.
    """
    overlaps = find_overlaps(known, run, MATCH_IOU)
    pairs = pair_ids(known, run, overlaps)
    frames_shared = np.bincount(pairs.of_overlap).astype(float)
    chosen = best_matching(pairs.true_ids, pairs.predicted_ids, frames_shared)
    own_ids, positions = np.unique(run.ids, return_inverse=True)
    names = own_ids + known.ids.max(initial=0)
    names[pairs.predicted_ids[chosen]] = np.unique(known.ids)[pairs.true_ids[chosen]]
    return replace(run, ids=names[positions])


def union(parts: Sequence[Tracks]) -> Tracks:
    """Sorted rows with each id once per frame and view, from the first part that has it there."""
    rows = Tracks.concat(parts).sorted()
    keys = np.column_stack([rows.views, rows.frames, rows.ids])
    return rows[np.diff(keys, axis=0, prepend=keys[:1] - 1).any(axis=1)]
