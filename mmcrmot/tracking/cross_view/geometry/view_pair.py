"""A significance test of two views' registration: its z-score against null hypotheses."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from mmcrmot.ops.clustering import Links
from mmcrmot.tracking.cross_view.geometry.alignment import Alignment
from mmcrmot.tracking.cross_view.geometry.fixed_views import align_fixed
from mmcrmot.tracking.cross_view.geometry.moving_views import align_moving
from mmcrmot.tracking.cross_view.geometry.ransac import TrajectoryPair
from mmcrmot.tracking.cross_view.geometry.trajectories import GroundTrajectories
from mmcrmot.tracking.cross_view.track_embeddings import TrackEmbeddings
from mmcrmot.tracking.world import TIME_STEP

# Z-scores are roughly in standard deviations; unrelated views have a spread of about 1.2.
_MIN_Z_SCORE, _DECISIVE_Z_SCORE = 3.0, 20.0
_LONE_COST = 1.5  # one walk resembles another far more often than a crowd resembles another
_MIN_NULL_VARIANCE = 15.0  # LLR; with few people, the null hypotheses say little
_USUAL_RATE, _BEST_RATE = (2.0, 3.5)  # LLR a second, for each person whom both views could see


class ViewPair:
    """Two views, and null hypotheses that show what a registration can explain by chance.

    A null hypothesis has the same people and paths, but one view is mirrored, played backwards or
    both, so that no true one exists.

    A fixed camera may be turned or knocked, so the times that a fixed pose does not explain are
    tried as a pair of their own.
    """

    def __init__(
        self,
        first: GroundTrajectories,
        second: GroundTrajectories,
        max_offset: float,
    ) -> None:
        self._pair = TrajectoryPair(first, second)
        self._max_offset = max_offset
        self.alignment: Alignment | None = None
        self._z_score = -np.inf
        self._rest: ViewPair | None = None
        self._embeddings: TrackEmbeddings | None = None

    def align(
        self, identities: np.ndarray | None = None, embeddings: TrackEmbeddings | None = None
    ) -> None:
        """Look for a better `alignment`. `identities`, one for each detection, are a guess."""
        self._embeddings = embeddings
        if self._z_score >= _DECISIVE_Z_SCORE or not self._pair.capacity.any():
            return
        fixed = align_fixed(self._pair, self._max_offset, identities)
        self._consider(fixed, self._fixed_z_score(fixed))
        if self._z_score < _DECISIVE_Z_SCORE and not (
            self._pair.first.still and self._pair.second.still
        ):
            pair = self.alignment.pair if self.alignment else self._pair
            moving = align_moving(pair, identities)
            self._consider(moving, self._z_score_over(moving, self._moving_null))
        if self.alignment is fixed:
            self._refit(fixed, identities)

    def affinities(self, labels: np.ndarray) -> Links:
        """As `Alignment.affinities`; none if no geometry relates the views."""
        own = [self.alignment.affinities(labels)] if self.alignment else []
        return Links.concat([*own, self._rest.affinities(labels)] if self._rest else own)

    def _refit(self, fixed: Alignment, identities: np.ndarray | None) -> None:
        poor = fixed.unexplained()
        first, second = fixed.pair.first.during(poor), fixed.pair.second.during(poor)
        rest = ViewPair(first, second, 0)
        rest.align(identities, self._embeddings)
        if rest.alignment:
            windows = [window for window in fixed.windows if not poor[window.instants.start]]
            self.alignment, self._rest = replace(fixed, windows=windows), rest

    def _fixed_z_score(self, fixed: Alignment) -> float:
        # A chance fit is a loose one, which explains little of each person's time.
        rate = fixed.matches.affinity.sum() / (self._pair.capacity.sum() * TIME_STEP)
        tightness = min(rate, _BEST_RATE) - _USUAL_RATE
        z_score = self._z_score_over(fixed, self._fixed_null) + tightness
        if self._max_offset and _MIN_Z_SCORE < z_score < _DECISIVE_Z_SCORE:
            z_score = min(z_score, self._z_score_over(fixed, self._shifted_null) + tightness)
        return z_score

    def _z_score_over(self, alignment: Alignment, null_score: float) -> float:
        matches = alignment.matches
        z_score = (matches.affinity.sum() - null_score) / np.sqrt(null_score + _MIN_NULL_VARIANCE)
        z_score -= _LONE_COST / max(len(matches), 1)
        # In a short clip the nulls fit as well as the truth, but only the truth pairs like people.
        firm = alignment.firm_matches
        if self._embeddings and len(firm):
            z_score += self._embeddings.agreement(firm.first, firm.second)
        return z_score

    def _consider(self, alignment: Alignment, z_score: float) -> None:
        if z_score > max(self._z_score, _MIN_Z_SCORE):
            self.alignment, self._z_score, self._rest = alignment, z_score, None

    def _null_score(self, align: Callable[[TrajectoryPair], Alignment]) -> float:
        first, second = self._pair.first, self._pair.second
        backwards = second.retimed(second.instants.min() + second.instants.max() - second.instants)
        nulls = (second.mirrored(), backwards.mirrored(), backwards)
        return max(align(TrajectoryPair(first, null)).matches.affinity.sum() for null in nulls)

    @cached_property
    def _fixed_null(self) -> float:
        return self._null_score(lambda null: align_fixed(null, 0))

    @cached_property
    def _shifted_null(self) -> float:
        """The true fit may shift its clock too. This costs more, so only close calls get it."""
        return self._null_score(lambda null: align_fixed(null, self._max_offset))

    @cached_property
    def _moving_null(self) -> float:
        return self._null_score(align_moving)
