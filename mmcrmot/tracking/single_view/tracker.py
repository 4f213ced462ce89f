"""Following people within one view."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from mmcrmot.ops.grouping import group_ends, joined, margins, pairs_within
from mmcrmot.registry import TASK_UTILS
from mmcrmot.tracking.appearance import LookOdds, fit_look_odds, mean_looks, sharpened
from mmcrmot.tracking.detection_table import Sightings, checked_seconds
from mmcrmot.tracking.single_view.motion import motion_odds, nearness, tips_at

_PAIRS_AT_ONCE = 100_000
_LOOK_MEMORY = 2.5  # seconds
_SAFE_STEP = 3.0  # log odds
_REVIEW_PERIOD, _REVIEW_STEP = 3.0, 0.2  # seconds
_LOOK_LIMITS = -10.0, 5.0  # log odds
_AWAY = 1.0  # seconds unseen at the edge, after which a person has left the picture
_DOUBTED_COST = 1.5  # log odds, for each end without a confident box


@dataclass(frozen=True, eq=False)
class Chains:
    """Each sighting's successor in its view.

    Attributes:
        following: (N,) the row of the same person's next sighting, or -1.
        certainty: (N,) log odds by which that step beat its best rival.
    """

    following: np.ndarray
    certainty: np.ndarray

    def labels(self, min_certainty: float = -np.inf) -> np.ndarray:
        """A tracklet number for each row, with the chains cut at every less certain step."""
        rows = np.flatnonzero((self.following >= 0) & (self.certainty >= min_certainty))
        return joined(len(self.following), rows, self.following[rows])

    def of(self, kept: np.ndarray) -> Chains:
        """The chains of the rows of a mask. No kept row may lead to a dropped one."""
        following = np.where(self.following >= 0, np.cumsum(kept)[self.following] - 1, -1)
        return Chains(following[kept], self.certainty[kept])


@TASK_UTILS.register_module()
class ViewTracker:
    """Joins sightings into ever longer tracklets, the most certain steps first.

    Each round knows more of the tracklets' speeds and looks, and so can bridge a longer gap.

    Args:
        max_gap: the longest that a person can be hidden and still be followed by motion, seconds.
    """

    def __init__(self, max_gap: float = 6.0) -> None:
        self.max_gap = checked_seconds("max_gap", max_gap)

    def chain(self, seen: Sightings) -> Chains:
        """`seen` holds one view."""
        chains = Chains(np.full(len(seen), -1), np.zeros(len(seen)))
        look_odds = LookOdds()
        self._join(seen, chains, look_odds, 0, 5.0)
        plain, seen = seen, sharpened(seen, chains.labels())
        for lead in (4.0, 3.0, 2.0):
            look_odds = fit_look_odds(seen, chains.labels(), 0.3)
            self._join(seen, chains, look_odds, 0, lead)
        gap = 0.5
        while gap < 2 * self.max_gap:
            for lead in (3, 1.5):
                self._join(seen, chains, look_odds, min(gap, self.max_gap), lead)
            if gap > 0.5:
                self._join(seen, chains, look_odds, min(gap, self.max_gap) / 2, None)
            look_odds = fit_look_odds(seen, chains.labels(), 1.0)
            gap *= 2
        self._join(seen, chains, look_odds, self.max_gap, None)
        # Only safe steps teach what to play down, or a track that has jumped would hide its jump.
        seen = sharpened(plain, chains.labels(_SAFE_STEP))
        look_odds = fit_look_odds(seen, chains.labels(), 1.0)
        for phase in np.arange(0, _REVIEW_PERIOD, _REVIEW_STEP).tolist():
            self._review(seen, chains, look_odds, phase)
        return chains

    def _review(self, seen: Sightings, chains: Chains, look_odds: LookOdds, phase: float) -> None:
        """Cut all tracks at regular times and join them again, knowing the paths on both sides."""
        periods = (seen.times - phase - _REVIEW_STEP / 2) // _REVIEW_PERIOD
        chains.following[periods[chains.following] != periods] = -1
        self._join(seen, chains, look_odds, self.max_gap, None)

    def _join(
        self, seen: Sightings, chains: Chains, look_odds: LookOdds, gap: float, lead: float | None
    ) -> None:
        """Take the steps of up to `gap` seconds that lead their rivals, or else the best set."""
        tracks = chains.labels()
        firsts, lasts = group_ends(tracks, seen.times)
        ends, starts = tips_at(seen, tracks, lasts), tips_at(seen, tracks, firsts)
        end_looks, start_looks = (
            mean_looks(
                tracks, seen.looks, seen.look_weights * nearness(seen, tracks, rows, _LOOK_MEMORY)
            )
            for rows in (lasts, firsts)
        )
        sure = np.bincount(tracks, seen.confident)

        # The next look is always within reach, however slow the schedule. Longer steps than are
        # being taken still count as rivals.
        look_times = np.append(np.unique(seen.times), np.inf)
        next_look = look_times[look_times.searchsorted(seen.times[lasts], "right")]
        reach = np.maximum(seen.times[lasts] + 2 * gap, np.minimum(next_look, look_times[-2]))
        first, second = pairs_within(seen.times[firsts], seen.times[lasts], reach)
        skipped = seen.turns[firsts[second]] - seen.turns[lasts[first]] - 1
        skipped += seen.events[firsts[second]] - seen.events[lasts[first]]
        elapsed = seen.times[firsts[second]] - seen.times[lasts[first]]
        # A box that the detector doubts is not worth a search.
        possible = (skipped == 0) | (
            (elapsed <= 2 * gap) & ((sure[first] > 0) & (sure[second] > 0) | (elapsed < 0.5))
        )
        # Everyone comes and goes at the edge, so who returns there is for the linker to recognise.
        at_edge = seen.at_side
        possible &= (
            (skipped == 0) | (elapsed <= _AWAY) | ~(at_edge[lasts[first]] & at_edge[firsts[second]])
        )
        first, second, skipped, elapsed = (x[possible] for x in (first, second, skipped, elapsed))

        odds = np.empty(len(first))
        for at in range(0, len(first), _PAIRS_AT_ONCE):
            part = slice(at, at + _PAIRS_AT_ONCE)
            a, b = first[part], second[part]
            looks = np.clip(look_odds(end_looks[a], start_looks[b]), *_LOOK_LIMITS)
            odds[part] = motion_odds(seen, ends, starts, a, b) + looks
        hidden = elapsed * skipped / (skipped + 1)
        odds -= np.log1p(hidden / 0.2) + _DOUBTED_COST * (
            (sure[first] == 0) * 1.0 + (sure[second] == 0)
        )

        likely = odds > 0
        first, second, odds = first[likely], second[likely], odds[likely]
        leads = margins(first, second, odds)
        near = np.flatnonzero(((skipped == 0) | (elapsed <= gap))[likely])
        if lead is None:
            taken = near[_best_set(first[near], second[near], odds[near], len(firsts))]
        else:
            taken = near[leads[near] >= lead]
        chains.following[lasts[first[taken]]] = firsts[second[taken]]
        chains.certainty[lasts[first[taken]]] = leads[taken]


def _best_set(first: np.ndarray, second: np.ndarray, odds: np.ndarray, count: int) -> np.ndarray:
    """A mask of the pairs that share no end and have the greatest total odds."""
    # Each end may also take a column of its own, which stands for no successor.
    alone = np.arange(count)
    rows, columns = np.append(first, alone), np.append(second, count + alone)
    gains = coo_array((np.append(odds, np.zeros(count)) + 1, (rows, columns)))
    _, chosen = min_weight_full_bipartite_matching(gains.tocsr(), maximize=True)
    return chosen[first] == second
