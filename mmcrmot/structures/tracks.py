"""Tracks as columns."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mmcrmot.structures.table import Table
from mmcrmot.structures.tracklets import Tracklets

NO_SOURCE = -1


def group_rows(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct integer key, ascending, with the positions that hold it, in their order."""
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=False)


@dataclass(frozen=True, eq=False)
class Tracks(Table):
    """One row per box of a person in a frame of a view.

    Attributes:
        views: (N,) position of the view in its scene, from 0.
        frames: (N,) the view's own frame number, as written in track files.
        ids: (N,) identity, shared across views.
        boxes: (N, 4) float64 left, top, right, bottom, in the view's pixels.
        scores: (N,) detection confidence.
        sources: (N,) `uid` of the detection behind the row, or `NO_SOURCE`.
    """

    views: np.ndarray
    frames: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    sources: np.ndarray

    @classmethod
    def build(
        cls,
        views: ArrayLike,
        frames: ArrayLike,
        ids: ArrayLike,
        boxes: ArrayLike,
        scores: ArrayLike = 1.0,
        sources: ArrayLike = NO_SOURCE,
    ) -> Tracks:
        """Make tracks from lists or arrays; a single value is repeated for every box."""
        corners = np.asarray(boxes, np.float64).reshape(-1, 4)

        def column(values: ArrayLike, dtype: type) -> np.ndarray:
            return np.broadcast_to(np.asarray(values, dtype), len(corners)).copy()

        return cls(
            column(views, np.int64),
            column(frames, np.int64),
            column(ids, np.int64),
            corners,
            column(scores, np.float64),
            column(sources, np.int64),
        )

    @classmethod
    def empty(cls) -> Tracks:
        return cls.build([], [], [], [])

    @property
    def detected(self) -> np.ndarray:
        """(N,) whether each row has a detection behind it, rather than being interpolated."""
        return self.sources != NO_SOURCE

    def parts(self) -> Iterator[Tracks]:
        """The rows in windows of time. Tracks that are in memory have only one."""
        yield self

    def loaded(self) -> Tracks:
        """The rows in memory, where they outlast their index."""
        return self

    def tracklets(self) -> Tracklets:
        return Tracklets(self.views, self.ids, self.frames, self.frames).joined()

    def digest(self) -> str:
        digest = hashlib.sha256()
        for column in self.columns().values():
            digest.update(column.tobytes())
        return digest.hexdigest()

    def in_view(self, view: int) -> Tracks:
        return self[self.views == view]

    def of_ids(self, ids: Iterable[int]) -> Tracks:
        return self[np.isin(self.ids, list(ids))]

    def sorted(self) -> Tracks:
        """Ordered by view, then frame, then id."""
        return self[np.lexsort((self.ids, self.frames, self.views))]
