"""Aligning two cameras that move: poses for each window of time, held together by who matches."""

from collections import defaultdict

import numpy as np

from mmcrmot.tracking.cross_view.geometry.alignment import Alignment, Window
from mmcrmot.tracking.cross_view.geometry.ransac import Pairing, Sample, best_of, matched
from mmcrmot.tracking.cross_view.geometry.registration import MOVING

_WINDOW = 20  # instants
_OFFSETS = np.array([-8, -3, 2, 7])
_GUESSES, _SHORTLIST = 200, 8
_BELIEF, _MAX_BELIEF = 0.3, 3.0  # how much of the other windows' log odds counts in one
_FREE_MATCHES = 1.5  # so many people fit any window's poses
_SWEEPS = 3


def align_moving(pairing: Pairing, identities: np.ndarray | None = None) -> Alignment:
    """`identities`, one for each sighting, are a guess to start from."""
    random = np.random.default_rng(0)
    middles = np.arange(_WINDOW // 2, pairing.first.length, _WINDOW)
    middles = middles[pairing.capacity[middles] > _FREE_MATCHES].tolist()
    totals: dict[tuple[int, int], float] = defaultdict(float)
    windows: dict[int, Window] = {}
    said: dict[int, np.ndarray] = {}
    for sweep in range(_SWEEPS):
        for middle in middles[:: -1 if sweep % 2 else 1]:
            sample = Sample(pairing, np.array([middle]), _OFFSETS)
            a, b = sample.entries
            pairs = [
                (x, y)
                for x in pairing.first.tracks[a[0]].tolist()
                for y in pairing.second.tracks[b[0]].tolist()
            ]
            others = np.array([totals[pair] for pair in pairs]) - said.get(middle, 0)
            beliefs = np.clip(_BELIEF * others, -_MAX_BELIEF, _MAX_BELIEF).reshape(
                1, a.size, b.size
            )
            hints = [sample.fit(matched(others.reshape(beliefs.shape)), MOVING)]
            if identities is not None:
                same = sample.same(identities)
                hints.append(sample.fit(same, MOVING))
                beliefs = beliefs + same
            near = (middle - _WINDOW, middle, middle + _WINDOW)
            hints += [windows[other].poses[None] for other in near if other in windows]
            if sweep == 0:
                guesses = pairing.guess(np.full(_GUESSES, middle), _OFFSETS, MOVING, random)
                hints.append(best_of(guesses, sample.scores(guesses, 1.5), _SHORTLIST))
            poses = sample.refine(np.concatenate(hints), beliefs)
            poses = best_of(poses, sample.scores(poses, beliefs=beliefs), 1)
            gains = sample.gains(poses)
            trust = max(1 - _FREE_MATCHES / max(matched(gains).sum(), 1), 0)
            instants = range(middle - _WINDOW // 2, middle + _WINDOW // 2)
            windows[middle], said[middle] = Window(instants, poses[0], trust), trust * gains.ravel()
            totals.update(zip(pairs, (others + said[middle]).tolist(), strict=True))
    return Alignment(pairing, list(windows.values()))
