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

# Leads are roughly in standard deviations; unrelated views have a spread of about 1.5.
_MIN_LEAD, _DECISIVE_LEAD = 4.0, 20.0
_CHANCE_FACTOR = 1.1  # the real views get more tries than the decoys
_LEAST_CHANCE = 15.0  # log odds; with few people, the decoys say little


class ViewPair:
    """Two views, and decoys that show how much of them a ground map can explain by chance.

    A decoy has the same people and paths, but one view is mirrored, so that no true map exists.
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
        lead = (matches.odds.sum() - _CHANCE_FACTOR * chance) / np.sqrt(chance + _LEAST_CHANCE)
        if lead > 0:
            lead += look_agreement(self._seen, alignment.pairing, matches)
        if lead > max(self._lead, _MIN_LEAD):
            self.alignment, self._lead = alignment, lead

    @property
    def _decoys(self) -> list[Pairing]:
        first, mirror = self._pairing.first, self._pairing.second.mirrored()
        backwards = mirror.retimed(mirror.instants.min() + mirror.instants.max() - mirror.instants)
        return [Pairing(first, mirror), Pairing(first, backwards)]

    @cached_property
    def _fixed_chance(self) -> float:
        return max(align_fixed(decoy, 0).matches.odds.sum() for decoy in self._decoys)

    @cached_property
    def _moving_chance(self) -> float:
        return max(align_moving(decoy).matches.odds.sum() for decoy in self._decoys)
