"""Identity as a mapping from tracklets, which corrections change without touching a box."""

from dataclasses import replace

import numpy as np

from mmcrmot.structures.boxes import intersection_areas
from mmcrmot.structures.tracklets import Tracklets
from mmcrmot.structures.tracks import Tracks

DROPPED = np.iinfo(np.int64).min


class IdentityMap:
    """
    Attributes:
        tracklets: with the ids that the tracker gave, ordered by id, view and frame.
        ids: (N,) the id that each has now, or `DROPPED`.
    """

    def __init__(self, tracklets: Tracklets) -> None:
        self.tracklets = tracklets.joined()
        self.ids = self.tracklets.ids.copy()

    def cut(self, view: int, frame: int) -> None:
        """Let a view's rows from `frame` on take another id than those before."""
        self.tracklets, rows = self.tracklets.cut(view, np.array([frame]))
        self.ids = self.ids[rows]

    def current(self) -> Tracklets:
        return replace(self.tracklets, ids=self.ids)[self.ids != DROPPED].joined()

    def rows_of(self, tracks: Tracks) -> np.ndarray:
        """The tracklet that each row lies in. `tracks` has the tracker's ids."""
        own, known = self.tracklets, np.unique(self.tracklets.ids)

        def keys(ids: np.ndarray, views: np.ndarray, frames: np.ndarray) -> np.ndarray:
            return (known.searchsorted(ids) << 38 | views << 32) + frames

        starts = keys(own.ids, own.views, own.firsts)
        return starts.searchsorted(keys(tracks.ids, tracks.views, tracks.frames), "right") - 1

    def apply(self, tracks: Tracks) -> Tracks:
        """Sorted rows under their present ids. Of two boxes in a frame, an id keeps its own."""
        if np.array_equal(self.ids, self.tracklets.ids):
            return tracks
        rows, ids, repeats = self._renamed(tracks)
        kept = np.setdiff1d(np.arange(len(rows)), repeats)
        return replace(rows, ids=ids)[kept]

    def conflicts(self, tracks: Tracks) -> Tracks:
        """The rows that put an id in two places at once. They keep the tracker's ids."""
        rows, _, repeats = self._renamed(tracks)
        return rows[repeats[intersection_areas(rows.boxes[repeats], rows.boxes[repeats - 1]) == 0]]

    def _renamed(self, tracks: Tracks) -> tuple[Tracks, np.ndarray, np.ndarray]:
        """The rows that stay, in their new order; their new ids; and those that repeat an id."""
        ids = self.ids[self.rows_of(tracks)]
        order = np.lexsort((ids != tracks.ids, ids, tracks.frames, tracks.views))
        order = order[ids[order] != DROPPED]
        keys = np.c_[tracks.views, tracks.frames, ids][order]
        return tracks[order], ids[order], np.flatnonzero((keys[1:] == keys[:-1]).all(1)) + 1
