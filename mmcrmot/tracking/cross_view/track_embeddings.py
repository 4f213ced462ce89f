"""Mean embeddings of a few crops of each track, for views that geometry leaves apart.

A camera changes all its people in much the same way: it tints them, brightens them or shows them in
grey. So embeddings are centred per camera: each says how a person differs from their view's others.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from mmcrmot.ops.grouping import group_means, unit
from mmcrmot.tracking.detection_table import DetectionTable

# The columns of a scorer's evidence that re-identify people, with `MeanEmbeddings.spread`.
_SPREADS = {"parts": 0.11, "gradients": 0.32}
_WELL_SEEN = 3.0  # clear detections, with which a person counts in full


class MeanEmbeddings(NamedTuple):
    """One kind of feature.

    Attributes:
        vectors: (tracks, D), in order of id.
        spread: the standard deviation of two strangers' cosine, once each view is centred.
    """

    vectors: np.ndarray
    spread: float


class Gallery(NamedTuple):
    """The people of some views.

    Attributes:
        labels: (K,) ascending.
        shares: (K,) which sum to 1; smaller for those who were hardly seen.
        vectors: (K, D) whose dot products are similarities: 0 for strangers, give or take 1.
    """

    labels: np.ndarray
    shares: np.ndarray
    vectors: np.ndarray


@dataclass(frozen=True, eq=False)
class TrackEmbeddings:
    """Mean embeddings of the `tracks`, which hold a number for each detection."""

    detections: DetectionTable
    tracks: np.ndarray
    kinds: list[MeanEmbeddings]

    @classmethod
    def of(
        cls, detections: DetectionTable, tracks: np.ndarray, features: Mapping[str, np.ndarray]
    ) -> TrackEmbeddings | None:
        """None unless the scorer gives these features, and the picker a crop of every track."""
        if not features.keys() >= _SPREADS.keys() or set(tracks) - set(features["ids"]):
            return None
        ids = features["ids"]
        means = {
            n: group_means(ids, features[n].reshape(len(ids), -1), np.ones(len(ids)))
            for n in _SPREADS
        }
        return cls(
            detections,
            tracks,
            [MeanEmbeddings(means[n].astype(np.float32), s) for n, s in _SPREADS.items()],
        )

    def gallery(self, views: Iterable[int], labels: np.ndarray) -> Gallery:
        """The groups of detections that these views show, each pooled over its views."""
        rows = [np.flatnonzero(self.detections.views == view) for view in views]
        known = np.unique(labels[np.concatenate(rows)])
        totals = np.zeros(len(known))
        sums = [np.zeros((len(known), kind.vectors.shape[1]), np.float32) for kind in self.kinds]
        for own in rows:
            present, groups = np.unique(labels[own], return_inverse=True)
            weights = self.detections.quality[own]
            members = coo_array(
                (weights / np.bincount(groups, weights)[groups], (groups, self.tracks[own])),
                shape=(len(present), len(self.kinds[0].vectors)),
            ).tocsr()
            shares, at = well_seen(groups, weights), known.searchsorted(present)
            totals[at] += shares
            for kind, total in zip(self.kinds, sums, strict=True):
                means = members.astype(np.float32) @ kind.vectors
                total[at] += shares[:, None] * unit(means - np.average(means, 0, shares))
        scales = [(kind.spread * len(self.kinds) ** 0.5) ** -0.5 for kind in self.kinds]
        vectors = np.hstack([unit(s) * scale for s, scale in zip(sums, scales, strict=True)])
        shares = np.minimum(totals, 1)
        return Gallery(known, shares / shares.sum(), vectors)

    def agreement(self, first: np.ndarray, second: np.ndarray) -> float:
        """By how many standard deviations these pairs of tracks are more alike than strangers.

        The `first` are all of one view, and the `second` of another.
        """
        views = (self.detections.views[np.argmax(self.tracks == own[0])] for own in (first, second))
        a, b = (self.gallery([view], self.tracks) for view in views)
        x, y = a.vectors[a.labels.searchsorted(first)], b.vectors[b.labels.searchsorted(second)]
        # Centred people are not independent: of two, each is the other's opposite.
        variance = ((unit(x) @ unit(x).T) * (unit(y) @ unit(y).T)).sum()
        return float(np.vecdot(x, y).sum() / np.sqrt(max(variance, 1)))


def well_seen(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each group of detections, how far its appearance is known, from 0 to 1."""
    return np.minimum(np.bincount(groups, weights) / _WELL_SEEN, 1)
