"""Cross-view matching of mean embeddings: mutual best match, and Lowe's ratio test."""

import numpy as np
from scipy.spatial.distance import cdist

from mmcrmot.ops.assignment import mutual_best_cells
from mmcrmot.ops.clustering import Links
from mmcrmot.ops.grouping import group_means, unit
from mmcrmot.tracking.cross_view.geometry.ransac import TrajectoryPair
from mmcrmot.tracking.cross_view.track_embeddings import well_seen
from mmcrmot.tracking.detection_table import DetectionTable

_MAX_RATIO = 0.85  # of a match's distance to its nearest rival's
_MIN_MATCHED_SHARE = 0.6
_FEW_MATCHES = 4
_LONE_DISTANCE = 0.5  # squared, between unit vectors: the rival of people who have none


def link_by_ratio_test(
    detections: DetectionTable, identities: np.ndarray, first: int, second: int
) -> Links:
    """Pairs of identities that resemble each other more than either resembles anybody else.

    Among unrelated people some pair does so by chance. So there are no links unless most of the
    people of the emptier view have such a match.
    """
    (ids_a, means_a, weights_a), (ids_b, means_b, weights_b) = (
        _mean_embeddings(detections[detections.views == view], identities[detections.views == view])
        for view in (first, second)
    )
    across = cdist(means_a, means_b, "sqeuclidean")
    a, b = np.nonzero(mutual_best_cells(np.exp(-across)))
    runner_up = np.minimum(_runner_up(across, means_a)[a], _runner_up(across.T, means_b)[b])
    ratios = across[a, b] / np.where(np.isinf(runner_up), _LONE_DISTANCE, runner_up + 1e-6)
    a, b, ratios = (column[ratios < _MAX_RATIO] for column in (a, b, ratios))
    if max(weights_a[a].sum(), weights_b[b].sum()) < _MIN_MATCHED_SHARE:
        return Links.empty()
    return Links(ids_a[a], ids_b[b], 1 - ratios)


def appearance_agreement(detections: DetectionTable, pair: TrajectoryPair, matches: Links) -> float:
    """How far matched tracks stand out from their own views' people in the same way.

    It is a sum of cosines, near 0 for strangers, whatever colour cast each camera has.
    """
    if not (len(matches) and detections.cross_view_embeddings.size):
        return 0.0
    sides = []
    for view, tracks in ((pair.first, matches.first), (pair.second, matches.second)):
        known, embeddings, shares = _mean_embeddings(detections[view.rows], view.tracks)
        if len(known) < 2:
            return 0.0
        sides.append(unit(embeddings[known.searchsorted(tracks)] - shares @ embeddings))
    # Chance agreement adds up too, as the root of the number of matches.
    return float(np.vecdot(*sides).sum() / np.sqrt(max(len(matches) / _FEW_MATCHES, 1)))


def _mean_embeddings(
    detections: DetectionTable, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One view's labels, their mean embeddings, and their shares of its people."""
    known, groups = np.unique(labels, return_inverse=True)
    embeddings = group_means(groups, detections.cross_view_embeddings, detections.quality)
    weights = well_seen(groups, detections.quality)
    return known, unit(embeddings), weights / weights.sum()


def _runner_up(across: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
    """For each row, the distance to the nearest person of either view, bar its best match."""
    within = cdist(embeddings, embeddings, "sqeuclidean")
    np.fill_diagonal(within, np.inf)
    return np.hstack([np.sort(across, axis=1)[:, 1:2], within]).min(1)
