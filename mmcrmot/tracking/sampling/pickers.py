"""Which rows are scored against the sentences."""

import numpy as np

from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.boxes import box_areas, box_sizes, intersection_areas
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
    """How much of a person each row's crop shows, and of nobody else."""
    boxes = tracks.boxes
    covered = np.zeros(len(tracks))
    frames = tracks.frames * len(scene.views) + tracks.views
    looked_at = np.flatnonzero(np.isin(frames, frames[tracks.sources != NO_SOURCE]))
    for _, of_frame in group_rows(frames[looked_at]):
        rows = looked_at[of_frame]
        shared = intersection_areas(boxes[rows, None], boxes[None, rows])
        np.fill_diagonal(shared, 0)
        # Whoever stands lower in the picture is in front; someone behind only adds clutter.
        in_front = boxes[None, rows, 3] > boxes[rows, None, 3]
        covered[rows] = (shared * np.where(in_front, 1, 0.4)).sum(1)
    clear = np.clip(1 - covered / np.maximum(box_areas(boxes), 1), 0.05, 1)
    limits = np.array([(view.width, view.height) for view in scene.views])[tracks.views]
    cut_off = ((boxes[:, :2] < 0.005 * limits) | (boxes[:, 2:] > 0.995 * limits)).any(1)
    size = np.sqrt(np.maximum(box_sizes(boxes)[:, 1], 1))
    return size * clear**3 * np.where(cut_off, 0.4, 1) * np.clip(tracks.scores, 0.1, 1) ** 2
