"""From similarities to the probability that an identity fits a sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

#: For each kind of check, the slope and offset of the log odds that it passes, over its margin.
Calibration = Mapping[str, Sequence[float]]

#: Fitted by tools/fit_scorer.py, for google/siglip2-base-patch16-224.
SIGLIP2_BASE: Calibration = {
    "colour": (1.62, 3.17),
    "small colour": (1.68, 2.17),
    "legwear": (1.18, 2.39),
    "garment": (1.54, 2.52),
    "outfit": (1.43, 1.33),
    "pattern": (1.5, 0.69),
    "headwear": (1.2, 2.0),
    "item": (1.11, 3.57),
    "transport": (1.39, 1.61),
    "person": (1.47, 1.02),
    "gender": (1.73, 1.6),
    "age": (1.31, 1.76),
    "denial": (1.3, 2.06),
    "gist": (1.43, 2.37),
    "rivalry": (1.07, 3.99),
}
# When no check covers a sentence, the gist must carry the decision. These are set, not fitted: it
# has to stand 1.2 deviations above stock sentences, and within 2 points of the best identity's.
_UNREAD: Calibration = {"gist": (4.0, -4.8), "rivalry": (1.5, 3.0)}


@dataclass(frozen=True, eq=False)
class Margins:
    """What was measured for K identities and one sentence. A point is 0.01 of cosine.

    Attributes:
        clauses: whether each is negated, and for each of its options, each check's kind with the
            (K,) points by which its accepted phrases beat its rivals.
        gist: (K,) the whole sentence's similarity, in deviations above that of stock sentences.
        rivalry: (K,) the whole sentence's points, less those of the identity that it fits best.
        understood: as in `Reading`.
    """

    count: int
    clauses: list[tuple[bool, list[list[tuple[str, np.ndarray]]]]]
    gist: np.ndarray | None
    rivalry: np.ndarray | None
    understood: bool


def probabilities(margins: Margins, calibration: Calibration) -> np.ndarray:
    """(K,). A sentence is a conjunction, so one failed clause is enough to rule someone out."""

    def passes(kind: str, points: np.ndarray, constants: Calibration = calibration) -> np.ndarray:
        slope, offset = constants[kind]
        return expit(slope * points + offset)

    fits = np.ones(margins.count)
    for negated, options in margins.clauses:
        if negated:
            weakest = [np.min([points for _, points in checks], axis=0) for checks in options]
            fits *= passes("denial", -np.max(weakest, axis=0))
        else:
            each = [np.prod([passes(*check) for check in checks], axis=0) for checks in options]
            fits *= np.max(each, axis=0)
    if margins.gist is not None and margins.rivalry is not None:
        constants = calibration if margins.understood else _UNREAD
        fits *= passes("gist", margins.gist, constants)
        fits *= passes("rivalry", margins.rivalry, constants)
    return fits
