"""A window of rows, as predicates see it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.boxes import box_centres
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.predicates.ego_motion import EgoMotion
from mmcrmot.tracking.predicates.kinematics import Kinematics, measure

#: A predicate sees this many seconds before and after each row, however long the recording is.
CONTEXT = 8.0
_LONGEST_GAP = 1.0  # seconds; after a longer one, a track starts afresh
_FOCAL_LENGTH = 0.8  # as a share of the picture's longer side: a guess, as of a 64° lens


class Paths:
    """Each array has an entry for each of `rows`, which are ordered by id, view and frame.

    Attributes:
        scene, rows: with square pixels and upright people.
        of_vehicles: whether cars or the like are tracked.
        times: seconds on the scene's clock.
        sizes: (N, 2) the width and height of the row's picture.
        centres, heights: of the boxes, in pixels.
    """

    def __init__(
        self,
        scene: Scene,
        rows: Tracks,
        ego_motion: Callable[[int], EgoMotion],
        of_vehicles: bool = False,
    ) -> None:
        self.scene, self.of_vehicles, self._ego_motion = scene, of_vehicles, ego_motion
        self.rows = rows = rows[np.lexsort((rows.frames, rows.views, rows.ids))]
        self.times = times_of(scene, rows)
        self.sizes = np.array([(view.width, view.height) for view in scene.views])[rows.views]
        self.focal_lengths = _FOCAL_LENGTH * self.sizes.max(1)
        self.centres = box_centres(rows.boxes)
        self.heights = np.maximum(rows.boxes[:, 3] - rows.boxes[:, 1], 1)
        #: Since the row before; NaN where a track starts.
        self.elapsed = np.diff(self.times, prepend=np.nan)
        periods = np.array([1 / float(view.frame_rate) for view in scene.views])[rows.views]
        same = (np.diff(rows.ids, prepend=-1) == 0) & (np.diff(rows.views, prepend=-1) == 0)
        self.elapsed[~same | (self.elapsed > _LONGEST_GAP + periods)] = np.nan
        # All tracks on one line of time, too far apart to be mixed.
        self._line = np.cumsum(np.nan_to_num(self.elapsed, nan=4 * CONTEXT))

    def __len__(self) -> int:
        return len(self.rows)

    def mean(self, values: np.ndarray, before: float, after: float | None = None) -> np.ndarray:
        """Each row's mean of `values` over the seconds around it in its track, leaving out NaN."""
        lows = self._line.searchsorted(self._line - before - 1e-4)
        highs = self._line.searchsorted(self._line + (before if after is None else after) + 1e-4)
        known = ~np.isnan(values)
        sums, counts = (np.r_[0, np.cumsum(each)] for each in (np.where(known, values, 0), known))
        with np.errstate(invalid="ignore"):
            return (sums[highs] - sums[lows]) / (counts[highs] - counts[lows])

    def steady(self, mask: np.ndarray, seconds: float = 0.5) -> np.ndarray:
        """Where the mask holds for most of the time around a row: a median filter."""
        return self.mean(mask, seconds) > 0.5

    def by_view(self, statistic: Callable[[np.ndarray], float]) -> np.ndarray:
        """For each row, a statistic of the positions of all rows in its view."""
        values = np.empty(len(self))
        for _, own in group_rows(self.rows.views):
            values[own] = statistic(own)
        return values

    @cached_property
    def usual_heights(self) -> np.ndarray:
        return self.by_view(lambda own: np.median(self.heights[own]))

    @cached_property
    def perspective(self) -> np.ndarray:
        """How fast a box's height grows with its foot's row: 1 from head height, 0 from above."""

        def slope(own: np.ndarray) -> float:
            feet, heights = self.rows.boxes[own, 3], self.heights[own]
            prior = (0.1 * heights.mean()) ** 2  # for a view in which nobody comes closer
            covariance = np.mean((feet - feet.mean()) * heights)
            return np.clip((covariance + prior) / (feet.var() + prior), 0, 1.5)

        return self.by_view(slope)

    @cached_property
    def camera(self) -> np.ndarray:
        """(N, 3) as `EgoMotion.at` gives it."""
        camera = np.empty((len(self), 3))
        for view, own in group_rows(self.rows.views):
            camera[own] = self._ego_motion(view).at(self.times[own])
        return camera

    @cached_property
    def motion(self) -> Kinematics:
        return measure(self)


def times_of(scene: Scene, rows: Tracks) -> np.ndarray:
    times = np.empty(len(rows))
    for view, own in group_rows(rows.views):
        times[own] = scene.views[view].times_of(rows.frames[own])
    return times
