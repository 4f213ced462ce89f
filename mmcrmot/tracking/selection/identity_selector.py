"""Choosing whole identities."""

import numpy as np

from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks
from mmcrmot.tracking.base import Selection, Selector


def identity_means(ids: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ascending ids that have a score other than NaN, and the mean of each."""
    scored = ~np.isnan(scores)
    distinct, of_row = np.unique(ids[scored], return_inverse=True)
    return distinct, np.bincount(of_row, scores[scored]) / np.bincount(of_row)


@TASK_UTILS.register_module()
class IdentitySelector(Selector):
    """Returns every row of the identities whose mean score is high enough; maybe nobody's.

    Args:
        threshold: the least mean score, on the scorer's scale.
        near_misses: how many of the best identities below it are listed.
    """

    def __init__(self, threshold: float = 0.5, near_misses: int = 3) -> None:
        self.threshold = threshold
        self.near_misses = near_misses
        # A subclass with a `select` of its own may need every row.
        self.keeps_whole_identities = type(self).select is IdentitySelector.select

    def select(self, scene: Scene, tracks: Tracks, scores: np.ndarray) -> Selection:
        ids, means = identity_means(tracks.ids, scores)
        ranking = np.argsort(-means, kind="stable")
        count = int((means >= self.threshold).sum())
        chosen, missed = (
            dict(zip(ids[part].tolist(), means[part].tolist(), strict=True))
            for part in (ranking[:count], ranking[count : count + self.near_misses])
        )
        return Selection(np.isin(tracks.ids, list(chosen)), chosen, missed)
