"""Registration of moving cameras: RANSAC per time window, with the others' matches as priors."""

from collections import defaultdict

import numpy as np

from mmcrmot.ops.assignment import mutual_best_cells
from mmcrmot.tracking.cross_view.geometry.alignment import Alignment, Window
from mmcrmot.tracking.cross_view.geometry.ransac import (
    HYPOTHESES,
    PoseScorer,
    TrajectoryPair,
    best_of,
)
from mmcrmot.tracking.cross_view.geometry.registration import MOVING
from mmcrmot.tracking.cross_view.geometry.trajectories import STRIDE, path_offsets

_WINDOW = STRIDE * len(path_offsets())  # a pose holds for the instants that it is fitted on
_MAX_PRIOR = 3.0  # how much of the other windows' LLR counts in one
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
            scorer = PoseScorer(pair, np.array([middle]))
            a, b = scorer.entries
            pairs = [
                (x, y)
                for x in pair.first.tracks[a[0]].tolist()
                for y in pair.second.tracks[b[0]].tolist()
            ]
            others = np.array([totals[each] for each in pairs]) - contributed.get(middle, 0)
            priors = np.clip(others, -_MAX_PRIOR, _MAX_PRIOR).reshape(1, a.size, b.size)
            starts = [scorer.fit(mutual_best_cells(others.reshape(priors.shape)), MOVING)]
            if identities is not None:
                same = scorer.same(identities)
                starts.append(scorer.fit(same, MOVING))
                priors = priors + same
            near = (middle - _WINDOW, middle, middle + _WINDOW)
            starts += [windows[other].poses[None] for other in near if other in windows]
            if sweep == 0:
                instants = np.full(HYPOTHESES, middle)
                starts.append(scorer.shortlist(pair.hypotheses(instants, MOVING, random)))
            poses = scorer.refine(np.concatenate(starts), priors)
            poses = best_of(poses, scorer.scores(poses, priors=priors), 1)
            llrs = scorer.llrs(poses)
            trust = max(1 - _FREE_MATCHES / max(mutual_best_cells(llrs).sum(), 1), 0)
            span = range(middle - _WINDOW // 2, middle + _WINDOW // 2)
            windows[middle] = Window(span, poses[0], trust)
            contributed[middle] = trust * llrs.ravel()
            totals.update(zip(pairs, (others + contributed[middle]).tolist(), strict=True))
    return Alignment(pair, list(windows.values()))
