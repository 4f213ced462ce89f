"""What the scorer is fitted on: sentences, measured for a gallery, with who is meant."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mmcrmot.models.scorers.attribute.measurements import Measurements
from mmcrmot.models.scorers.attribute.scorer import AttributeScorer
from mmcrmot.models.scorers.base import Evidence


@dataclass(frozen=True, eq=False)
class Case:
    """Q sentences and K identities.

    Attributes:
        asked: the library's own positive prompts, once for each sentence that has them.
        meant: (Q, K) from 0 to 1.
        weights: (Q, K) what a mistake costs.
        folds: (K,) in which round of the cross-validation each identity is left out.
        about: (Q,) the identity that each sentence was written about, if so. It is left out with
            that identity, who should rank first.
    """

    measured: Measurements
    asked: list[str]
    meant: np.ndarray
    weights: np.ndarray
    folds: np.ndarray
    about: np.ndarray | None = None

    def left_out(self, fold: int) -> np.ndarray:
        """(Q, K) the pairs that a round does not fit on."""
        rows = False if self.about is None else self.folds[self.about, None] == fold
        return np.broadcast_to((self.folds == fold) | rows, self.meant.shape)


def measured(
    scorer: AttributeScorer, evidence: Evidence, texts: Sequence[str]
) -> tuple[Measurements, list[str]]:
    """The first two fields of a case."""
    encoded = scorer.encode_texts(texts)
    asked = (
        {phrase for each in query.prompt_sets if each.built_in for phrase in each.positives}
        for query in encoded.queries
    )
    return scorer.measure(evidence, encoded), [*chain(*asked)]
