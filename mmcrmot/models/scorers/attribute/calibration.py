"""The constants of the decision. tools/fit_scorer.py fits them."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mmcrmot.errors import InputError, InputWarning

#: For google/siglip2-base-patch16-224.
SIGLIP2_BASE = Path(__file__).with_name("siglip2_base.json")
# The keys of a calibration of version 0.1.0, which a stored index may hold.
_OF_OTHER_MARGINS = {
    *("colour", "small colour", "legwear", "garment", "outfit", "pattern", "headwear", "item"),
    *("transport", "person", "gender", "age", "denial", "gist", "rivalry"),
}


@dataclass(frozen=True, eq=False)
class Calibration:
    """
    Attributes:
        kinds, curves: for each kind of prompt set, the slope and offset of the log odds that it
            passes, over its margin; and the points that a unit of its hint is worth.
        phrases, biases: points added to these prompts, since a model favours some names.
        decision: the six numbers that `decision.py` names.
    """

    kinds: Sequence[str]
    curves: Tensor
    phrases: Sequence[str]
    biases: Tensor
    decision: Tensor

    @classmethod
    def of(cls, given: Mapping[str, Any] | None = None) -> Calibration:
        """From tables like those of `tables`. The built-in ones fill in what they lack."""
        tables = json.loads(SIGLIP2_BASE.read_bytes())
        if given and given.keys() <= _OF_OTHER_MARGINS:
            message = "the scorer's calibration is of version 0.1.0, so the built-in one is used"
            warnings.warn(f"{message}; run tools/fit_scorer.py again", InputWarning, stacklevel=2)
            given = None
        given = dict(given or {})
        try:
            curves = tables["curves"] | dict(given.pop("curves", {}))
            biases = dict(given.pop("biases", tables["biases"]))
            decision = given.pop("decision", tables["decision"])
            if given or curves.keys() != tables["curves"].keys():
                raise ValueError(f"unknown {min(given or curves.keys() - tables['curves'])}")
            return cls(
                list(curves),
                _numbers([*curves.values()], len(curves), 3),
                list(biases),
                _numbers([*biases.values()], len(biases)),
                _numbers(decision, len(tables["decision"])),
            )
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"the scorer's calibration is not as tools/fit_scorer.py prints it: {error}"
            ) from error

    def tables(self) -> dict[str, Any]:
        curves, biases, decision = (
            values.round(decimals=2).tolist()
            for values in (self.curves, self.biases, self.decision)
        )
        return {
            "curves": dict(zip(self.kinds, curves, strict=True)),
            "biases": {p: bias for p, bias in zip(self.phrases, biases, strict=True) if bias},
            "decision": decision,
        }

    def curves_of(self, kinds: Sequence[str]) -> Tensor:
        """(3, kinds, 1)."""
        return self.curves[[*map(self.kinds.index, kinds)]].T[..., None]

    def biases_of(self, phrases: Sequence[str]) -> Tensor:
        """(phrases, 1)."""
        places = {phrase: place for place, phrase in enumerate(self.phrases)}
        padded = torch.cat([self.biases, self.biases.new_zeros(1)])
        return padded[[places.get(phrase, -1) for phrase in phrases]][:, None]


def _numbers(values: Any, *shape: int) -> Tensor:
    return torch.tensor(values, dtype=torch.float64).reshape(shape)
