"""Sets of rows, held as runs of frames, so that a day of tracks takes little memory."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mmcrmot.structures.tracklets import Tracklets
from mmcrmot.structures.tracks import Tracks

_FRAME_BITS, _VIEW_BITS = 32, 6


def _keys(ids: np.ndarray, views: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """One number line for all rows, on which each id's frames in a view lie side by side."""
    return ((ids << _VIEW_BITS | views) << _FRAME_BITS) + frames


@dataclass(frozen=True, eq=False)
class RowSet:
    """`&`, `|` and `-` work as for sets.

    Attributes:
        bounds: ascending keys, at which runs begin and have ended in turn.
    """

    bounds: np.ndarray

    @classmethod
    def of(cls, tracklets: Tracklets) -> RowSet:
        runs = tracklets.joined()
        ends = (_keys(runs.ids, runs.views, frames) for frames in (runs.firsts, runs.lasts + 1))
        return cls(np.column_stack(list(ends)).ravel())

    @classmethod
    def empty(cls) -> RowSet:
        return cls.of(Tracklets.empty())

    def tracklets(self) -> Tracklets:
        owners, frames = np.divmod(self.bounds, 1 << _FRAME_BITS)
        ids, views = np.divmod(owners[::2], 1 << _VIEW_BITS)
        return Tracklets(views, ids, frames[::2], frames[1::2] - 1)

    def holds(self, rows: Tracks) -> np.ndarray:
        """(N,) whether each row is in the set."""
        return self._has(_keys(rows.ids, rows.views, rows.frames))

    def _has(self, keys: np.ndarray) -> np.ndarray:
        return self.bounds.searchsorted(keys, "right") % 2 == 1

    def _combined(self, other: RowSet, rule: Callable[..., np.ndarray]) -> RowSet:
        keys = np.union1d(self.bounds, other.bounds)
        inside = rule(self._has(keys), other._has(keys))
        return RowSet(keys[np.diff(inside, prepend=False)])

    def __and__(self, other: RowSet) -> RowSet:
        return self._combined(other, np.logical_and)

    def __or__(self, other: RowSet) -> RowSet:
        return self._combined(other, np.logical_or)

    def __sub__(self, other: RowSet) -> RowSet:
        return self._combined(other, np.greater)
