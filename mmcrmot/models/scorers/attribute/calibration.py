"""From similarities to the probability that an identity fits a sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

#: For each kind of prompt set, the slope and offset of the log odds that it passes, over its margin
#: (Platt scaling). A third number is the points that a unit of its hint is worth. Configs and
#: indexes hold these keys: "gist" is for the sentence score, and "rivalry" for the relative score,
#: whose log odds are added to those of the prompt sets.
Calibration = Mapping[str, Sequence[float]]

#: Fitted by tools/fit_scorer.py, for google/siglip2-base-patch16-224.
SIGLIP2_BASE: Calibration = {
    "colour": (1.21, 2.18, 0.62),
    "small colour": (1.42, 2.76, 0.74),
    "legwear": (1.21, 1.61),
    "garment": (1.19, 2.1),
    "outfit": (1.28, 1.4),
    "pattern": (1.42, 0.32),
    "headwear": (1.2, 1.91),
    "item": (0.88, 3.29),
    "transport": (1.53, 1.09),
    "person": (1.36, 1.67, 0.87),
    "gender": (1.48, 1.88),
    "age": (1.23, 1.91),
    "denial": (1.31, 2.03),
    "gist": (1.19, 2.32),
    "rivalry": (0.68, 0.43),
}
# When no prompt set covers a sentence, the sentence score decides. These are set, not fitted: it
# has to stand 1.2 deviations above the reference prompts, and within 2 points of the best one.
_UNREAD: Calibration = {"gist": (4.0, -4.8), "rivalry": (1.5, 3.0)}
#: The fitted curves are lenient, as suits things that somebody usually has. What is seldom there
#: has to fit better than its negatives. This is set too; its hint is that of "person".
SELDOM: Calibration = {"seldom": (4.0, 0.0, SIGLIP2_BASE["person"][2])}


class Margin(NamedTuple):
    """How K identities did on one prompt set.

    Attributes:
        points: (K,) by which the positives beat the negatives.
        hint: (K,) evidence from outside the network, or 0. For a colour, the log ratio of its
            pixels to the commonest negative's. For being a person, the log ratio of the identity's
            crops to the most that any has, since the detector's mistakes are brief.
    """

    kind: str
    points: np.ndarray
    hint: np.ndarray | float


@dataclass(frozen=True, eq=False)
class Margins:
    """What was measured for K identities and one sentence. A point is 0.01 of cosine.

    Attributes:
        clauses: whether each is negated, and for each of its options, their margins.
        sentence_score: (K,) the whole sentence's similarity, as a z-score among reference prompts.
        relative_score: (K,) its points, less those of the identity that it fits best.
        understood: as in `Conjunction`.
    """

    count: int
    clauses: list[tuple[bool, list[list[Margin]]]]
    sentence_score: np.ndarray | None
    relative_score: np.ndarray | None
    understood: bool


@dataclass(frozen=True, eq=False)
class QueryMargins:
    """The margins of each description in a sentence, which has none if it is refused."""

    count: int
    wanted: list[Margins]
    excepted: list[Margins]


def probabilities(sentence: QueryMargins, calibration: Calibration) -> np.ndarray:
    """(K,). "Or" is the maximum and "except" the complement, so at 0.5 both act as on sets."""

    def of_any(descriptions: list[Margins]) -> np.ndarray:
        each = [_fits(margins, calibration) for margins in descriptions]
        return np.max([np.zeros(sentence.count), *each], axis=0)

    return np.minimum(of_any(sentence.wanted), 1 - of_any(sentence.excepted))


def _fits(margins: Margins, calibration: Calibration) -> np.ndarray:
    """A description is a conjunction, so one failed clause is enough to rule someone out."""

    calibration = {**SELDOM, **calibration}

    def odds(kind: str, points: np.ndarray, constants: Calibration = calibration) -> np.ndarray:
        slope, offset, *_ = constants[kind]
        return slope * points + offset

    def total(margin: Margin) -> np.ndarray:
        return margin.points + sum(calibration[margin.kind][2:]) * margin.hint

    fits, benefit = np.ones(margins.count), np.zeros(margins.count)
    if margins.sentence_score is not None and margins.relative_score is not None:
        if margins.understood:
            fits *= expit(odds("gist", margins.sentence_score))
            # The best match gets the benefit of the doubt. Others pass if their margins are clear.
            benefit = odds("rivalry", margins.relative_score)
        else:
            fits *= expit(odds("gist", margins.sentence_score, _UNREAD))
            fits *= expit(odds("rivalry", margins.relative_score, _UNREAD))

    def passes(margin: Margin) -> np.ndarray:
        doubted = margin.kind not in ("person", "seldom")
        return expit(odds(margin.kind, total(margin)) + benefit * doubted)

    for negated, options in margins.clauses:
        if negated:
            weakest = [np.min([total(margin) for margin in option], axis=0) for option in options]
            fits *= expit(odds("denial", -np.max(weakest, axis=0)))
        else:
            each = [np.prod([passes(margin) for margin in option], axis=0) for option in options]
            fits *= np.max(each, axis=0)
    return fits
