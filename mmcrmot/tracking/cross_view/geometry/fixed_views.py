"""Aligning two cameras that stay where they are."""

import math

import numpy as np

from mmcrmot.tracking.cross_view.geometry.alignment import Alignment, Window
from mmcrmot.tracking.cross_view.geometry.ransac import Pairing, Sample, best_of
from mmcrmot.tracking.cross_view.geometry.registration import FIXED
from mmcrmot.tracking.cross_view.geometry.trajectories import BEAT

_GUESSES, _SHORTLIST, _FINALISTS = 300, 16, 3
_GUESS_OFFSETS = np.array([-24, -12, 0, 12, 24])  # instants
_OFFSETS = np.array([-10, 0, 10])
_ROUGH_INSTANTS, _FINE_INSTANTS = 10, 48
_WINDOW = 100  # instants whose votes are counted at once
_SHIFT_STEP = 12  # instants
_SHIFT_COST = 0.04  # share of the score, per second: clocks are right until shown otherwise


def align_fixed(
    pairing: Pairing, max_offset: float, identities: np.ndarray | None = None
) -> Alignment:
    """The best poses, and the shift of the second view's clock that goes with them.

    `identities`, one for each sighting, are a guess to start from.
    """
    limit = round(max_offset / BEAT)
    fits: dict[int, tuple[float, np.ndarray]] = {}

    def shifted(shift: int) -> Pairing:
        return Pairing(pairing.first, pairing.second.retimed(pairing.second.instants + shift))

    def try_shift(shift: int, poses: np.ndarray | None = None) -> None:
        moved = shifted(shift)
        if abs(shift) > limit or not moved.capacity.any():
            return
        instants = moved.spread(_FINE_INSTANTS)
        sample = Sample(moved, instants, _OFFSETS)
        if poses is None:
            poses = _search(moved)
            if identities is not None:
                poses = np.concatenate([poses, sample.fit(sample.same(identities), FIXED)])
        poses = sample.refine(poses)
        scores = sample.scores(poses) / len(instants)
        merit = scores.max() - abs(scores.max() * _SHIFT_COST * shift * BEAT)
        fits[shift] = merit, best_of(poses, scores, 1)

    # A search finds poses whose clock is a little off, so a few searches cover all shifts.
    count = 2 * math.ceil(limit / _SHIFT_STEP - 0.5) + 1
    for shift in np.arange(-(count // 2), count // 2 + 1) * 2 * limit / count:
        try_shift(round(shift))
    if not fits:
        return Alignment(pairing, [])
    for step in (4, 2, 1, 1, 0):
        best = max(fits, key=lambda shift: fits[shift][0])
        for shift in {best - step, best + step} - fits.keys():
            try_shift(shift, fits[best][1])
    starts = range(0, pairing.first.length, _WINDOW)
    return Alignment(
        shifted(best), [Window(range(s, s + _WINDOW), fits[best][1][0]) for s in starts]
    )


def _search(pairing: Pairing) -> np.ndarray:
    random = np.random.default_rng(0)
    chances = pairing.capacity / pairing.capacity.sum()
    poses = pairing.guess(
        random.choice(len(chances), _GUESSES, p=chances), _GUESS_OFFSETS, FIXED, random
    )
    sample = Sample(pairing, pairing.spread(_ROUGH_INSTANTS), _OFFSETS)
    poses = sample.refine(best_of(poses, sample.scores(poses, noise=2.0), _SHORTLIST))
    return best_of(poses, sample.scores(poses), _FINALISTS)
