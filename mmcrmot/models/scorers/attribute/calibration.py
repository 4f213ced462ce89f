"""From similarities to the probability that an identity fits a sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

#: For each kind of check, the slope and offset of the log odds that it passes, over its margin.
#: A third number is the points that a unit of the check's hint is worth. The log odds of "rivalry"
#: are added to those of the sentence's checks.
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
# When no check covers a sentence, the gist must carry the decision. These are set, not fitted: it
# has to stand 1.2 deviations above stock sentences, and within 2 points of the best identity's.
_UNREAD: Calibration = {"gist": (4.0, -4.8), "rivalry": (1.5, 3.0)}
#: The fitted curves are lenient, as suits things that somebody usually has. What is seldom there
#: has to fit better than its rivals. This is set too; its hint is that of "person".
SELDOM: Calibration = {"seldom": (4.0, 0.0, SIGLIP2_BASE["person"][2])}


class Margin(NamedTuple):
    """How K identities did in one check.

    Attributes:
        points: (K,) by which the accepted phrases beat their rivals.
        hint: (K,) evidence from outside the network, or 0. For a colour, the log ratio of its
            pixels to the commonest rival's. For being a person, the log ratio of the identity's
            crops to the most that any has, since the detector's mistakes are brief.
    """

    kind: str
    points: np.ndarray
    hint: np.ndarray | float


@dataclass(frozen=True, eq=False)
class Margins:
    """What was measured for K identities and one sentence. A point is 0.01 of cosine.

    Attributes:
        clauses: whether each is negated, and for each of its options, each check's margin.
        gist: (K,) the whole sentence's similarity, in deviations above that of stock sentences.
        rivalry: (K,) the whole sentence's points, less those of the identity that it fits best.
        understood: as in `Reading`.
    """

    count: int
    clauses: list[tuple[bool, list[list[Margin]]]]
    gist: np.ndarray | None
    rivalry: np.ndarray | None
    understood: bool


@dataclass(frozen=True, eq=False)
class SentenceMargins:
    """The margins of each description in a sentence, which has none if it is refused."""

    count: int
    wanted: list[Margins]
    excepted: list[Margins]


def probabilities(sentence: SentenceMargins, calibration: Calibration) -> np.ndarray:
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

    def total(check: Margin) -> np.ndarray:
        return check.points + sum(calibration[check.kind][2:]) * check.hint

    fits, benefit = np.ones(margins.count), np.zeros(margins.count)
    if margins.gist is not None and margins.rivalry is not None:
        if margins.understood:
            fits *= expit(odds("gist", margins.gist))
            # The best match gets the benefit of the doubt. Others pass if their checks are clear.
            benefit = odds("rivalry", margins.rivalry)
        else:
            fits *= expit(odds("gist", margins.gist, _UNREAD))
            fits *= expit(odds("rivalry", margins.rivalry, _UNREAD))

    def passes(check: Margin) -> np.ndarray:
        doubted = check.kind not in ("person", "seldom")
        return expit(odds(check.kind, total(check)) + benefit * doubted)

    for negated, options in margins.clauses:
        if negated:
            weakest = [np.min([total(check) for check in checks], axis=0) for checks in options]
            fits *= expit(odds("denial", -np.max(weakest, axis=0)))
        else:
            each = [np.prod([passes(check) for check in checks], axis=0) for checks in options]
            fits *= np.max(each, axis=0)
    return fits
