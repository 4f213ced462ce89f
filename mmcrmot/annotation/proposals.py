"""Attributes for each identity, from how well simple sentences fit it."""

from collections.abc import Callable, Sequence

import numpy as np

from mmcrmot.annotation.attributes import GARMENTS
from mmcrmot.annotation.scheme import ITEM_OF, Facts, Scheme
from mmcrmot.language.english import LEGWEAR

#: Takes S sentences, and gives the (identities, S) probabilities that they fit.
Judge = Callable[[Sequence[str]], np.ndarray]

# A scorer gives a sentence the benefit of the doubt where a crop hardly shows the thing. So these
# are proposed only if the sentence's denial scores below a limit. Dark hair often passes for a cap.
_DENIAL_LIMITS = {"shoes": 0.5, "headwear": 0.02, "held_item": 0.5, "transport": 0.5}
# The trousers column is the colour of any of these. A scorer tells them apart, so each is asked,
# but for leggings, which it takes for trousers.
_LEGWEAR = [noun for noun in LEGWEAR if noun != "leggings"]


def propose(scheme: Scheme, judge: Judge, count: int, confidence: float) -> list[Facts]:
    """For each of `count` identities, each attribute's likeliest word, if it is likely enough."""
    proposals: list[Facts] = [{} for _ in range(count)]

    def choose(column: str, given: Facts) -> None:
        words = scheme.words[column]
        options = [given | {column: (word,)} for word in words]
        nouns = _LEGWEAR if column == "trousers" else _LEGWEAR[:1]
        scores = np.max(
            [judge([scheme.sentence(each, legwear=noun) for each in options]) for noun in nouns], 0
        )
        if column in _DENIAL_LIMITS:
            denials = judge([scheme.sentence(option, denied=True) for option in options])
            scores = np.where(denials < _DENIAL_LIMITS[column], scores, -np.inf)
        for facts, row in zip(proposals, scores, strict=True):
            if row.max() >= confidence and given.items() <= facts.items():
                facts[column] = (words[row.argmax()],)

    for column in (*GARMENTS, *ITEM_OF.values(), "transport"):
        choose(column, {})
    for column, item in ITEM_OF.items():
        for value in sorted({facts[item] for facts in proposals if item in facts}):
            choose(column, {item: value})
    return proposals
