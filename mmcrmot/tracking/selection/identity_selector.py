"""Choosing whole identities."""

import numpy as np

from mmcrmot.ops.grouping import mean_per_id
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks
from mmcrmot.tracking.base import Selection, Selector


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
        ranking = sorted(mean_per_id(tracks.ids, scores).items(), key=lambda item: -item[1])
        count = sum(mean >= self.threshold for _, mean in ranking)
        chosen, missed = dict(ranking[:count]), dict(ranking[count : count + self.near_misses])
        return Selection(np.isin(tracks.ids, list(chosen)), chosen, missed)
