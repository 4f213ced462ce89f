"""Whether geometry relates two views, or only seems to."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from mmcrmot.ops.clustering import Links
from mmcrmot.tracking.cross_view.geometry.alignment import Alignment
from mmcrmot.tracking.cross_view.geometry.fixed_views import align_fixed
from mmcrmot.tracking.cross_view.geometry.moving_views import align_moving
from mmcrmot.tracking.cross_view.geometry.ransac import Pairing
from mmcrmot.tracking.cross_view.geometry.trajectories import BEAT, Footprints
from mmcrmot.tracking.cross_view.histogram_links import look_agreement
from mmcrmot.tracking.cross_view.track_embeddings import TrackEmbeddings
from mmcrmot.tracking.detection_table import Sightings

# Leads are roughly in standard deviations; unrelated views have a spread of about 1.2.
_MIN_LEAD, _DECISIVE_LEAD = 3.0, 20.0
_LONE_COST = 1.5  # one walk resembles another far more often than a crowd resembles another
_LOOK_WEIGHT = 3.0
_LEAST_CHANCE = 15.0  # log odds; with few people, the decoys say little
_USUAL_PACE, _BEST_PACE = 2.0, 3.5  # log odds a second, for each person whom both views could see
_REFITS = 3


class ViewPair:
    """Two views, and decoys that show how much of them a ground map can explain by chance.

    A decoy has the same people and paths, but one view is mirrored, played backwards or both, so
    that no true map exists.

    A fixed camera may be turned or knocked, so the times that a fixed map does not explain are
    tried as a pair of their own, up to `refits` times over.
    """

    def __init__(
        self,
        seen: Sightings,
        first: Footprints,
        second: Footprints,
        max_offset: float,
        refits: int = _REFITS,
    ) -> None:
        self._seen = seen
        self._pairing = Pairing(first, second)
        self._max_offset = max_offset
        self.alignment: Alignment | None = None
        self._lead = -np.inf
        self._refits = refits
        self._rest: ViewPair | None = None
        self._embeddings: TrackEmbeddings | None = None

    def align(
        self, identities: np.ndarray | None = None, embeddings: TrackEmbeddings | None = None
    ) -> None:
        """Look for a better `alignment`. `identities`, one for each sighting, are a guess."""
        self._embeddings = embeddings
        if self._lead >= _DECISIVE_LEAD or not self._pairing.capacity.any():
            return
        fixed = align_fixed(self._pairing, self._max_offset, identities)
        self._consider(fixed, self._fixed_lead(fixed))
        if self._lead < _DECISIVE_LEAD and not (
            self._pairing.first.still and self._pairing.second.still
        ):
            pairing = self.alignment.pairing if self.alignment else self._pairing
            moving = align_moving(pairing, identities)
            self._consider(moving, self._lead_over(moving, self._moving_chance))
        if self.alignment is fixed and self._refits:
            self._refit(fixed, identities)

    def votes(self, labels: np.ndarray) -> Links:
        """As `Alignment.votes`; none if no geometry relates the views."""
        own = [self.alignment.votes(labels)] if self.alignment else []
        return Links.concat([*own, self._rest.votes(labels)] if self._rest else own)

    def _refit(self, fixed: Alignment, identities: np.ndarray | None) -> None:
        poor = fixed.unexplained()
        first, second = fixed.pairing.first.during(poor), fixed.pairing.second.during(poor)
        rest = ViewPair(self._seen, first, second, 0, self._refits - 1)
        rest.align(identities, self._embeddings)
        if rest.alignment:
            windows = [window for window in fixed.windows if not poor[window.instants.start]]
            self.alignment, self._rest = replace(fixed, windows=windows), rest

    def _fixed_lead(self, fixed: Alignment) -> float:
        # A chance fit is a loose one, which explains little of each person's time.
        pace = fixed.matches.odds.sum() / (self._pairing.capacity.sum() * BEAT)
        tightness = min(pace, _BEST_PACE) - _USUAL_PACE
        lead = self._lead_over(fixed, self._fixed_chance) + tightness
        if self._max_offset and _MIN_LEAD < lead < _DECISIVE_LEAD:
            lead = min(lead, self._lead_over(fixed, self._shifted_chance) + tightness)
        return lead

    def _lead_over(self, alignment: Alignment, chance: float) -> float:
        matches = alignment.matches
        lead = (matches.odds.sum() - chance) / np.sqrt(chance + _LEAST_CHANCE)
        lead -= _LONE_COST / max(len(matches.odds), 1)
        # In a short clip the decoys fit as well as the truth, but only the truth pairs equal looks.
        firm = alignment.firm_matches
        agreement = _LOOK_WEIGHT * look_agreement(self._seen, alignment.pairing, firm)
        if self._embeddings and len(firm.odds):
            agreement = max(agreement, self._embeddings.agreement(firm.first, firm.second))
        return lead + agreement

    def _consider(self, alignment: Alignment, lead: float) -> None:
        if lead > max(self._lead, _MIN_LEAD):
            self.alignment, self._lead, self._rest = alignment, lead, None

    def _best_decoy(self, align: Callable[[Pairing], Alignment]) -> float:
        first, second = self._pairing.first, self._pairing.second
        backwards = second.retimed(second.instants.min() + second.instants.max() - second.instants)
        decoys = (second.mirrored(), backwards.mirrored(), backwards)
        return max(align(Pairing(first, decoy)).matches.odds.sum() for decoy in decoys)

    @cached_property
    def _fixed_chance(self) -> float:
        return self._best_decoy(lambda decoy: align_fixed(decoy, 0))

    @cached_property
    def _shifted_chance(self) -> float:
        """The true fit may shift its clock too. This costs more, so only close calls get it."""
        return self._best_decoy(lambda decoy: align_fixed(decoy, self._max_offset))

    @cached_property
    def _moving_chance(self) -> float:
        return self._best_decoy(align_moving)
