"""Registration of two fixed cameras: one pose by RANSAC, and a search for their clock offset."""

import numpy as np

from mmcrmot.tracking.cross_view.geometry.alignment import Alignment, Window
from mmcrmot.tracking.cross_view.geometry.ransac import (
    HYPOTHESES,
    PoseScorer,
    TrajectoryPair,
    best_of,
)
from mmcrmot.tracking.cross_view.geometry.registration import FIXED
from mmcrmot.tracking.cross_view.geometry.trajectories import STRIDE, WINDOW, path_offsets
from mmcrmot.tracking.world import TIME_STEP

_INSTANTS = 32  # at which poses are judged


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
        instants = moved.spread(_INSTANTS)
        scorer = PoseScorer(moved, instants)
        if poses is None:
            poses = _search(moved, scorer)
            if identities is not None:
                poses = np.concatenate([poses, scorer.fit(scorer.same(identities), FIXED)])
        poses = scorer.refine(poses)
        scores = scorer.scores(poses) / len(instants)
        fits[shift] = scores.max(), best_of(poses, scores, 1)

    # A search finds poses whose clock is a little off, so a few searches cover all shifts.
    for shift in sorted(path_offsets(limit // STRIDE).tolist(), key=abs):
        try_shift(shift)
    if not fits:
        return Alignment(pair, [])
    climbed = set()
    while (best := max(fits, key=lambda shift: fits[shift][0])) not in climbed:
        climbed.add(best)
        for shift in {best - 1, best + 1} - fits.keys():
            try_shift(shift, fits[best][1])
    starts = range(0, pair.first.length, WINDOW)
    return Alignment(
        shifted(best), [Window(range(s, s + WINDOW), fits[best][1][0]) for s in starts]
    )


def _search(pair: TrajectoryPair, scorer: PoseScorer) -> np.ndarray:
    random = np.random.default_rng(0)
    chances = pair.capacity / pair.capacity.sum()
    instants = random.choice(len(chances), HYPOTHESES, p=chances)
    return scorer.shortlist(pair.hypotheses(instants, FIXED, random))
