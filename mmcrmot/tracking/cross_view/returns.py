"""Recognising people who return."""

import numpy as np

from mmcrmot.ops.clustering import Links
from mmcrmot.ops.grouping import best_partners, group_ends, joined, overlapping_pairs, relabel
from mmcrmot.tracking.appearance import fit_look_odds, mean_looks, sharpened
from mmcrmot.tracking.detection_table import Sightings

_RETURN_COST = 1.0  # log odds
_PIECE_SECONDS = 2.0


def recognise_returns(
    seen: Sightings, identities: np.ndarray, evidence: Links, memory: float
) -> tuple[np.ndarray, Links]:
    """Join identities that look alike in the views they share, and that nothing else separates."""
    if not seen.looks.size:
        return identities, evidence
    views = [np.flatnonzero(seen.views == view) for view in np.unique(seen.views)]
    parts = [sharpened(seen[rows], relabel(identities[rows])) for rows in views]
    odds_in = [
        fit_look_odds(p, relabel(identities[r]), _PIECE_SECONDS)
        for p, r in zip(parts, views, strict=True)
    ]
    while True:
        count = identities.max() + 1
        firsts, lasts = group_ends(identities, seen.times)
        a, b = np.sort(overlapping_pairs(seen.times[firsts], seen.times[lasts] + memory), axis=0)
        apart = (evidence.first * count + evidence.second)[evidence.odds < -1]
        free = ~np.isin(a * count + b, apart)
        a, b = a[free], b[free]
        total, shared = np.zeros(len(a)), np.zeros(len(a))
        for part, rows, look_odds in zip(parts, views, odds_in, strict=True):
            labels = identities[rows]
            looks = np.zeros((count, part.looks.shape[1]), np.float32)
            looks[: labels.max() + 1] = mean_looks(labels, part.looks, part.look_weights)
            known = np.vecdot(looks, looks)
            weight = known[a] * known[b]
            both = np.flatnonzero(weight)
            total[both] += look_odds(looks[a[both]], looks[b[both]])
            shared += weight
        # Views of one person agree partly for the same reasons, so they do not add up in full.
        odds = total / np.sqrt(np.maximum(shared, 1))
        # The more people there are to choose from, the likelier that a stranger looks the same.
        candidates = np.bincount(np.append(a, b), np.tile(np.minimum(shared, 1), 2))
        odds -= _RETURN_COST + np.log(np.maximum(candidates[a], candidates[b]).clip(1))
        likely = odds > 0
        a, b, odds = a[likely], b[likely], odds[likely]
        if not len(a):
            return identities, evidence
        # Each identity takes only its best partner in a round, and then looks again.
        best = best_partners(a, b, odds)
        groups = joined(count, a[best], b[best])
        identities, evidence = groups[identities], evidence.between(groups)
