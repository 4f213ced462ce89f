"""Registration of two fixed cameras: one pose by RANSAC, and a search for their clock offset."""

import math

import numpy as np

from mmcrmot.tracking.cross_view.geometry.alignment import Alignment, Window
from mmcrmot.tracking.cross_view.geometry.ransac import PoseScorer, TrajectoryPair, best_of
from mmcrmot.tracking.cross_view.geometry.registration import FIXED
from mmcrmot.tracking.cross_view.geometry.trajectories import TIME_STEP

_HYPOTHESES, _SHORTLIST, _FINALISTS = 300, 16, 3
_HYPOTHESIS_OFFSETS = np.array([-24, -12, 0, 12, 24])  # instants
_OFFSETS = np.array([-10, 0, 10])
_ROUGH_INSTANTS, _FINE_INSTANTS = 10, 48
_WINDOW = 100  # instants whose affinities are counted at once
_SHIFT_STEP = 12  # instants
_SHIFT_COST = 0.04  # share of the score, per second: clocks are right until shown otherwise


def align_fixed(
    pair: TrajectoryPair, max_offset: float, identities: np.ndarray | None = None
) -> Alignment:
    """The best poses, and the shift of the second view's clock that goes with them.

    `identities`, one for each detection, are a guess to start from.
    """
    limit = round(max_offset / TIME_STEP)
    fits: dict[int, tuple[float, np.ndarray]] = {}

    def shifted(shift: int) -> TrajectoryPair:
        return TrajectoryPair(pair.first, pair.second.retimed(pair.second.instants + shift))

    def try_shift(shift: int, poses: np.ndarray | None = None) -> None:
        moved = shifted(shift)
        if abs(shift) > limit or not moved.capacity.any():
            return
        instants = moved.spread(_FINE_INSTANTS)
        scorer = PoseScorer(moved, instants, _OFFSETS)
        if poses is None:
            poses = _search(moved)
            if identities is not None:
                poses = np.concatenate([poses, scorer.fit(scorer.same(identities), FIXED)])
        poses = scorer.refine(poses)
        scores = scorer.scores(poses) / len(instants)
        merit = scores.max() - abs(scores.max() * _SHIFT_COST * shift * TIME_STEP)
        fits[shift] = merit, best_of(poses, scores, 1)

    # A search finds poses whose clock is a little off, so a few searches cover all shifts.
    count = 2 * math.ceil(limit / _SHIFT_STEP - 0.5) + 1
    for shift in np.arange(-(count // 2), count // 2 + 1) * 2 * limit / count:
        try_shift(round(shift))
    if not fits:
        return Alignment(pair, [])
    for step in (4, 2, 1, 1, 0):
        best = max(fits, key=lambda shift: fits[shift][0])
        for shift in {best - step, best + step} - fits.keys():
            try_shift(shift, fits[best][1])
    starts = range(0, pair.first.length, _WINDOW)
    return Alignment(
        shifted(best), [Window(range(s, s + _WINDOW), fits[best][1][0]) for s in starts]
    )


def _search(pair: TrajectoryPair) -> np.ndarray:
    random = np.random.default_rng(0)
    chances = pair.capacity / pair.capacity.sum()
    poses = pair.hypotheses(
        random.choice(len(chances), _HYPOTHESES, p=chances), _HYPOTHESIS_OFFSETS, FIXED, random
    )
    scorer = PoseScorer(pair, pair.spread(_ROUGH_INSTANTS), _OFFSETS)
    poses = scorer.refine(best_of(poses, scorer.scores(poses, noise=2.0), _SHORTLIST))
    return best_of(poses, scorer.scores(poses), _FINALISTS)
