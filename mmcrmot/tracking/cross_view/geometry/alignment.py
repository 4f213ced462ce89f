"""What two views' poses say about who is who."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmcrmot.ops.clustering import Links
from mmcrmot.ops.grouping import margins
from mmcrmot.tracking.cross_view.geometry.ransac import Pairing
from mmcrmot.tracking.cross_view.geometry.registration import match_odds
from mmcrmot.tracking.cross_view.geometry.trajectories import BEAT

_STRIDE = 2  # instants between votes
_MATCH_INSTANTS = 100  # for which a match has to hold
_POOR_SHARE = 0.4
_MIN_MATCH_ODDS = 1.0


@dataclass(frozen=True, eq=False)
class Window:
    """Poses (2, K) for a range of instants, and how far their word counts, from 0 to 1."""

    instants: range
    poses: np.ndarray
    trust: float = 1.0


@dataclass(frozen=True, eq=False)
class Alignment:
    """Two views' footprints, with any difference of clocks removed, and their poses over time."""

    pairing: Pairing
    windows: list[Window]

    def votes(self, labels: np.ndarray) -> Links:
        """The log odds of one person between groups, given a group for each sighting."""
        first, second = labels[self.pairing.first.rows], labels[self.pairing.second.rows]
        return Links.concat([Links(first[a], second[b], o).summed() for _, a, b, o in self._odds()])

    @cached_property
    def matches(self) -> Links:
        """The pairs of tracks that suit each other best for a while, and the evidence for them.

        A chance fit keeps changing partners. People who stand still say the same again and again,
        so they count for less.
        """
        first, second = self.pairing.first, self.pairing.second
        count = max(first.tracks.max(initial=0), second.tracks.max(initial=0)) + 1
        parts = []
        for start, a, b, odds in self._odds():
            period = start // _MATCH_INSTANTS * count
            news = odds * np.maximum(first.novelty[a], second.novelty[b])
            parts.append(Links(period + first.tracks[a], period + second.tracks[b], news).summed())
        links = Links.concat(parts).summed()
        best = margins(links.first, links.second, links.odds) > 0
        return Links(
            links.first[best] % count, links.second[best] % count, links.odds[best]
        ).summed()

    @property
    def firm_matches(self) -> Links:
        """Of the `matches`, each track's best, unless that is a faint one."""
        first, second, odds = self.matches.first, self.matches.second, self.matches.odds
        firm = margins(first, second, odds - _MIN_MATCH_ODDS) > 0
        return Links(first[firm], second[firm], odds[firm])

    def unexplained(self) -> np.ndarray:
        """A mask of the instants in whose window the poses pair far fewer people than elsewhere."""
        first, second = self.pairing.first, self.pairing.second
        spans = {w.instants.start: slice(w.instants.start, w.instants.stop) for w in self.windows}
        gains, room = {}, {}
        for start, a, b, odds in self._odds():
            links = Links(first.tracks[a], second.tracks[b], odds).summed()
            gains[start] = links.odds[margins(links.first, links.second, links.odds) > 0].sum()
            room[start] = self.pairing.capacity[spans[start]].sum()
        # Weighted by the gain itself, so that windows which fail do not lower the standard.
        usual = sum(gains[s] ** 2 / room[s] for s in gains) / max(sum(gains.values()), 1e-9)
        mask = np.zeros(first.length, bool)
        for start, gain in gains.items():
            mask[spans[start]] = gain < _POOR_SHARE * usual * room[start]
        return mask

    def _odds(self) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """For each window, its start, and pairs of simultaneous entries with their log odds."""
        first, second = self.pairing.first, self.pairing.second
        for window in self.windows:
            start, stop = window.instants.start, window.instants.stop
            instants = start + _STRIDE * np.flatnonzero(self.pairing.capacity[start:stop:_STRIDE])
            if not len(instants):
                continue
            a, b = first.everyone(instants), second.everyone(instants)
            here, there = first.points[a], second.points[b]
            here["lag"] = there["lag"] = (instants[:, None] - (start + stop) // 2) * BEAT
            odds = match_odds(window.poses, here[:, :, None], there[:, None], self.pairing.area)
            at, i, j = np.nonzero((a >= 0)[:, :, None] & (b >= 0)[:, None])
            yield start, a[at, i], b[at, j], odds[at, i, j] * (window.trust * _STRIDE * BEAT)
