"""Attributes for each identity, from how well simple sentences fit it."""

from collections.abc import Callable, Sequence

import numpy as np

from mmcrmot.annotation.scheme import GARMENTS, ITEM_OF, Facts, Scheme

#: Takes S sentences, and gives the (identities, S) probabilities that they fit.
Judge = Callable[[Sequence[str]], np.ndarray]


def propose(scheme: Scheme, judge: Judge, count: int, confidence: float) -> list[Facts]:
    """For each of `count` identities, each attribute's likeliest word, if it is likely enough."""
    proposals: list[Facts] = [{} for _ in range(count)]

    def choose(column: str, given: Facts) -> None:
        words = scheme.words[column]
        scores = judge([scheme.sentence(given | {column: (word,)}) for word in words])
        for facts, row in zip(proposals, scores, strict=True):
            if row.max() >= confidence and given.items() <= facts.items():
                facts[column] = (words[row.argmax()],)

    for column in (*GARMENTS, *ITEM_OF.values(), "transport"):
        choose(column, {})
    for column, item in ITEM_OF.items():
        for value in sorted({facts[item] for facts in proposals if item in facts}):
            choose(column, {item: value})
    return proposals
