"""Cross-view re-identification: whether two galleries share people, and Hungarian assignment."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from mmcrmot.ops.clustering import Links
from mmcrmot.tracking.cross_view.track_embeddings import Gallery

_SAME_PERSON = 2.5  # one person's usual similarity in two views, in strangers' deviations
_IN_BOTH = 0.7  # the share of the smaller gallery's people who are in the other too, if any
_PRIOR_PAIRS = 10
_SECOND_PARTNER_COST = 3.0  # LLR; a person may be in two tracklets


def match_galleries(first: Gallery, second: Gallery) -> tuple[float, Links]:
    """The LLR that the galleries share people, and the links between labels if they do."""
    few, many = sorted(
        (first, second), key=lambda gallery: (len(gallery.labels), gallery.shares.max())
    )
    if len(few.labels) < 2:
        return -np.inf, Links.empty()
    similarity = few.vectors @ many.vectors.T
    paired = np.zeros(similarity.shape, bool)
    paired[linear_sum_assignment(similarity, maximize=True)] = True
    # Where strangers resemble each other more than usual, a similarity means less.
    free = (len(few.labels) - 1) * (len(many.labels) - 2)
    similarity /= np.sqrt((_PRIOR_PAIRS + free * similarity[~paired].var()) / (_PRIOR_PAIRS + free))
    llr = _SAME_PERSON * (similarity - _SAME_PERSON / 2)
    llr += np.log(many.shares * _IN_BOTH / (1 - _IN_BOTH))
    each = np.logaddexp(0, np.logaddexp.reduce(llr, 1)) + np.log(1 - _IN_BOTH)
    best = (llr == llr.max(0)) | (llr == llr.max(1, keepdims=True))
    llr -= _SECOND_PARTNER_COST * ~paired
    a, b = np.nonzero((paired | best) & (llr > 0))
    # Centring has used up one person's worth of evidence.
    related = float(each @ few.shares) * (len(few.labels) - 1)
    return related, Links(few.labels[a], many.labels[b], llr[a, b])
