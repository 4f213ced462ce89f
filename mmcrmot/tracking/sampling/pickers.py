"""Which rows are scored against the sentences."""

import numpy as np

from mmcrmot.ops.crop_quality import crop_quality, truncated_sides, visibility
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.boxes import box_sizes
from mmcrmot.structures.tracks import NO_SOURCE, group_rows
from mmcrmot.tracking.base import CropPicker


@TASK_UTILS.register_module()
class EveryRow(CropPicker):
    """Every detection behind a row. Their evidence is too large to keep."""

    online = True

    keeps_evidence = False

    def pick(self, scene: Scene, tracks: Tracks) -> np.ndarray:
        return np.unique(tracks.sources[tracks.sources != NO_SOURCE])


@TASK_UTILS.register_module()
class BestCrops(CropPicker):
    """A few large, uncovered crops of each identity, spread over time and views.

    Args:
        per_identity: crops in all, shared equally among the identity's views.
        min_per_view: each view gets at least this many, since it may show a detail alone. Past
            two seconds, it gets no more than this a second, since close frames show the same.
    """

    def __init__(self, per_identity: int = 12, min_per_view: int = 2) -> None:
        self.per_identity = per_identity
        self.min_per_view = min_per_view

    def pick(self, scene: Scene, tracks: Tracks) -> np.ndarray:
        tracks = tracks.sorted()
        quality = _quality(scene, tracks)
        detected = np.flatnonzero(tracks.sources != NO_SOURCE)
        picked = []
        for _, of_identity in group_rows(tracks.ids[detected]):
            rows = detected[of_identity]
            by_view = [rows[of_view] for _, of_view in group_rows(tracks.views[rows])]
            share = max(self.per_identity // len(by_view), self.min_per_view)
            for candidates in by_view:
                times = scene.views[tracks.views[candidates[0]]].times_of(tracks.frames[candidates])
                count = min(share, self.min_per_view * max(int(np.ptp(times)), 2))
                picked += _best_spread(candidates, quality[candidates], count)
        return np.unique(tracks.sources[picked])


def _best_spread(rows: np.ndarray, quality: np.ndarray, count: int) -> list[int]:
    """The best rows, each choice making its neighbours in time less attractive."""
    place = np.linspace(0, 1, len(rows))
    appeal = quality + 1e-9
    chosen = []
    for _ in range(min(count, len(rows))):
        best = int(appeal.argmax())
        chosen.append(int(rows[best]))
        appeal = appeal * np.minimum(np.abs(place - place[best]) * count, 1)
    return chosen


def _quality(scene: Scene, tracks: Tracks) -> np.ndarray:
    """Each row's crop quality, higher for large boxes and for high scores."""
    boxes = tracks.boxes
    visible = np.ones(len(tracks))
    frames = tracks.frames * len(scene.views) + tracks.views
    sampled = np.flatnonzero(np.isin(frames, frames[tracks.detected]))
    for _, of_frame in group_rows(frames[sampled]):
        visible[sampled[of_frame]] = visibility(boxes[sampled[of_frame]])
    limits = np.array([(view.width, view.height) for view in scene.views])[tracks.views]
    size = np.sqrt(np.maximum(box_sizes(boxes)[:, 1], 1))
    certainty = np.clip(tracks.scores, 0.1, 1) ** 2
    return size * certainty * crop_quality(visible, truncated_sides(boxes, limits))
