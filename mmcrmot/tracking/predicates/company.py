"""Predicates of who is with whom, in the same frame of the same view."""

import numpy as np

from mmcrmot.ops.grouping import pairs_within, relabel
from mmcrmot.structures.row_set import RowSet
from mmcrmot.tracking.predicates.paths import Paths
from mmcrmot.tracking.predicates.registry import predicate

_GAP = 0.5  # between the boxes of neighbours, in their heights
_DEPTH = 0.8  # between their feet, in the same
_FOOT_NOISE = 0.12
_SAME_PACE = 0.45  # heights a second


def _neighbours(paths: Paths) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of rows that are within about an arm's reach, each both ways round."""
    rows, heights, across = paths.rows, paths.heights, paths.centres[:, 0]
    widths = rows.boxes[:, 2] - rows.boxes[:, 0]
    reach = 2 * (widths + _GAP * heights)
    frames = relabel(rows.frames * len(paths.scene.views) + rows.views)
    line = frames * (np.ptp(across) + 2 * reach.max()) + across
    first, second = pairs_within(line, line - reach, line + reach)
    height = (heights[first] + heights[second]) / 2
    gap = np.abs(across[first] - across[second]) - (widths[first] + widths[second]) / 2
    # The nearer the camera is to the ground, the less of a step in depth shows.
    shown = 1 / np.hypot(1, paths.perspective[first] * paths.focal_lengths[first] / height)
    feet = np.abs(rows.boxes[first, 3] - rows.boxes[second, 3]) / height
    close = (
        (first != second) & (gap < _GAP * height) & (feet < np.hypot(_DEPTH * shown, _FOOT_NOISE))
    )
    return first[close], second[close]


def _any(paths: Paths, rows: np.ndarray) -> np.ndarray:
    return np.bincount(rows, minlength=len(paths)) > 0


@predicate("together")
def together(paths: Paths) -> np.ndarray:
    """With a neighbour who keeps pace, unlike a passer-by."""
    first, second = _neighbours(paths)
    across, away = paths.motion.across, paths.motion.away
    apart = np.hypot(across[first] - across[second], (away[first] - away[second]) / 3)
    return paths.steady(_any(paths, first[apart < _SAME_PACE]), 1)


@predicate("alone")
def alone(paths: Paths) -> np.ndarray:
    return ~together(paths)


@predicate("next to")
def next_to(paths: Paths, others: RowSet) -> np.ndarray:
    first, second = _neighbours(paths)
    return paths.steady(_any(paths, first[others.holds(paths.rows)[second]]), 0.3)


def _short_of(paths: Paths, others: RowSet, places: np.ndarray) -> np.ndarray:
    """Whether one of the others is further along in the same picture."""
    frames = relabel(paths.rows.frames * len(paths.scene.views) + paths.rows.views)
    furthest, theirs = np.full(len(paths), -np.inf), others.holds(paths.rows)
    np.maximum.at(furthest, frames[theirs], places[theirs])
    return places < furthest[frames]


@predicate("left of")
def left_of(paths: Paths, others: RowSet) -> np.ndarray:
    return _short_of(paths, others, paths.centres[:, 0])


@predicate("right of")
def right_of(paths: Paths, others: RowSet) -> np.ndarray:
    return _short_of(paths, others, -paths.centres[:, 0])
