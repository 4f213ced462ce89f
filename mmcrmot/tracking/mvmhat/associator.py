"""MvMHAT's association, as CRTracker's release runs it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from mmcrmot.errors import InputError
from mmcrmot.ops.interpolation import interpolate
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Detections, Observation, Scene, Tracks
from mmcrmot.structures.boxes import box_sizes
from mmcrmot.tracking.base import Associator
from mmcrmot.tracking.mvmhat.deepsort import ViewTracks


def link_views(own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions of the linked pairs among two views' (N, D) unit embeddings. Not symmetric."""
    if not len(own) or not len(other):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    weights = softmax(own @ other.T * (2 * np.log(len(other))), axis=1)
    weights[weights < 0.5] = 0
    rows, columns = linear_sum_assignment(weights, maximize=True)
    linked = weights[rows, columns] > 0
    return rows[linked], columns[linked]


@TASK_UTILS.register_module()
class MvMHAT(Associator):
    """A DeepSORT for each view; the first view hands its ids to the detections linked to its own.

    Two faults of the release are kept: a person whom the first view does not see gets an id in
    each other view, and a lone person in the first view is always linked to somebody.

    Ages count the steps at which a view is sampled. A track that is missed coasts for one step,
    and that row keeps the score and source of its last detection. Frames between two consecutive
    steps are interpolated.

    Args:
        single_view, cross_view: names of the embeddings that match over time and across views.
        max_cosine_distance, max_iou_distance: the worst matches by appearance and by overlap.
        max_age: steps without a detection after which a track cannot be matched.
        min_hits: detections before a track is reported.
        gallery_size: embeddings that a track remembers. The release keeps all, so its cost per
            frame grows with a track's length.
    """

    online = True

    def __init__(
        self,
        single_view: str = "single_view",
        cross_view: str = "cross_view",
        max_cosine_distance: float = 0.3,
        max_iou_distance: float = 0.7,
        max_age: int = 80,
        min_hits: int = 3,
        gallery_size: int | None = None,
    ) -> None:
        if gallery_size is not None and gallery_size < 1:
            raise InputError(f"gallery_size must be at least 1, or None, not {gallery_size}")
        self.cross_view = cross_view
        self._new_view = partial(
            ViewTracks,
            single_view,
            max_cosine_distance,
            max_iou_distance,
            max_age,
            min_hits,
            gallery_size,
        )

    def associate(self, scene: Scene, observations: Iterable[Observation]) -> Tracks:
        views = [self._new_view() for _ in scene.views]
        latest = [(0, Tracks.empty()) for _ in scene.views]  # each view's last frame and its rows
        rows = []
        last_id = 0
        for observation in observations:
            frames, found = observation.step.frames, observation.detections
            found = replace(found, boxes=np.trunc(found.boxes))
            seen = {view: found.in_view(view) for view in sorted(frames)}
            last_id = self._step(views, seen, last_id)
            for view, frame in frames.items():
                visible = _visible_rows(views[view], view, frame)
                if frame > latest[view][0] + 1:
                    rows.append(_between(latest[view][1], visible))
                rows.append(visible)
                latest[view] = frame, visible
        return Tracks.concat(rows)

    def _step(self, views: list[ViewTracks], seen: dict[int, Detections], last_id: int) -> int:
        """Advance the views that were sampled. Returns the highest id given out so far."""
        local = {}
        for view, detections in seen.items():
            views[view].predict()
            local[view] = views[view].match(detections)
        matched_ids = np.concatenate([*local.values(), [0]])
        for view, detections in seen.items():
            claims = np.zeros_like(local[view])
            if view != 0 and 0 in seen:
                own, first = link_views(*(seen[v].embedding(self.cross_view) for v in (view, 0)))
                claims[own] = local[0][first]
            # A claim overrules the local match of its detection, and that of its id.
            ids = np.where(np.isin(local[view], claims), 0, local[view])
            ids = np.where(claims > 0, claims, ids)
            newcomers = np.flatnonzero((claims == 0) & (local[view] == 0) & detections.confident)
            ids[newcomers] = last_id + 1 + np.arange(len(newcomers))
            last_id += len(newcomers)
            views[view].drop_missed(matched_ids)
            views[view].update(ids[ids > 0], detections[ids > 0])
        return last_id


def _visible_rows(tracks: ViewTracks, view: int, frame: int) -> Tracks:
    boxes = tracks.boxes
    # A box that was shrinking fast can be predicted inside out.
    visible = tracks.confirmed & (tracks.tracks["age"] <= 1) & (box_sizes(boxes) > 0).all(axis=1)
    shown = tracks.tracks[visible]
    return Tracks.build(view, frame, shown["id"], boxes[visible], shown["score"], shown["source"])


def _between(before: Tracks, after: Tracks) -> Tracks:
    """Rows for the frames skipped between two steps of a view, for the ids that both show."""
    _, first, second = np.intersect1d(before.ids, after.ids, return_indices=True)
    if not len(first):
        return Tracks.empty()
    before, after = before[first], after[second]
    frames = np.arange(before.frames[0] + 1, after.frames[0])
    ends = np.array([before.frames[0], after.frames[0]])
    return Tracks.build(
        before.views[0],
        frames.repeat(len(before)),
        np.tile(before.ids, len(frames)),
        interpolate(frames, ends, np.stack([before.boxes, after.boxes])),
        np.tile(before.scores, len(frames)),
    )
