"""Re-identification of people who return to a view, or who appear in another.

A similarity gives an LLR. The prior odds fall with the number of candidates, and follow the share
of people who have a match, which is estimated from the footage (empirical Bayes). So strangers stay
apart however many pass.
"""

import numpy as np
from scipy.special import logit, softmax

from mmcrmot.ops.assignment import best_matching, mutual_best_partners
from mmcrmot.ops.clustering import Links
from mmcrmot.ops.grouping import overlapping_pairs
from mmcrmot.tracking.cross_view.track_embeddings import Gallery

# The LLR is a line over the similarity, in standard deviations of strangers'. It follows the
# likeliest strangers among labelled people, who are more alike than a normal distribution says.
_SLOPE, _EVEN = 1.7, 1.4
_MERGE_COST = 1.5  # LLR; mistaking a stranger is worse than missing a return
_SECOND_PARTNER_COST = 3.0  # LLR; a person may be in two tracklets
_MATCHED_SHARES = np.array([0.01, 0.1, 0.3, 0.6, 0.9])  # equally likely, before the evidence
_PRIOR_PAIRS = 20
_BLOCK = 256


def match_returns(gallery: Gallery, affinities: Links, memory: float) -> Links:
    """Log odds for people who look most like each other, unless the `affinities` separate them."""
    earlier, later = overlapping_pairs(gallery.starts, gallery.ends + memory)
    similarity = _standardised(gallery.vectors, gallery.vectors, earlier, later, gallery.spread)
    a, b = np.sort(gallery.labels[[earlier, later]], axis=0)
    apart = affinities[affinities.affinity < -1]
    count = max(gallery.labels.max(), apart.second.max(initial=0)) + 1
    free = ~np.isin(a * count + b, apart.first * count + apart.second)
    if not free.any():
        return Links.empty()
    # Where people who are seen together look alike too, as in uniform, a likeness says less.
    strangers = similarity[~free]
    mean = strangers.sum() / (len(strangers) + 1)
    variance = (_PRIOR_PAIRS + np.square(strangers - mean).sum()) / (_PRIOR_PAIRS + len(strangers))
    similarity = (similarity - max(mean, 0)) / np.sqrt(max(variance, 1))
    _, odds = _log_odds(later[free], similarity[free], gallery.seen[earlier[free]], gallery.seen)
    links = Links(a[free], b[free], odds - _MERGE_COST)
    links = links[links.affinity > 0]
    return links[mutual_best_partners(links.first, links.second, links.affinity)]


def match_galleries(first: Gallery, second: Gallery, memory: float) -> tuple[float, Links]:
    """The LLR that two galleries share people, and log odds for their Hungarian assignment."""
    few, many = sorted((first, second), key=lambda own: (len(own.labels), own.seen.sum()))
    count = len(few.labels)
    a, b = np.sort(
        overlapping_pairs(
            np.append(few.starts, many.starts), np.append(few.ends, many.ends) + memory
        ),
        axis=0,
    )
    across = (a < count) & (b >= count)
    if not across.any():
        return -np.inf, Links.empty()
    a, b = a[across], b[across] - count
    # Two lone people differ from nobody but each other.
    x, y = (own.distinctions if len(many.labels) > 1 else own.vectors for own in (few, many))
    similarity = _standardised(x, y, a, b, few.spread)
    # Centring has used up one person's worth of evidence.
    related, odds = _log_odds(a, similarity, many.seen[b], few.seen * max(count - 1, 1) / count)
    a, b, odds = (column[odds > 0] for column in (a, b, odds))
    paired = best_matching(a, b, odds)
    odds -= _SECOND_PARTNER_COST * ~paired
    return related, Links(few.labels[a], many.labels[b], odds)[odds > 0]


def _standardised(
    x: np.ndarray, y: np.ndarray, a: np.ndarray, b: np.ndarray, spread: float
) -> np.ndarray:
    """The similarity of each `x[a]` to its `y[b]`, in standard deviations of strangers'."""
    similarity, order = np.empty(len(a)), np.argsort(a, kind="stable")
    for pairs in np.split(order, a[order].searchsorted(np.arange(_BLOCK, len(x), _BLOCK))):
        (rows, i), (columns, j) = (np.unique(own[pairs], return_inverse=True) for own in (a, b))
        similarity[pairs] = (x[rows] @ y[columns].T)[i, j]
    similarity = np.arctanh(similarity.clip(-0.99, 0.99))  # Fisher's transformation
    variance = (_PRIOR_PAIRS * spread**2 + similarity @ similarity) / (_PRIOR_PAIRS + len(a))
    # Beyond the usual spread, similarities are wide only because people recur.
    return similarity / np.minimum(np.sqrt(variance), spread)


def _log_odds(
    people: np.ndarray, similarity: np.ndarray, priors: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The LLR that any of the `people` match one of their candidates, and each pair's log odds.

    `priors` weigh each pair's candidate, and `weights` each person's evidence.
    """
    llr = _SLOPE * (similarity - _EVEN) + np.log(priors / np.bincount(people, priors)[people])
    known = np.unique(people)
    ratios = np.bincount(people, np.exp(llr))[known, None]
    likelihoods = weights[known] @ np.log1p(_MATCHED_SHARES * (ratios - 1))
    return float(likelihoods.max()), llr + logit(softmax(likelihoods) @ _MATCHED_SHARES)
