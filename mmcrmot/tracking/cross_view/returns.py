"""Re-identification of people who return to a view, by rounds of mutual best match."""

import numpy as np

from mmcrmot.ops.assignment import mutual_best_partners
from mmcrmot.ops.clustering import Links
from mmcrmot.ops.grouping import group_ends, joined, overlapping_pairs, relabel
from mmcrmot.tracking.appearance import fit_appearance_model, mean_embeddings, whitened
from mmcrmot.tracking.detection_table import DetectionTable

_RETURN_COST = 1.0  # LLR
_TRACKLET_SECONDS = 2.0  # from which the appearance model learns


def reidentify_returns(
    detections: DetectionTable, identities: np.ndarray, affinities: Links, memory: float
) -> tuple[np.ndarray, Links]:
    """Join identities that look alike in the views they share, and that nothing else separates."""
    if not detections.embeddings.size:
        return identities, affinities
    views = [np.flatnonzero(detections.views == view) for view in np.unique(detections.views)]
    parts = [whitened(detections[rows], relabel(identities[rows])) for rows in views]
    models = [
        fit_appearance_model(p, relabel(identities[r]), _TRACKLET_SECONDS)
        for p, r in zip(parts, views, strict=True)
    ]
    while True:
        count = identities.max() + 1
        firsts, lasts = group_ends(identities, detections.times)
        a, b = np.sort(
            overlapping_pairs(detections.times[firsts], detections.times[lasts] + memory), axis=0
        )
        apart = (affinities.first * count + affinities.second)[affinities.affinity < -1]
        free = ~np.isin(a * count + b, apart)
        a, b = a[free], b[free]
        total, shared = np.zeros(len(a)), np.zeros(len(a))
        for part, rows, appearance in zip(parts, views, models, strict=True):
            labels = identities[rows]
            embeddings = np.zeros((count, part.embeddings.shape[1]), np.float32)
            embeddings[: labels.max() + 1] = mean_embeddings(part, labels)
            present = np.bincount(labels, minlength=count) > 0
            both = present[a] & present[b]
            total[both] += appearance(embeddings[a[both]], embeddings[b[both]])
            shared += both
        # Views of one person agree partly for the same reasons, so they do not add up in full.
        llr = total / np.sqrt(np.maximum(shared, 1))
        # The more people there are to choose from, the likelier that a stranger looks the same.
        candidates = np.bincount(np.append(a, b), np.tile(np.minimum(shared, 1), 2))
        llr -= _RETURN_COST + np.log(np.maximum(candidates[a], candidates[b]).clip(1))
        likely = llr > 0
        a, b, llr = a[likely], b[likely], llr[likely]
        if not len(a):
            return identities, affinities
        # Each identity takes only its best partner in a round.
        best = mutual_best_partners(a, b, llr)
        groups = joined(count, a[best], b[best])
        identities, affinities = groups[identities], affinities.between(groups)
