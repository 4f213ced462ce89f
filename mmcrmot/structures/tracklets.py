"""Tracklets, and the spans of time that they cover."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mmcrmot.structures.events import event_bounds
from mmcrmot.structures.scene import Scene
from mmcrmot.structures.table import Table


class Span(NamedTuple):
    """When someone is in a view: its position from 0, and seconds on the scene's clock."""

    view: int
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Tracklets(Table):
    """One row per unbroken run of frames in which a view has a box for an id.

    Attributes:
        views, ids: (N,) as in `Tracks`.
        firsts, lasts: (N,) frame numbers, inclusive.
    """

    views: np.ndarray
    ids: np.ndarray
    firsts: np.ndarray
    lasts: np.ndarray

    def of_ids(self, ids: list[int]) -> Tracklets:
        return self[np.isin(self.ids, ids)]

    def joined(self) -> Tracklets:
        """Ordered by id, view and frame, with runs that touch or overlap made one."""
        rows = self[np.lexsort((self.firsts, self.views, self.ids))]
        if not len(rows):
            return rows
        is_new = np.r_[True, (np.diff(rows.ids) != 0) | (np.diff(rows.views) != 0)]
        # Lifting each id and view above the one before lets one running maximum serve them all.
        lift = np.cumsum(is_new) * (rows.lasts.max() - rows.firsts.min() + 2)
        reach = np.maximum.accumulate(rows.lasts + lift)
        starts = np.flatnonzero(np.r_[True, (rows.firsts + lift)[1:] > reach[:-1] + 1])
        return replace(rows[starts], lasts=np.maximum.reduceat(rows.lasts, starts))

    def cut(self, view: int, frames: np.ndarray) -> tuple[Tracklets, np.ndarray]:
        """A view's runs cut before each of the ascending `frames`, and the row of each piece."""
        lows = frames.searchsorted(self.firsts, "right")
        cuts = np.where(self.views == view, frames.searchsorted(self.lasts, "right") - lows, 0)
        rows = np.repeat(np.arange(len(self)), cuts + 1)
        rank = np.arange(len(rows)) - rows.searchsorted(rows)
        pieces = self[rows]
        later = np.flatnonzero(rank)
        pieces.firsts[later] = frames[lows[rows[later]] + rank[later] - 1]
        pieces.lasts[later - 1] = pieces.firsts[later] - 1
        return pieces, rows

    def spans(self, scene: Scene) -> dict[int, list[Span]]:
        """By id, in order of time. A span also ends where its camera stops recording."""
        found = defaultdict(list)
        for number, view in enumerate(scene.views):
            period = float(1 / view.frame_rate)
            events = view.first_frame + event_bounds(view.times, period)[0]
            runs, _ = self[self.views == number].joined().cut(number, events)
            starts, ends = view.times_of(runs.firsts), view.times_of(runs.lasts) + period
            for identity, *times in zip(
                runs.ids.tolist(), starts.tolist(), ends.tolist(), strict=True
            ):
                found[identity].append(Span(number, *times))
        return {n: sorted(spans, key=lambda span: span.start) for n, spans in found.items()}


def clock(seconds: float) -> str:
    """Such as 1:05.3, or 2:01:05.3 from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    lead = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else minutes
    return f"{lead}:{tenths / 10:04.1f}"
