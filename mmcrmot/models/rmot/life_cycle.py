"""When tracks start, end and are reported, at test time."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from mmcrmot.models.rmot.queries import NO_ID, Queries


@dataclass(frozen=True)
class LifeCycle:
    """The defaults are TransRMOT's.

    Attributes:
        high_score: a score that reaches this starts a track, or clears its misses.
        low_score: a track's score below this is a miss.
        miss_limit: a track ends at this many misses.
        report_above: a track is reported in the frames where its score is higher.
        min_area: and where its box has more pixels than this, in the original frame.
        refer_above: the sentence means those with a higher referring probability.
    """

    high_score: float = 0.7
    low_score: float = 0.6
    miss_limit: int = 5
    report_above: float = 0.7
    min_area: float = 100
    refer_above: float = 0.5

    def step(self, queries: Queries, scores: Tensor, started: Tensor) -> tuple[Queries, Tensor]:
        """Update ids and misses. `started` counts the tracks so far, and is returned updated."""
        high = scores >= self.high_score
        tracked = queries.ids != NO_ID
        born = high & ~tracked
        misses = torch.where(high, 0, queries.misses + (tracked & (scores < self.low_score)))
        ids = torch.where(born, started + born.cumsum(0) - 1, queries.ids)
        ids = ids.masked_fill(misses >= self.miss_limit, NO_ID)
        return replace(queries, ids=ids, misses=misses), started + born.sum()
