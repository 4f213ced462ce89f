"""What a difference in appearance says, learned from the scene itself.

Pieces of one track show how far one person's looks vary, and people seen together show how far
strangers' do. So any embedder works without a threshold, and uniforms count for little.
"""

from dataclasses import dataclass

import numpy as np

from mmcrmot.tracking.groups import group_ends, group_means, overlapping_pairs, relabel
from mmcrmot.tracking.sightings import Sightings

_MAX_SAMPLES = 5000
# Log distances of one person and of strangers usually lie this far apart, with this spread.
_USUAL_GAP, _USUAL_SPREAD = 1.5, 0.5
_PRIOR_SAMPLES = 4


def log_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.log(np.square(first.astype(np.float32) - second).sum(-1) + 1e-3)


@dataclass(frozen=True)
class LookOdds:
    """The log odds that two looks are one person's, as a line over their log distance."""

    even: float = 0.0
    slope: float = 0.0

    @classmethod
    def fit(cls, same: np.ndarray, different: np.ndarray) -> "LookOdds":
        if not len(same):
            return cls()
        near = float(np.median(same))
        trust = len(different) / (len(different) + _PRIOR_SAMPLES)
        gap = np.median(different) - near if len(different) else 0
        gap = max(trust * gap + (1 - trust) * _USUAL_GAP, 0)
        deviations = np.concatenate([same - near, different - near - gap])
        variance = (np.square(deviations).sum() + _PRIOR_SAMPLES * _USUAL_SPREAD**2) / (
            len(deviations) + _PRIOR_SAMPLES
        )
        return cls(near + gap / 2, gap / max(variance, 0.3**2))

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.slope * (self.even - log_distances(first, second))


def fit_look_odds(seen: Sightings, tracks: np.ndarray, piece_seconds: float) -> LookOdds:
    """Odds for the mean looks of stretches of about `piece_seconds`, within one view."""
    firsts, _ = group_ends(tracks, seen.times)
    stretch = ((seen.times - seen.times[firsts][tracks]) / piece_seconds).astype(np.int64)
    pieces = relabel(tracks * (stretch.max() + 1) + stretch)
    looks = group_means(pieces, seen.looks, seen.look_weights)
    starts, ends = group_ends(pieces, seen.times)
    clear = np.bincount(pieces, seen.look_weights) / np.bincount(pieces) > 0.4
    owners = tracks[starts]

    def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        usable = np.flatnonzero(clear[first] & clear[second])
        usable = usable[:: len(usable) // _MAX_SAMPLES + 1]
        return log_distances(looks[first[usable]], looks[second[usable]])

    # Two pieces apart, since neighbours flatter: they share their light and their background.
    for lag in (2, 1):
        earlier = np.flatnonzero(owners[:-lag] == owners[lag:])
        same = distances(earlier, earlier + lag)
        if len(same):
            break
    return LookOdds.fit(same, distances(*overlapping_pairs(seen.times[starts], seen.times[ends])))
