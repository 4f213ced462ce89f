"""Whether geometry relates two views, or only seems to."""

from functools import cached_property

import numpy as np

from mmcrmot.tracking.alignment import Alignment
from mmcrmot.tracking.fixed_views import align_fixed
from mmcrmot.tracking.footprints import Footprints
from mmcrmot.tracking.look_links import look_agreement
from mmcrmot.tracking.map_search import Pairing
from mmcrmot.tracking.moving_views import align_moving
from mmcrmot.tracking.sightings import Sightings

# Leads are roughly in standard deviations; unrelated views have a spread of about 1.2.
_MIN_LEAD, _DECISIVE_LEAD = 3.0, 20.0
_LONE_COST = 1.5  # one walk resembles another far more often than a crowd resembles another
_LOOK_WEIGHT = 3.0
_LEAST_CHANCE = 15.0  # log odds; with few people, the decoys say little


class ViewPair:
    """Two views, and decoys that show how much of them a ground map can explain by chance.

    A decoy has the same people and paths, but one view is mirrored, played backwards or both, so
    that no true map exists.
    """

    def __init__(
        self, seen: Sightings, first: Footprints, second: Footprints, max_offset: float
    ) -> None:
        self._seen = seen
        self._pairing = Pairing(first, second)
        self._max_offset = max_offset
        self.alignment: Alignment | None = None
        self._lead = -np.inf

    def align(self, identities: np.ndarray | None = None) -> None:
        """Look for a better `alignment`. `identities`, one for each sighting, are a guess."""
        if self._lead >= _DECISIVE_LEAD or not self._pairing.capacity.any():
            return
        self._consider(align_fixed(self._pairing, self._max_offset, identities), self._fixed_chance)
        if self._lead < _DECISIVE_LEAD and not (
            self._pairing.first.still and self._pairing.second.still
        ):
            pairing = self.alignment.pairing if self.alignment else self._pairing
            self._consider(align_moving(pairing, identities), self._moving_chance)

    def _consider(self, alignment: Alignment, chance: float) -> None:
        matches = alignment.matches
        lead = (matches.odds.sum() - chance) / np.sqrt(chance + _LEAST_CHANCE)
        lead -= _LONE_COST / max(len(matches.odds), 1)
        # In a short clip the decoys fit as well as the truth, but only the truth pairs equal looks.
        lead += _LOOK_WEIGHT * look_agreement(self._seen, alignment.pairing, matches)
        if lead > max(self._lead, _MIN_LEAD):
            self.alignment, self._lead = alignment, lead

    @property
    def _decoys(self) -> list[Pairing]:
        first, second = self._pairing.first, self._pairing.second
        backwards = second.retimed(second.instants.min() + second.instants.max() - second.instants)
        return [Pairing(first, v) for v in (second.mirrored(), backwards.mirrored(), backwards)]

    @cached_property
    def _fixed_chance(self) -> float:
        return max(align_fixed(decoy, 0).matches.odds.sum() for decoy in self._decoys)

    @cached_property
    def _moving_chance(self) -> float:
        return max(align_moving(decoy).matches.odds.sum() for decoy in self._decoys)
