"""What a difference in appearance says, learned from the scene itself.

Pieces of one track show how far one person's looks vary, and people seen together show how far
strangers' do. So any embedder works without a threshold, and uniforms count for little.
"""

from dataclasses import dataclass, replace

import numpy as np

from mmcrmot.ops.grouping import group_ends, group_means, overlapping_pairs, relabel
from mmcrmot.tracking.detection_table import Sightings

_MAX_SAMPLES = 5000
# Likenesses of one person and of strangers usually lie this far apart, with this spread.
_USUAL_GAP, _USUAL_SPREAD = 0.8, 0.25
_PRIOR_SAMPLES = 4
_SHRINKAGE = 0.005  # of the total variance, added to that of each direction
_HALF_KNOWN = 0.3  # clear sightings
_COMMON = 0.25  # of the noise of one sighting


def sharpened(seen: Sightings, tracks: np.ndarray) -> Sightings:
    """One view's sightings, with looks that show only how each differs from the view's others.

    What all have in common is taken away, and what varies along a track, such as the background
    and the pose, is played down.
    """
    if not seen.looks.size:
        return seen
    looks, weights = seen.looks.astype(np.float32), seen.look_weights.astype(np.float32)
    changes = looks - group_means(tracks, looks, weights)[tracks].astype(np.float32)
    variances, axes = np.linalg.eigh(changes.T * weights @ changes)
    floor = _SHRINKAGE * variances.sum() + 1e-6
    looks -= np.average(looks, 0, weights / np.sqrt(np.bincount(tracks, weights))[tracks])
    scales = np.sqrt(floor / (np.maximum(variances, 0) + floor))
    # A part that all share stays, or else two tracks of a lone person would be opposites.
    noise = np.sqrt(max(variances @ scales**2 / weights.sum(), 1e-4))
    common = np.full(len(looks), _COMMON * noise)
    return replace(
        seen, looks=np.column_stack([looks @ (axes * scales), common]).astype(np.float16)
    )


def mean_looks(labels: np.ndarray, looks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A vector for each group, whose length nears 1 as more is seen of the person."""
    means, totals = group_means(labels, looks, weights), np.bincount(labels, weights)
    lengths = np.sqrt(totals / (totals + _HALF_KNOWN))
    return (means * (lengths / (np.linalg.norm(means, axis=1) + 1e-6))[:, None]).astype(np.float32)


def _compare(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeness of mean looks, 1 for two perfect pictures of one person, and its reliability."""
    reliability = np.vecdot(first, first) * np.vecdot(second, second)
    return np.vecdot(first, second) / (reliability + 1e-9), reliability


@dataclass(frozen=True)
class LookOdds:
    """The log odds that two mean looks are one person's, as a line over their likeness."""

    even: float = 0.0
    slope: float = 0.0

    @classmethod
    def fit(cls, same: np.ndarray, different: np.ndarray) -> LookOdds:
        if not len(same):
            return cls()
        near = float(np.median(same))
        trust = len(different) / (len(different) + _PRIOR_SAMPLES)
        gap = near - np.median(different) if len(different) else 0
        gap = max(trust * gap + (1 - trust) * _USUAL_GAP, 0)
        deviations = np.concatenate([same - near, different - near + gap])
        variance = (np.square(deviations).sum() + _PRIOR_SAMPLES * _USUAL_SPREAD**2) / (
            len(deviations) + _PRIOR_SAMPLES
        )
        return cls(near - gap / 2, gap / max(variance, _USUAL_SPREAD**2))

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        likeness, reliability = _compare(first, second)
        return self.slope * reliability * (likeness - self.even)


def fit_look_odds(seen: Sightings, tracks: np.ndarray, piece_seconds: float) -> LookOdds:
    """Odds for the mean looks of stretches of about `piece_seconds`, within one view."""
    firsts, _ = group_ends(tracks, seen.times)
    stretch = ((seen.times - seen.times[firsts][tracks]) / piece_seconds).astype(np.int64)
    pieces = relabel(tracks * (stretch.max() + 1) + stretch)
    looks = mean_looks(pieces, seen.looks, seen.look_weights)
    starts, ends = group_ends(pieces, seen.times)
    clear = np.bincount(pieces, seen.look_weights) / np.bincount(pieces) > 0.4
    owners = tracks[starts]

    def likenesses(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        usable = np.flatnonzero(clear[first] & clear[second])
        usable = usable[:: len(usable) // _MAX_SAMPLES + 1]
        return _compare(looks[first[usable]], looks[second[usable]])[0]

    # Two pieces apart, since neighbours flatter: they share their light and their background.
    for lag in (2, 1):
        earlier = np.flatnonzero(owners[:-lag] == owners[lag:])
        same = likenesses(earlier, earlier + lag)
        if len(same):
            break
    return LookOdds.fit(same, likenesses(*overlapping_pairs(seen.times[starts], seen.times[ends])))
