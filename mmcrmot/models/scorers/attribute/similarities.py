"""Each identity's similarities to phrases, on the parts of the body that show."""

from collections.abc import Sequence

import numpy as np

from mmcrmot.language.english import COLOUR_NAMES
from mmcrmot.models.encoders.part_encoder import PARTS
from mmcrmot.models.scorers.base import Evidence
from mmcrmot.ops.grouping import group_means, group_sums

_POINTS = 100  # in a cosine of 1
#: What the place of the legs looks like if they show, and if the box ends at the waist.
LEG_PROMPTS = ("a person's legs and shoes", "a person's chest and arms")
_LEGS_SHOW = 1.0  # points by which the first must lead
_WHOLE, _TORSO, _LEGS = (list(PARTS).index(part) for part in ("whole", "torso", "legs"))


def summed(evidence: Evidence, vectors: dict[str, np.ndarray]) -> Evidence:
    """Similarities to phrases, and shares of colours, summed by identity, view and grayness."""
    keys = np.column_stack([evidence[name] for name in ("ids", "views", "gray")])
    groups, of_crop, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    features = _sums(of_crop, evidence["parts"]).astype(np.float32)
    phrases = np.array(list(vectors.values()), np.float32).reshape(-1, features.shape[-1])
    return {
        "ids": groups[:, 0],
        "views": groups[:, 1],
        "gray": groups[:, 2].astype(bool),
        "crops": sizes,
        "points": _POINTS * features @ phrases.T,
        "colours": _sums(of_crop, evidence["colours"]),
    }


def _sums(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = group_sums(labels, values.reshape(len(labels), -1), np.ones(len(labels)))
    return sums.reshape(len(sums), *values.shape[1:])


class Similarities:
    """The means of `summed` for K identities in ascending order. Their views count equally.

    Attributes:
        only_in_gray: (K,) whether no crop has colour.
        brevity: (K,) the log ratio of its crops to the most that any has.
    """

    def __init__(self, sums: Evidence, phrases: Sequence[str]) -> None:
        keys = np.column_stack([sums[name] for name in ("ids", "views", "gray")])
        groups, of_row = np.unique(keys, axis=0, return_inverse=True)
        crops = np.bincount(of_row, sums["crops"])
        self._columns = {phrase: column for column, phrase in enumerate(phrases)}
        self._points, self._colours = (
            _sums(of_row, sums[name]) / crops[:, None, None] for name in ("points", "colours")
        )
        self._owners = np.unique(groups[:, 0], return_inverse=True)[1]
        view = np.unique(groups[:, :2], axis=0, return_inverse=True)[1]
        self._weights = crops / np.bincount(view, crops)[view]
        self._in_colour = groups[:, 2] == 0
        self.only_in_gray = ~self._any(self._in_colour)
        totals = np.bincount(self._owners, crops)
        self.brevity = np.log(totals / totals.max())

        shown, hidden = (self._points[:, _LEGS, self._columns[p]] for p in LEG_PROMPTS)
        self._legs_show = shown - hidden > _LEGS_SHOW
        # Of someone behind a table or the frame's edge, the top fills the box.
        for values in (self._points, self._colours):
            values[~self._legs_show, _TORSO] = values[~self._legs_show, _WHOLE]

    def __len__(self) -> int:
        return len(self.brevity)

    def seen(self, part: str) -> np.ndarray:
        """(K,) whether any view shows the part."""
        return self._any(self._showing(part))

    def points(self, part: str, phrase: str, in_colour: bool) -> np.ndarray:
        """(K,). Those who have crops in colour are judged on those alone, if `in_colour`."""
        values = self._points[:, list(PARTS).index(part), self._columns[phrase]]
        return self._mean(values, part, in_colour)

    def share(self, part: str, colour: str) -> np.ndarray:
        """(K,) shares of the part's pixels."""
        values = self._colours[:, list(PARTS).index(part), COLOUR_NAMES.index(colour)]
        return self._mean(values, part, in_colour=True)

    def _showing(self, part: str) -> np.ndarray:
        return self._legs_show | (part not in ("legs", "feet"))

    def _any(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self._owners, rows) > 0

    def _mean(self, values: np.ndarray, part: str, in_colour: bool) -> np.ndarray:
        used = self._in_colour | self.only_in_gray[self._owners] | (not in_colour)
        showing = used & self._showing(part)
        used &= showing | ~self._any(showing)[self._owners]
        return group_means(self._owners, values[:, None], self._weights * used)[:, 0]
