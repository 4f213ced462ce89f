"""RANSAC over two views' ground trajectories, with refinement as in iterative closest point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmcrmot.ops.assignment import mutual_best_cells
from mmcrmot.ops.grouping import PAIRS_AT_ONCE
from mmcrmot.tracking.cross_view.geometry.registration import (
    gauss_newton_step,
    match_llr,
    prior_cost,
    procrustes,
)
from mmcrmot.tracking.cross_view.geometry.trajectories import (
    STRIDE,
    GroundTrajectories,
    path_offsets,
)
from mmcrmot.tracking.world import TIME_STEP

_MAX_PEOPLE = 16  # of the first view at an instant: enough to judge a pose, however large the crowd
HYPOTHESES, _SHORTLIST = 200, 12
_LOOSE, _ROUNDS = 2.0, 5  # the expected errors are scaled by the first, and less in each round


@dataclass(frozen=True, eq=False)
class TrajectoryPair:
    """Two views' trajectories on one clock."""

    first: GroundTrajectories
    second: GroundTrajectories

    @cached_property
    def capacity(self) -> np.ndarray:
        """For each instant, the most people that could be in both views."""
        return np.minimum(self.first.counts, self.second.counts)

    @property
    def area(self) -> float:
        return (self.first.area * self.second.area) ** 0.5

    def spread(self, count: int) -> np.ndarray:
        """At most `count` instants, spread evenly over the people who could be in both views."""
        totals = np.cumsum(self.capacity)
        return np.unique(totals.searchsorted((np.arange(count) + 0.5) / count * totals[-1]))

    def hypotheses(
        self, instants: np.ndarray, size: int, random: np.random.Generator
    ) -> np.ndarray:
        """For each instant, poses that suit the paths of one or two random pairs of people."""
        # One walk fixes the poses alone, and is far likelier to be guessed than two.
        single = random.uniform(size=(len(instants), 1)) < 0.5
        paths = []
        for view in (self.first, self.second):
            slots = random.integers(view.counts[instants, None], size=(len(instants), 2))
            slots = np.where(single, slots[:, :1], slots)
            paths.append(view.paths(view.entries(instants[:, None], slots), path_offsets()))
        (first, in_first), (second, in_second) = paths
        return _fit(first, second, in_first & in_second, size)


def _fit(first: np.ndarray, second: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    first, second, weights = (x.reshape(len(x), -1) for x in (first, second, weights))
    poses = procrustes(first, second, weights, size)
    for noise in (_LOOSE, 1.0):
        poses = gauss_newton_step(poses, first, second, weights, noise)
    return poses


class PoseScorer:
    """The paths of the people around W instants, on which poses are judged and refined.

    Attributes:
        entries: (W, A) and (W, B), the people of each view at those instants.
    """

    def __init__(self, pair: TrajectoryPair, instants: np.ndarray) -> None:
        offsets = path_offsets()
        first = pair.first.everyone(instants)[:, :_MAX_PEOPLE]
        self.entries = first, pair.second.everyone(instants)
        self._first, in_first = pair.first.paths(self.entries[0], offsets)
        self._second, in_second = pair.second.paths(self.entries[1], offsets)
        seconds = np.float32(STRIDE * TIME_STEP)
        self._weights = (in_first[:, :, None] & in_second[:, None]) * seconds
        self._pair = pair

    def same(self, identities: np.ndarray) -> np.ndarray:
        """A (W, A, B) mask of the pairs that share an identity, given one for each detection."""
        a, b = self.entries
        first, second = (
            identities[self._pair.first.rows[a]],
            identities[self._pair.second.rows[b]],
        )
        return (first[:, :, None] == second[:, None]) & self._weights.any(-1)

    def llrs(self, poses: np.ndarray, noise: float = 1.0) -> np.ndarray:
        """(H, W, A, B) LLR that two paths are one person's, for each of H poses."""
        first, second = self._first[:, :, None], self._second[:, None]
        batches = np.array_split(
            poses, min(len(poses) * self._weights.size // PAIRS_AT_ONCE + 1, len(poses))
        )
        llr = (
            match_llr(batch[:, None, None, None, None], first, second, self._pair.area, noise)
            for batch in batches
        )
        return np.concatenate([np.einsum("hwabs,wabs->hwab", o, self._weights) for o in llr])

    def scores(
        self, poses: np.ndarray, noise: float = 1.0, priors: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """How well each of H poses explains the people. `priors` add to the pairs' LLR."""
        llrs = self.llrs(poses, noise) + priors
        return (llrs * mutual_best_cells(llrs)).sum((1, 2, 3)) - prior_cost(poses)

    def shortlist(self, hypotheses: np.ndarray) -> np.ndarray:
        """The few that are worth refining."""
        return best_of(hypotheses, self.scores(hypotheses, _LOOSE), _SHORTLIST)

    def refine(self, poses: np.ndarray, priors: np.ndarray | float = 0.0) -> np.ndarray:
        """Alternate between matching the people and fitting the poses."""
        for noise in np.geomspace(_LOOSE, 1, _ROUNDS).tolist():
            matches = mutual_best_cells(self.llrs(poses, noise) + priors)
            poses = gauss_newton_step(poses, *self._matching_points(matches), noise)
        return poses

    def fit(self, matches: np.ndarray, size: int) -> np.ndarray:
        """(1, 2, size) poses that suit a (W, A, B) mask of matches."""
        return _fit(*self._matching_points(matches[None]), size)

    def _matching_points(self, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        window, person = np.nonzero(matches.any((0, 3)))
        chosen = matches[:, window, person]
        partner = chosen.argmax(-1)
        weights = self._weights[window, person, partner] * chosen.any(-1, keepdims=True)
        shape = len(matches), weights[0].size
        first = self._first[window, person].reshape(1, shape[1])
        return first, self._second[window, partner].reshape(shape), weights.reshape(shape)


def best_of(poses: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    return poses[np.argsort(-scores)[:count]]
