"""The zero-shot scorer: each attribute of a sentence is checked on its own part of the body."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch

from mmcrmot.annotation import Vocabulary
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.models.encoders.part_encoder import PARTS, PartEncoder
from mmcrmot.models.lighting import neutral_gains, scaled
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.models.scorers.calibration import (
    SIGLIP2_BASE,
    Calibration,
    Margin,
    Margins,
    probabilities,
)
from mmcrmot.models.scorers.checks import Check, Reading, read_sentence
from mmcrmot.models.scorers.colour_names import COLOUR_NAMES, colour_shares, confusion
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections

# Raise this whenever crops or their evidence change.
_EVIDENCE_REVISION = 2
_POINTS = 100
_GRAY_SPREAD = 3  # levels between the channels of a pixel that has no colour
_CROPS_AT_ONCE = 2048
# How much an identity's best view counts, against the mean of its views.
_BEST_VIEW = {"headwear": 0.7, "item": 0.7, "small colour": 0.7, "pattern": 0.7}
_USUAL_BEST_VIEW = 0.3
_NEIGHBOUR_POINTS = 2.5  # by which a colour must lead to rule out one that is easily taken for it
_STRAY_PIXELS = 0.02  # the share of a part that any colour may have by accident


def _stock_sentences() -> tuple[str, ...]:
    """Ordinary descriptions. An identity's similarities to them are its yardstick."""
    colours = ("black", "white", "gray", "red", "green", "blue", "yellow", "brown")
    bottoms = ("black trousers", "blue jeans", "gray trousers", "beige shorts", "a black skirt")
    tops = enumerate(product(("man", "woman"), colours, ("jacket", "shirt")))
    return tuple(f"a {who} in a {c} {top} and {bottoms[n % 5]}" for n, (who, c, top) in tops)


@dataclass(frozen=True, eq=False)
class Questions:
    """Sentences as checks, and a unit vector for every phrase that they need."""

    readings: list[Reading]
    vectors: dict[str, np.ndarray]


@MODELS.register_module()
class AttributeScorer(Scorer):
    """Gives every crop its identity's probability of fitting the sentence.

    Args:
        encoder: the config of a `PartEncoder`.
        calibration: constants from tools/fit_scorer.py; by default those of SigLIP2 base.
        vocabulary: arguments of `Vocabulary`, to replace its tables.
    """

    takes_pairs = judges_identities = True

    def __init__(
        self, encoder: dict, calibration: Calibration | None = None, vocabulary: dict | None = None
    ) -> None:
        super().__init__()
        self.encoder: PartEncoder = MODELS.build(encoder)
        self.calibration = {**SIGLIP2_BASE, **(calibration or {})}
        for kind, values in self.calibration.items():
            if kind not in SIGLIP2_BASE or np.shape(values) != np.shape(SIGLIP2_BASE[kind]):
                raise InputError(
                    f"the scorer's calibration has {kind}={values}; give it entries as "
                    "tools/fit_scorer.py prints them"
                )
        self.vocabulary = Vocabulary(**(vocabulary or {}))

    def fingerprint(self) -> str:
        return f"{self.encoder.fingerprint()}-{_EVIDENCE_REVISION}"

    def check_texts(self, texts: Sequence[str]) -> None:
        gists = [read_sentence(text, self.vocabulary).gist for text in texts]
        self.encoder.check_texts([*texts, *filter(None, gists)])
        if texts:
            # Free once cached. A first run converts its largest network here, before others load.
            self.encoder.encode_fixed_texts(_stock_sentences())

    def crop(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        return scaled(super().crop(image, box), neutral_gains(image))

    def encode(self, crops: Sequence[np.ndarray], detections: Detections) -> Evidence:
        return {
            "parts": self.encoder.encode_pairs(crops).astype(np.float16),
            "colours": np.array([colour_shares(crop) for crop in crops], np.float16),
            "gray": np.array([np.ptp(crop, axis=-1).max() <= _GRAY_SPREAD for crop in crops]),
        }

    def encode_texts(self, texts: Sequence[str]) -> Questions:
        self.check_texts(texts)
        readings = [read_sentence(text, self.vocabulary) for text in texts]
        checks = _checks(readings)
        gists = [reading.gist for reading in readings if reading.gist]
        stock = [check.family for check in checks if check.stock] + [_stock_sentences()] * bool(
            gists
        )
        vectors: dict[str, np.ndarray] = {}
        for family in dict.fromkeys(stock):
            vectors.update(zip(family, self.encoder.encode_fixed_texts(family), strict=True))
        # One at a time, so that rounding never makes an answer depend on the other sentences.
        for phrase in [*gists, *(p for check in checks if not check.stock for p in check.family)]:
            if phrase not in vectors:
                vectors[phrase] = self.encoder.encode_texts([phrase])[0]
        return Questions(readings, vectors)

    def score(self, evidence: Evidence, texts: Questions) -> np.ndarray:
        if evidence["gray"].all() and any(check.colours for check in _checks(texts.readings)):
            message = "the footage has no colour, so only black, gray and white can be told apart"
            warnings.warn(message, InputWarning, stacklevel=2)
        fits = [
            probabilities(margins, self.calibration) for margins in self.measure(evidence, texts)
        ]
        return np.column_stack(fits)[np.unique(evidence["ids"], return_inverse=True)[1]]

    def measure(self, evidence: Evidence, texts: Questions) -> list[Margins]:
        """Each sentence's margins, for the identities in ascending order."""
        people = _People(evidence, texts.vectors)
        results = []
        for reading in texts.readings:
            clauses = [
                (clause.negated, [[people.margin(c) for c in o] for o in clause.options])
                for clause in reading.clauses
            ]
            gist = rivalry = None
            if reading.gist:
                own = people.pooled(people.points("whole", [reading.gist]))[:, 0]
                usual = people.pooled(people.points("whole", _stock_sentences()))
                gist, rivalry = (own - usual.mean(1)) / (usual.std(1) + 1e-6), own - own.max()
            results.append(Margins(len(people), clauses, gist, rivalry, reading.understood))
        return results


def _checks(readings: list[Reading]) -> list[Check]:
    return [c for r in readings for clause in r.clauses for o in clause.options for c in o]


class _People:
    """Similarities to phrases, and shares of colours, as means for each identity in each view."""

    def __init__(self, evidence: Evidence, vectors: dict[str, np.ndarray]) -> None:
        keys = np.column_stack([evidence["ids"], evidence["views"]])
        groups, of_crop, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        _, self._starts, self._views = np.unique(
            groups[:, 0], return_index=True, return_counts=True
        )
        crops = np.add.reduceat(sizes, self._starts)
        self._brevity = np.log(crops / crops.max())
        self._columns = {phrase: column for column, phrase in enumerate(vectors)}
        parts = torch.from_numpy(evidence["parts"])
        phrases = torch.from_numpy(
            np.array(list(vectors.values()), np.float32).reshape(-1, parts.shape[-1])
        )
        sums = torch.zeros(len(groups), len(PARTS), len(vectors))
        for rows, crops in zip(
            torch.from_numpy(of_crop).split(_CROPS_AT_ONCE),
            parts.split(_CROPS_AT_ONCE),
            strict=True,
        ):
            sums.index_add_(0, rows, crops.float() @ phrases.T)
        self._points = _POINTS * sums.numpy() / sizes[:, None, None]
        colours = torch.from_numpy(evidence["colours"]).float()
        sums = torch.zeros(len(groups), *colours.shape[1:])
        sums.index_add_(0, torch.from_numpy(of_crop), colours)
        self._colours = sums.numpy() / sizes[:, None, None]

    def __len__(self) -> int:
        return len(self._starts)

    def points(self, part: str, phrases: Sequence[str]) -> np.ndarray:
        """(identity and view, phrases)."""
        return self._points[:, list(PARTS).index(part), [self._columns[p] for p in phrases]]

    def pooled(self, points: np.ndarray) -> np.ndarray:
        return np.add.reduceat(points, self._starts) / self._views[:, None]

    def margin(self, check: Check) -> Margin:
        accepted, rivals = (self.points(check.part, p) for p in (check.accepted, check.rivals))
        hint = self._brevity if check.kind == "person" else 0.0
        if check.colours:
            names = dict(zip(check.family, check.colours, strict=True))
            own, others = ([names[p] for p in side] for side in (check.accepted, check.rivals))
            nearness = np.array([[confusion(a, b) for b in others] for a in own]).max(0)
            rivals = rivals - _NEIGHBOUR_POINTS * nearness
            hint = self._pixel_odds(check.part, own, others)
        overall = self.pooled(accepted).max(1) - self.pooled(rivals).max(1)
        best = np.maximum.reduceat(accepted.max(1) - rivals.max(1), self._starts)
        weight = _BEST_VIEW.get(check.kind, _USUAL_BEST_VIEW)
        return Margin(check.kind, weight * best + (1 - weight) * overall, hint)

    def _pixel_odds(self, part: str, accepted: list[str], rivals: list[str]) -> np.ndarray:
        shares = self.pooled(self._colours[:, list(PARTS).index(part)])
        own, others = (shares[:, np.isin(COLOUR_NAMES, names)] for names in (accepted, rivals))
        return np.log((own.sum(1) + _STRAY_PIXELS) / (others.max(1) + _STRAY_PIXELS))
