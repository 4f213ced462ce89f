"""Where a sentence's ranking is cut."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

from mmcrmot.errors import InputError
from mmcrmot.structures.results import Answer

NEAR_MISSES = 3


@dataclass(frozen=True)
class Cutoff:
    """
    Attributes:
        threshold: the least score that is returned, in place of the config's.
        top: at most this many of those who reach it are returned.
    """

    threshold: float | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        threshold, top = self.threshold, self.top
        if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
            raise InputError(f"the threshold must be a number such as 0.5, not {threshold!r}")
        if top is not None and not (isinstance(top, Integral) and top > 0):
            raise InputError(f"top must be a whole number from 1, not {top!r}")

    def keep_top(self, answer: Answer) -> Answer:
        if self.top is None or len(answer.identities) <= self.top:
            return answer
        ranked = [*answer.identities.items(), *answer.near_misses.items()]
        chosen, missed = dict(ranked[: self.top]), dict(ranked[self.top :][:NEAR_MISSES])
        tracks = answer.tracks.of_ids(chosen)
        return replace(answer, tracks=tracks, identities=chosen, near_misses=missed)
