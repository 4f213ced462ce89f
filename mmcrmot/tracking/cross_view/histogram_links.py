"""What looks say about who is who in two views."""

import numpy as np
from scipy.spatial.distance import cdist

from mmcrmot.ops.clustering import Links
from mmcrmot.ops.grouping import group_means, unit
from mmcrmot.tracking.cross_view.geometry.ransac import Pairing
from mmcrmot.tracking.cross_view.track_embeddings import well_seen
from mmcrmot.tracking.detection_table import Sightings

_CLEAR_RATIO = 0.85  # of a match's distance to its nearest rival's
_MIN_MATCHED_SHARE = 0.6
_FEW_MATCHES = 4
_LONE_DISTANCE = 0.5  # squared, between unit vectors: the rival of people who have none


def link_by_looks(seen: Sightings, identities: np.ndarray, first: int, second: int) -> Links:
    """Pairs of identities that resemble each other more than either resembles anybody else.

    Among unrelated people some pair does so by chance. So there are no links unless most of the
    people of the emptier view have such a match.
    """
    (ids_a, looks_a, weights_a), (ids_b, looks_b, weights_b) = (
        _mean_looks(seen[seen.views == view], identities[seen.views == view])
        for view in (first, second)
    )
    across = cdist(looks_a, looks_b, "sqeuclidean")
    a, b = np.nonzero(
        (across == across.min(1, keepdims=True)) & (across == across.min(0, keepdims=True))
    )
    rivals = np.minimum(_runner_up(across, looks_a)[a], _runner_up(across.T, looks_b)[b])
    ratios = across[a, b] / np.where(np.isinf(rivals), _LONE_DISTANCE, rivals + 1e-6)
    a, b, ratios = (column[ratios < _CLEAR_RATIO] for column in (a, b, ratios))
    if max(weights_a[a].sum(), weights_b[b].sum()) < _MIN_MATCHED_SHARE:
        return Links.concat([])
    return Links(ids_a[a], ids_b[b], -np.log(ratios + 0.01))


def look_agreement(seen: Sightings, pairing: Pairing, matches: Links) -> float:
    """How far matched tracks stand out from their own views' people in the same way.

    It is a sum of cosines, near 0 for strangers, whatever colour cast each camera has.
    """
    if not (len(matches.odds) and seen.cross_looks.size):
        return 0.0
    sides = []
    for view, tracks in ((pairing.first, matches.first), (pairing.second, matches.second)):
        known, looks, shares = _mean_looks(seen[view.rows], view.tracks)
        if len(known) < 2:
            return 0.0
        sides.append(unit(looks[known.searchsorted(tracks)] - shares @ looks))
    # Chance agreement adds up too, as the root of the number of matches.
    return float(np.vecdot(*sides).sum() / np.sqrt(max(len(matches.odds) / _FEW_MATCHES, 1)))


def _mean_looks(seen: Sightings, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The labels of one view's sightings, their mean looks, and their shares of its people."""
    known, groups = np.unique(labels, return_inverse=True)
    looks = group_means(groups, seen.cross_looks, seen.look_weights)
    weights = well_seen(groups, seen.look_weights)
    return known, unit(looks), weights / weights.sum()


def _runner_up(across: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """For each row, the distance to the nearest person of either view, bar its best match."""
    within = cdist(looks, looks, "sqeuclidean")
    np.fill_diagonal(within, np.inf)
    return np.hstack([np.sort(across, axis=1)[:, 1:2], within]).min(1)
