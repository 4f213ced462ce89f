"""Cross-view affinities between tracks, given the poses that register two views."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmcrmot.ops.assignment import mutual_best
from mmcrmot.ops.clustering import Links
from mmcrmot.tracking.cross_view.geometry.ransac import TrajectoryPair
from mmcrmot.tracking.cross_view.geometry.registration import match_llr
from mmcrmot.tracking.cross_view.geometry.trajectories import WINDOW
from mmcrmot.tracking.world import TIME_STEP

_POOR_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Window:
    """Poses (2, K) for a range of instants, and how far their word counts, from 0 to 1."""

    instants: range
    poses: np.ndarray
    trust: float = 1.0


@dataclass(frozen=True, eq=False)
class Alignment:
    """Two views' trajectories, with any difference of clocks removed, and their poses over time."""

    pair: TrajectoryPair
    windows: list[Window]

    def affinities(self, labels: np.ndarray) -> Links:
        """The LLR of one person between groups, given a group for each detection."""
        first, second = labels[self.pair.first.rows], labels[self.pair.second.rows]
        return Links.concat([Links(first[a], second[b], o).summed() for _, a, b, o in self._llrs()])

    @cached_property
    def matches(self) -> Links:
        """The pairs of tracks that suit each other best for a while, and the evidence for them.

        A chance fit keeps changing partners. People who stand still say the same again and again,
        so they count for less.
        """
        first, second = self.pair.first, self.pair.second
        count = max(first.tracks.max(initial=0), second.tracks.max(initial=0)) + 1
        parts = []
        for start, a, b, llr in self._llrs():
            period = start // WINDOW * count
            news = llr * np.maximum(first.novelty[a], second.novelty[b])
            parts.append(Links(period + first.tracks[a], period + second.tracks[b], news).summed())
        links = Links.concat(parts).summed()
        best = mutual_best(links.first, links.second, links.affinity)
        links = links[best]
        return Links(links.first % count, links.second % count, links.affinity).summed()

    @property
    def firm_matches(self) -> Links:
        """Of the `matches`, each track's best."""
        matches = self.matches
        return matches[mutual_best(matches.first, matches.second, matches.affinity)]

    def unexplained(self) -> np.ndarray:
        """A mask of the instants in whose window the poses pair far fewer people than elsewhere."""
        first, second = self.pair.first, self.pair.second
        spans = {w.instants.start: slice(w.instants.start, w.instants.stop) for w in self.windows}
        llrs, room = {}, {}
        for start, a, b, llr in self._llrs():
            links = Links(first.tracks[a], second.tracks[b], llr).summed()
            llrs[start] = links.affinity[
                mutual_best(links.first, links.second, links.affinity)
            ].sum()
            room[start] = self.pair.capacity[spans[start]].sum()
        # Weighted by the gain itself, so that windows which fail do not lower the standard.
        usual = sum(llrs[s] ** 2 / room[s] for s in llrs) / max(sum(llrs.values()), 1e-9)
        mask = np.zeros(first.length, bool)
        for start, gain in llrs.items():
            mask[spans[start]] = gain < _POOR_SHARE * usual * room[start]
        return mask

    def _llrs(self) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """For each window, its start, and pairs of simultaneous entries with their LLR."""
        first, second = self.pair.first, self.pair.second
        for window in self.windows:
            start, stop = window.instants.start, window.instants.stop
            instants = start + np.flatnonzero(self.pair.capacity[start:stop])
            if not len(instants):
                continue
            a, b = first.everyone(instants), second.everyone(instants)
            here, there = first.points[a], second.points[b]
            here["lag"] = there["lag"] = (instants[:, None] - (start + stop) // 2) * TIME_STEP
            llr = match_llr(window.poses, here[:, :, None], there[:, None], self.pair.area)
            at, i, j = np.nonzero((a >= 0)[:, :, None] & (b >= 0)[:, None])
            yield start, a[at, i], b[at, j], llr[at, i, j] * (window.trust * TIME_STEP)
