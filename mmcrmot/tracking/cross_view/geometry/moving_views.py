"""Registration of moving cameras: RANSAC per time window, with the others' matches as priors."""

from collections import defaultdict

import numpy as np

from mmcrmot.ops.assignment import (
    mutual_best_cells,
)
from mmcrmot.tracking.cross_view.geometry.alignment import Alignment, Window
from mmcrmot.tracking.cross_view.geometry.ransac import PoseScorer, TrajectoryPair, best_of
from mmcrmot.tracking.cross_view.geometry.registration import MOVING

_WINDOW = 20  # instants
_OFFSETS = np.array([-8, -3, 2, 7])
_HYPOTHESES, _SHORTLIST = 200, 8
_PRIOR_WEIGHT, _MAX_PRIOR = 0.3, 3.0  # how much of the other windows' LLR counts in one
_FREE_MATCHES = 1.5  # so many people fit any window's poses
_SWEEPS = 3


def align_moving(pair: TrajectoryPair, identities: np.ndarray | None = None) -> Alignment:
    """`identities`, one for each detection, are a guess to start from."""
    random = np.random.default_rng(0)
    middles = np.arange(_WINDOW // 2, pair.first.length, _WINDOW)
    middles = middles[pair.capacity[middles] > _FREE_MATCHES].tolist()
    totals: dict[tuple[int, int], float] = defaultdict(float)
    windows: dict[int, Window] = {}
    contributed: dict[int, np.ndarray] = {}
    for sweep in range(_SWEEPS):
        for middle in middles[:: -1 if sweep % 2 else 1]:
            scorer = PoseScorer(pair, np.array([middle]), _OFFSETS)
            a, b = scorer.entries
            pairs = [
                (x, y)
                for x in pair.first.tracks[a[0]].tolist()
                for y in pair.second.tracks[b[0]].tolist()
            ]
            others = np.array([totals[each] for each in pairs]) - contributed.get(middle, 0)
            priors = np.clip(_PRIOR_WEIGHT * others, -_MAX_PRIOR, _MAX_PRIOR).reshape(
                1, a.size, b.size
            )
            starts = [scorer.fit(mutual_best_cells(others.reshape(priors.shape)), MOVING)]
            if identities is not None:
                same = scorer.same(identities)
                starts.append(scorer.fit(same, MOVING))
                priors = priors + same
            near = (middle - _WINDOW, middle, middle + _WINDOW)
            starts += [windows[other].poses[None] for other in near if other in windows]
            if sweep == 0:
                hypotheses = pair.hypotheses(np.full(_HYPOTHESES, middle), _OFFSETS, MOVING, random)
                starts.append(best_of(hypotheses, scorer.scores(hypotheses, 1.5), _SHORTLIST))
            poses = scorer.refine(np.concatenate(starts), priors)
            poses = best_of(poses, scorer.scores(poses, priors=priors), 1)
            llrs = scorer.llrs(poses)
            trust = max(1 - _FREE_MATCHES / max(mutual_best_cells(llrs).sum(), 1), 0)
            instants = range(middle - _WINDOW // 2, middle + _WINDOW // 2)
            windows[middle], contributed[middle] = (
                Window(instants, poses[0], trust),
                trust * llrs.ravel(),
            )
            totals.update(zip(pairs, (others + contributed[middle]).tolist(), strict=True))
    return Alignment(pair, list(windows.values()))
