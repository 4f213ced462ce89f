"""Finding the ground map of two views without knowing who is who."""

from dataclasses import dataclass

import numpy as np

from mmcrmot.tracking.footprints import Footprints
from mmcrmot.tracking.ground_map import SAME_PLACE, fit_maps, squared_errors

_JUDGED_INSTANTS = 24
_REFINED_INSTANTS = 200
_REFINED_GUESSES = 6
_SAMPLES_PER_PAIR = 4
_ERRORS_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class Fit:
    """Maps (2, 3, 3), and how many people they explain at an average instant."""

    maps: np.ndarray
    explained: float


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two views' footprints at the same instants."""

    first: Footprints
    second: Footprints

    def __len__(self) -> int:
        return len(self.first)

    def at(self, instants: np.ndarray) -> "Pairing":
        return Pairing(self.first.at(instants), self.second.at(instants))

    @property
    def capacity(self) -> np.ndarray:
        """(T,) the most people that could be in both views."""
        return np.minimum(self.first.counts, self.second.counts)

    def thinned(self, count: int) -> "Pairing":
        """At most `count` evenly spread instants at which both views see somebody."""
        busy = np.flatnonzero(self.capacity)
        return self.at(busy[np.linspace(0, len(busy) - 1, min(count, len(busy))).astype(int)])

    def errors(self, maps: np.ndarray) -> np.ndarray:
        return squared_errors(maps, self.first.points, self.second.points)

    def explained(self, maps: np.ndarray, tolerance: float = SAME_PLACE) -> np.ndarray:
        """For each of (H, 2, 3, 3) maps, the number of people matched, summed over instants."""
        step = max(_ERRORS_AT_ONCE // max(self.first.rows.size * self.second.rows.shape[1], 1), 1)
        totals = []
        for at in range(0, len(maps), step):
            gains = np.maximum(1 - self.errors(maps[at : at + step]) / tolerance**2, 0)
            totals.append(np.minimum(gains.max(-1).sum(-1), gains.max(-2).sum(-1)).sum(-1))
        return np.concatenate(totals)

    def refit(self, maps: np.ndarray, tolerance: float) -> np.ndarray:
        """Fit (H, 2, 3, 3) maps again, to the people whom each makes mutually nearest."""
        errors = self.errors(maps)
        partner, least = errors.argmin(-1), errors.min(-1)
        mutual = np.take_along_axis(errors.min(-2), partner, -1) == least
        return self.fit(partner, mutual * np.maximum(1 - least / tolerance**2, 0) ** 2)

    def fit(self, partner: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Maps from (H, T, A) slots in the second view, for each slot of the first."""
        filled = self.first.rows >= 0
        second = self.second.points[np.arange(len(self))[:, None], partner][:, filled]
        first = np.broadcast_to(self.first.points[filled], second.shape)
        return fit_maps(first, second, weights[:, filled])

    def fit_identities(self, identities: np.ndarray) -> np.ndarray:
        """(1, 2, 3, 3) maps that suit an identity for each sighting."""
        first, second = self.first.rows[:, :, None], self.second.rows[:, None]
        same = (identities[first] == identities[second]) & (first >= 0) & (second >= 0)
        return self.fit(same.argmax(-1)[None], same.any(-1)[None].astype(float))


def search(
    pairing: Pairing,
    guesses: int,
    random: np.random.Generator,
    hints: np.ndarray | None = None,
    instants: int = _REFINED_INSTANTS,
) -> Fit | None:
    """The best of some random guesses and of `hints`, refined. None if the views never overlap."""
    if not pairing.capacity.any():
        return None
    maps = _guess(pairing, guesses, random)
    rough = pairing.thinned(min(_JUDGED_INSTANTS, instants))
    maps = maps[np.argsort(-rough.explained(maps, 1.5 * SAME_PLACE))[:_REFINED_GUESSES]]
    if hints is not None:
        maps = np.concatenate([hints, maps])
    fine = pairing.thinned(instants)
    refined = maps
    for tolerance in (2.5, 2, 1.5, 1.2):
        refined = fine.refit(refined, tolerance * SAME_PLACE)
    scores = fine.explained(refined)
    return Fit(refined[scores.argmax()], scores.max() / len(fine) * (pairing.capacity > 0).mean())


def _guess(pairing: Pairing, count: int, random: np.random.Generator) -> np.ndarray:
    """Maps fitted to one, two or three random pairs of tracks, along their time together."""
    first, second = pairing.first, pairing.second
    chances = pairing.capacity / pairing.capacity.sum()
    anchors = random.choice(len(pairing), (count, 3), p=chances)
    near = random.uniform(size=(count, 1)) < 0.5  # the others take their pairs at one instant
    anchors = np.where(near, anchors[:, :1], anchors)
    picks = [
        view.tracks[anchors, random.integers(view.counts[anchors])] for view in (first, second)
    ]
    # One long, winding walk fixes the map alone, and is far likelier to be guessed than three.
    repeated = np.arange(3) >= random.choice([1, 2, 2, 3], (count, 1))
    anchors, *picks = (np.where(repeated, column[:, :1], column) for column in (anchors, *picks))
    spans = [_span(view, pick) for view, pick in zip((first, second), picks, strict=True)]
    start, end = np.maximum(spans[0][0], spans[1][0]), np.minimum(spans[0][1], spans[1][1])
    shares = np.arange(_SAMPLES_PER_PAIR) + random.uniform(size=(count, 3, _SAMPLES_PER_PAIR))
    instants = start[..., None] + (
        shares / _SAMPLES_PER_PAIR * (end - start + 1)[..., None]
    ).astype(int)
    points, present = [], np.ones(instants.shape, bool)
    for view, pick in zip((first, second), picks, strict=True):
        holds = view.tracks[instants] == pick[..., None, None]
        present &= holds.any(-1)
        points.append(view.points[instants, holds.argmax(-1)].reshape(count, -1, 3))
    return fit_maps(points[0], points[1], present.reshape(count, -1).astype(float))


def _span(view: Footprints, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last instant of each of these tracks."""
    listed, slots = view.tracks.ravel(), view.tracks.shape[1]
    known, firsts = np.unique(listed, return_index=True)
    lasts = len(listed) - 1 - np.unique(listed[::-1], return_index=True)[1]
    at = known.searchsorted(tracks)
    return firsts[at] // slots, lasts[at] // slots
