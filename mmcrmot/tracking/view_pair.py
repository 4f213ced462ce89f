"""What geometry says about who is who in two views."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mmcrmot.tracking.footprints import BEAT, Footprints
from mmcrmot.tracking.ground_map import SAME_PLACE, agreement
from mmcrmot.tracking.map_search import Fit, Pairing, search

_GUESSES, _WINDOW_GUESSES = 400, 60
_WINDOW = 30  # instants
_MIN_LEAD, _MIN_PERSON_SECONDS = 0.1, 2.0
_VOTES_PER_SECOND = 2.0


@dataclass(frozen=True, eq=False)
class Alignment:
    """How two views fit together.

    Attributes:
        pairing: their footprints, with any difference of clocks removed.
        maps: the ground map of each window of time in which there is one, by first instant.
        lead: the share of the people that it explains beyond those that chance would.
    """

    pairing: Pairing
    maps: dict[int, np.ndarray]
    lead: float

    def votes(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Pairs of simultaneous sightings, with the log odds that each pair adds."""
        for start, maps in self.maps.items():
            window = _window(self.pairing, start)
            errors = window.errors(maps)
            instant, first, second = np.nonzero(np.isfinite(errors))
            odds = agreement(errors[instant, first, second]) * BEAT * _VOTES_PER_SECOND
            yield window.first.rows[instant, first], window.second.rows[instant, second], odds


def _window(pairing: Pairing, start: int) -> Pairing:
    return pairing.at(np.arange(start, min(start + _WINDOW, len(pairing))))


def align(
    first: Footprints, second: Footprints, max_offset: float, identities: np.ndarray | None
) -> Alignment | None:
    """None if no geometry explains the people better than it explains unrelated ones."""
    random = np.random.default_rng(0)
    instants = np.arange(len(first))
    if not Pairing(first, second).capacity.any():
        return None
    pairing, fit = _synchronise(first, second, round(max_offset / BEAT), identities, random)
    # The same people at the wrong times show how much a map can explain by chance.
    decoys = [
        Pairing(first, second.at(order))
        for order in (instants[::-1], np.roll(instants, len(instants) // 2))
    ]
    capacity = pairing.capacity.mean()
    by_chance = max(_share(decoy, search(decoy, _GUESSES, random)) for decoy in decoys)
    starts = range(0, len(pairing), _WINDOW)
    best = Alignment(pairing, dict.fromkeys(starts, fit.maps), fit.explained / capacity - by_chance)
    if not (first.still and second.still) and fit.explained < 0.7 * capacity:
        maps, share = _follow(pairing, fit.maps, identities, random)
        chance = _follow(decoys[1], None, None, random)[1]
        if share - chance > best.lead or share > fit.explained / capacity + 0.25:
            best = Alignment(pairing, maps, max(share - chance, best.lead))
    person_seconds = best.lead * capacity * len(pairing) * BEAT
    return best if best.lead >= _MIN_LEAD and person_seconds >= _MIN_PERSON_SECONDS else None


def _share(pairing: Pairing, fit: Fit | None) -> float:
    return fit.explained / pairing.capacity.mean() if fit else 0.0


def _synchronise(
    first: Footprints,
    second: Footprints,
    max_shift: int,
    identities: np.ndarray | None,
    random: np.random.Generator,
) -> tuple[Pairing, Fit]:
    """The best fixed map, and the shift of the second view's clock that goes with it."""
    instants = np.arange(len(first))

    def shifted(shift: int) -> Pairing:
        return Pairing(first, second.at(instants + shift))

    fits: dict[int, Fit] = {}
    for shift in dict.fromkeys((0, -max_shift * 2 // 3, max_shift * 2 // 3)):
        pairing = shifted(shift)
        hints = None if identities is None else pairing.thinned(200).fit_identities(identities)
        if fit := search(pairing, _GUESSES, random, hints):
            fits[shift] = fit

    def merit(shift: int) -> float:
        # Clocks are right until shown otherwise.
        return fits[shift].explained * (1 - 0.004 * abs(shift))

    tried = {0}
    while True:
        best = max(fits, key=merit)
        nearby = [s for s in (best - 2, best - 1, best + 1, best + 2) if abs(s) <= max_shift + 1]
        if not (untried := [shift for shift in nearby if shift not in tried]) or not max_shift:
            return shifted(best), fits[best]
        for shift in untried:
            tried.add(shift)
            if fit := search(shifted(shift), 1, random, fits[best].maps[None]):
                fits[shift] = fit


def _follow(
    pairing: Pairing,
    fixed: np.ndarray | None,
    identities: np.ndarray | None,
    random: np.random.Generator,
) -> tuple[dict[int, np.ndarray], float]:
    """A map for each window, for cameras that move. Each window's matches seed its neighbours'."""
    starts = list(range(0, len(pairing), _WINDOW))
    fits: dict[int, Fit] = {}
    for order in (starts, starts[::-1]):
        matches: dict[int, int] = {}
        for start in order:
            window = _window(pairing, start).thinned(8)
            if not len(window):
                continue
            hints = [_fit_matches(window, matches)]
            hints += [fixed[None]] if fixed is not None else []
            hints += [window.fit_identities(identities)] if identities is not None else []
            hints += [fits[start].maps[None]] if start in fits else []
            fit = search(window, _WINDOW_GUESSES, random, np.concatenate(hints))
            if fit:
                fits[start] = fit
                matches = _matches(window, fit.maps)
    explained = sum(
        _window(pairing, start).explained(fit.maps[None])[0] for start, fit in fits.items()
    )
    return {s: fit.maps for s, fit in fits.items()}, explained / max(pairing.capacity.sum(), 1)


def _matches(window: Pairing, maps: np.ndarray) -> dict[int, int]:
    errors = window.errors(maps)
    mutual = (errors == errors.min(1, keepdims=True)) & (errors == errors.min(2, keepdims=True))
    instant, first, second = np.nonzero(mutual & (errors < SAME_PLACE**2))
    tracks = window.first.tracks[instant, first], window.second.tracks[instant, second]
    return dict(zip(*(column.tolist() for column in tracks), strict=True))


def _fit_matches(window: Pairing, matches: dict[int, int]) -> np.ndarray:
    wanted = np.array([matches.get(track, -2) for track in window.first.tracks.ravel().tolist()])
    same = wanted.reshape(*window.first.tracks.shape, 1) == window.second.tracks[:, None]
    return window.fit(same.argmax(-1)[None], same.any(-1)[None].astype(float))
