"""The appearance model: whitened embeddings, and a likelihood ratio learned from the scene.

Parts of one track show how far one person's embeddings vary, and people seen together show how far
strangers' do. So any embedder works without a threshold, and uniforms count for little.
"""

from dataclasses import dataclass, replace

import numpy as np

from mmcrmot.ops.grouping import (
    PAIRS_AT_ONCE,
    group_ends,
    group_means,
    overlapping_pairs,
    relabel,
    unit,
)
from mmcrmot.tracking.detection_table import DetectionTable

# Similarities of one person and of strangers usually lie this far apart, with this spread.
_USUAL_GAP, _USUAL_SPREAD = 0.8, 0.25
_MIN_QUALITY = 0.4  # of the tracklets that the model learns from
_SHRINKAGE = 0.005  # of the total variance, added to that of each direction
_COMMON = 0.25  # of the noise of one detection


def whitened(detections: DetectionTable, tracks: np.ndarray) -> DetectionTable:
    """One view's detections, with embeddings that show how each differs from the others.

    What all have in common is taken away, and what varies along a track, such as the background
    and the pose, is played down.
    """
    if not detections.embeddings.size:
        return detections
    embeddings, weights = (
        detections.embeddings.astype(np.float32),
        detections.quality.astype(np.float32),
    )
    changes = embeddings - group_means(tracks, embeddings, weights)[tracks].astype(np.float32)
    variances, axes = np.linalg.eigh(changes.T * weights @ changes)
    floor = _SHRINKAGE * variances.sum() + 1e-6
    embeddings -= np.average(embeddings, 0, weights / np.sqrt(np.bincount(tracks, weights))[tracks])
    scales = np.sqrt(floor / (np.maximum(variances, 0) + floor))
    # A part that all share stays, or else two tracks of a lone person would be opposites.
    noise = np.sqrt(max(variances @ scales**2 / weights.sum(), 1e-4))
    common = np.full(len(embeddings), _COMMON * noise)
    return replace(
        detections,
        embeddings=np.column_stack([embeddings @ (axes * scales), common]).astype(np.float16),
    )


def mean_embeddings(
    detections: DetectionTable, labels: np.ndarray, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """A unit vector for each group, to which clear crops count most."""
    means = group_means(labels, detections.embeddings, weights * detections.quality)
    return unit(means).astype(np.float32)


@dataclass(frozen=True)
class AppearanceModel:
    """The LLR that two mean embeddings are one person's, as a line over their similarity."""

    threshold: float = 0.0
    slope: float = 0.0

    @classmethod
    def fit(cls, same: np.ndarray, different: np.ndarray) -> AppearanceModel:
        if not len(same):
            return cls()
        near = float(np.median(same))
        gap = max(near - float(np.median(different)), 0) if len(different) else _USUAL_GAP
        deviations = np.concatenate([same - near, different - near + gap])
        return cls(near - gap / 2, gap / max(np.square(deviations).mean(), _USUAL_SPREAD**2))

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.slope * (np.vecdot(first, second) - self.threshold)


def fit_appearance_model(
    detections: DetectionTable, tracks: np.ndarray, seconds: float
) -> AppearanceModel:
    """The model of one view, for means over so many `seconds`, from stretches of its `tracks`."""
    if not detections.embeddings.size:
        return AppearanceModel()
    firsts, _ = group_ends(tracks, detections.times)
    ages = detections.times - detections.times[firsts][tracks]
    stretch = (ages / seconds).astype(np.int64)
    tracklets = relabel(tracks * (stretch.max() + 1) + stretch)
    embeddings = mean_embeddings(detections, tracklets)
    starts, ends = group_ends(tracklets, detections.times)
    clear = np.bincount(tracklets, detections.quality) / np.bincount(tracklets) > _MIN_QUALITY
    owners = tracks[starts]

    def similarities(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        usable = np.flatnonzero(clear[first] & clear[second])
        usable = usable[:: len(usable) // PAIRS_AT_ONCE + 1]
        return np.vecdot(embeddings[first[usable]], embeddings[second[usable]])

    # Two tracklets apart, since neighbours flatter: they share their light and their background.
    for lag in (2, 1):
        earlier = np.flatnonzero(owners[:-lag] == owners[lag:])
        same = similarities(earlier, earlier + lag)
        if len(same):
            break
    return AppearanceModel.fit(
        same, similarities(*overlapping_pairs(detections.times[starts], detections.times[ends]))
    )
