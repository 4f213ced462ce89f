"""The appearance model: whitened embeddings, and a likelihood ratio learned from the scene.

Parts of one track show how far one person's embeddings vary, and people seen together show how far
strangers' do. So any embedder works without a threshold, and uniforms count for little.
"""

from dataclasses import dataclass, replace

import numpy as np

from mmcrmot.ops.grouping import group_ends, group_means, overlapping_pairs, relabel
from mmcrmot.tracking.detection_table import DetectionTable

_MAX_SAMPLES = 5000
# Similarities of one person and of strangers usually lie this far apart, with this spread.
_USUAL_GAP, _USUAL_SPREAD = 0.8, 0.25
_PRIOR_SAMPLES = 4
_SHRINKAGE = 0.005  # of the total variance, added to that of each direction
_HALF_KNOWN = 0.3  # clear detections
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


def mean_embeddings(labels: np.ndarray, embeddings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A vector for each group, whose length nears 1 as more is seen of the person."""
    means, totals = group_means(labels, embeddings, weights), np.bincount(labels, weights)
    lengths = np.sqrt(totals / (totals + _HALF_KNOWN))
    return (means * (lengths / (np.linalg.norm(means, axis=1) + 1e-6))[:, None]).astype(np.float32)


def _compare(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The similarity of mean embeddings, ideally 1 for one person, and its reliability."""
    reliability = np.vecdot(first, first) * np.vecdot(second, second)
    return np.vecdot(first, second) / (reliability + 1e-9), reliability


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
        trust = len(different) / (len(different) + _PRIOR_SAMPLES)
        gap = near - np.median(different) if len(different) else 0
        gap = max(trust * gap + (1 - trust) * _USUAL_GAP, 0)
        deviations = np.concatenate([same - near, different - near + gap])
        variance = (np.square(deviations).sum() + _PRIOR_SAMPLES * _USUAL_SPREAD**2) / (
            len(deviations) + _PRIOR_SAMPLES
        )
        return cls(near - gap / 2, gap / max(variance, _USUAL_SPREAD**2))

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        similarity, reliability = _compare(first, second)
        return self.slope * reliability * (similarity - self.threshold)


def fit_appearance_model(
    detections: DetectionTable, tracks: np.ndarray, tracklet_seconds: float
) -> AppearanceModel:
    """The model for the mean embeddings of stretches of about `piece_seconds`, within one view."""
    firsts, _ = group_ends(tracks, detections.times)
    stretch = ((detections.times - detections.times[firsts][tracks]) / tracklet_seconds).astype(
        np.int64
    )
    tracklets = relabel(tracks * (stretch.max() + 1) + stretch)
    embeddings = mean_embeddings(tracklets, detections.embeddings, detections.quality)
    starts, ends = group_ends(tracklets, detections.times)
    clear = np.bincount(tracklets, detections.quality) / np.bincount(tracklets) > 0.4
    owners = tracks[starts]

    def similarities(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        usable = np.flatnonzero(clear[first] & clear[second])
        usable = usable[:: len(usable) // _MAX_SAMPLES + 1]
        return _compare(embeddings[first[usable]], embeddings[second[usable]])[0]

    # Two tracklets apart, since neighbours flatter: they share their light and their background.
    for lag in (2, 1):
        earlier = np.flatnonzero(owners[:-lag] == owners[lag:])
        same = similarities(earlier, earlier + lag)
        if len(same):
            break
    return AppearanceModel.fit(
        same, similarities(*overlapping_pairs(detections.times[starts], detections.times[ends]))
    )
