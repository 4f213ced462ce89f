"""The zero-shot scorer: each attribute of a sentence is checked on its own part of the body."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import cv2
import numpy as np

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.language import Vocabulary
from mmcrmot.language.classes import class_name
from mmcrmot.models.embedders.colour import colour_gradients
from mmcrmot.models.encoders.part_encoder import PARTS, PartEncoder
from mmcrmot.models.scorers.attribute.calibration import (
    SIGLIP2_BASE,
    Calibration,
    Margin,
    Margins,
    SentenceMargins,
    probabilities,
)
from mmcrmot.models.scorers.attribute.colour_names import COLOUR_NAMES, colour_shares, confusion
from mmcrmot.models.scorers.attribute.interpreting import Interpretation, Interpreter
from mmcrmot.models.scorers.attribute.monochrome import is_monochrome
from mmcrmot.models.scorers.attribute.prompt_sets import Reading, read_sentence
from mmcrmot.models.scorers.attribute.topics import TopicProbe
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.models.scorers.feature_checks import Check
from mmcrmot.ops.grouping import group_sums
from mmcrmot.ops.lighting import exposure_gain, neutral_gains, scaled
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Understanding
from mmcrmot.structures.table import joined_columns

# Raise this whenever crops or their evidence change.
_EVIDENCE_REVISION = 2
_POINTS = 100
_GRAY_SPREAD = 3  # levels between the channels of a pixel that has no colour
_REMEMBERED_PHRASES = 1024
_SHADES_OF_GRAY = {"black", "white", "gray", "light gray", "dark gray"}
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

    sentences: list[Interpretation]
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
    score_range = 0, 1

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
        self._vector = lru_cache(_REMEMBERED_PHRASES)(self._encode_phrase)
        self._probe = TopicProbe(self.encoder, self._vector)

    def fingerprint(self) -> str:
        return f"{self.encoder.fingerprint()}-{_EVIDENCE_REVISION}"

    def check_texts(self, texts: Sequence[str]) -> None:
        gists = [read_sentence(text, self.vocabulary).gist for text in texts]
        self.encoder.check_texts([*texts, *filter(None, gists)])
        if texts:
            # Free once cached. A first run converts its largest network here, before others load.
            self.encoder.encode_fixed_texts(_stock_sentences())

    def crop(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        crop = super().crop(image, box)
        if is_monochrome(image, crop):  # Without its tint and noise, `encode` knows it as gray.
            gray = cv2.cvtColor(scaled(crop, exposure_gain(image)), cv2.COLOR_RGB2GRAY)
            return cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB)
        return scaled(crop, neutral_gains(image))

    def encode(self, crops: Sequence[np.ndarray], detections: Detections) -> Evidence:
        return {
            "parts": self.encoder.encode_pairs(crops).astype(np.float16),
            "colours": np.array([colour_shares(crop) for crop in crops], np.float16),
            "gradients": np.array([colour_gradients(crop) for crop in crops], np.float16),
            "gray": np.array([np.ptp(crop, axis=-1).max() <= _GRAY_SPREAD for crop in crops]),
        }

    def understand(self, text: str) -> Understanding:
        return self._interpret(text).understanding

    def _interpret(self, text: str) -> Interpretation:
        tracked = self.tracked_class and class_name(self.tracked_class, self.vocabulary)
        return Interpreter(self.vocabulary, self._probe, tracked).interpret(text)

    def _encode_phrase(self, phrase: str) -> np.ndarray:
        # One at a time, so that rounding never makes an answer depend on the other sentences.
        return self.encoder.encode_texts([phrase])[0]

    def encode_texts(self, texts: Sequence[str]) -> Questions:
        self.check_texts(texts)
        sentences = [self._interpret(text) for text in texts]
        readings = _readings(sentences)
        checks = _checks(readings)
        gists = [reading.gist for reading in readings if reading.gist]
        stock = [check.family for check in checks if check.stock]
        stock += [_stock_sentences()] * bool(gists)
        vectors: dict[str, np.ndarray] = {}
        for family in dict.fromkeys(stock):
            vectors.update(zip(family, self.encoder.encode_fixed_texts(family), strict=True))
        for phrase in [*gists, *(p for check in checks if not check.stock for p in check.family)]:
            if phrase not in vectors:
                vectors[phrase] = self._vector(phrase)
        return Questions(sentences, vectors)

    def score(self, evidence: Evidence, texts: Questions) -> np.ndarray:
        return self._probabilities(_summed(evidence, texts.vectors), evidence["ids"], texts)

    def score_parts(
        self, parts: Iterable[Evidence], texts: Questions
    ) -> tuple[np.ndarray, np.ndarray]:
        """Only each part's sums are kept, which are far smaller than its features."""
        sums, crops = [], []
        for evidence in parts:
            sums.append(_summed(evidence, texts.vectors))
            crops.append({name: evidence[name] for name in ("uids", "ids")})
        if not (scored := joined_columns(crops)):
            return super().score_parts([], texts)
        return scored["uids"], self._probabilities(joined_columns(sums), scored["ids"], texts)

    def _probabilities(self, sums: Evidence, ids: np.ndarray, texts: Questions) -> np.ndarray:
        if any(check.colours for check in _checks(_readings(texts.sentences))):
            _warn_of_gray(sums)
        fits = [probabilities(margins, self.calibration) for margins in self._measure(sums, texts)]
        return np.column_stack(fits)[np.unique(ids, return_inverse=True)[1]]

    def measure(self, evidence: Evidence, texts: Questions) -> list[SentenceMargins]:
        """Each sentence's margins, for the identities in ascending order."""
        return self._measure(_summed(evidence, texts.vectors), texts)

    def _measure(self, sums: Evidence, texts: Questions) -> list[SentenceMargins]:
        people = in_colour = _People(sums, texts.vectors)
        # Whoever has crops in colour is judged on those alone wherever colour may matter.
        kept = ~sums["gray"] | np.isin(sums["ids"], _only_in_gray(sums))
        if not kept.all():
            in_colour = _People({name: rows[kept] for name, rows in sums.items()}, texts.vectors)

        def margin(check: Check) -> Margin:
            return (in_colour if "colour" in check.kind else people).margin(check)

        def margins(reading: Reading) -> Margins:
            clauses = [
                (clause.negated, [[margin(check) for check in o] for o in clause.options])
                for clause in reading.clauses
            ]
            gist = rivalry = None
            if reading.gist:
                own = in_colour.pooled(in_colour.points("whole", [reading.gist]))[:, 0]
                usual = in_colour.pooled(in_colour.points("whole", _stock_sentences()))
                gist, rivalry = (own - usual.mean(1)) / (usual.std(1) + 1e-6), own - own.max()
            return Margins(len(people), clauses, gist, rivalry, reading.understood)

        return [
            SentenceMargins(len(people), [*map(margins, s.wanted)], [*map(margins, s.excepted)])
            for s in texts.sentences
        ]


def _readings(sentences: list[Interpretation]) -> list[Reading]:
    return [reading for sentence in sentences for reading in sentence.wanted + sentence.excepted]


def _checks(readings: list[Reading]) -> list[Check]:
    return [c for r in readings for clause in r.clauses for o in clause.options for c in o]


def _only_in_gray(evidence: Evidence) -> np.ndarray:
    """The ids that have no crop in colour."""
    return np.setdiff1d(evidence["ids"], evidence["ids"][~evidence["gray"]])


def _warn_of_gray(evidence: Evidence) -> None:
    if evidence["gray"].all():
        message = "the footage has no colour, so only black, gray and white can be told apart"
    elif count := len(_only_in_gray(evidence)):
        message = f"{count} of those tracked appear only in frames with no colour, and match none"
    else:
        return
    warnings.warn(message, InputWarning, stacklevel=3)


def _summed(evidence: Evidence, vectors: dict[str, np.ndarray]) -> Evidence:
    """Similarities to phrases, and shares of colours, summed by identity, view and grayness."""
    keys = np.column_stack([evidence[name] for name in ("ids", "views", "gray")])
    groups, of_crop, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    features = _sums(of_crop, evidence["parts"])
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


class _People:
    """The means of `_summed`, for each identity in each view."""

    def __init__(self, sums: Evidence, vectors: dict[str, np.ndarray]) -> None:
        keys = np.column_stack([sums["ids"], sums["views"]])
        groups, of_row = np.unique(keys, axis=0, return_inverse=True)
        _, self._starts, self._views = np.unique(
            groups[:, 0], return_index=True, return_counts=True
        )
        sizes = np.bincount(of_row, sums["crops"])
        crops = np.add.reduceat(sizes, self._starts)
        self._brevity = np.log(crops / crops.max())
        self._gray = np.isin(groups[self._starts, 0], _only_in_gray(sums))
        self._columns = {phrase: column for column, phrase in enumerate(vectors)}
        self._points, self._colours = (
            _sums(of_row, sums[name]) / sizes[:, None, None] for name in ("points", "colours")
        )

    def __len__(self) -> int:
        return len(self._starts)

    def points(self, part: str, phrases: Sequence[str]) -> np.ndarray:
        """(identity and view, phrases)."""
        return self._points[:, list(PARTS).index(part), [self._columns[p] for p in phrases]]

    def pooled(self, points: np.ndarray) -> np.ndarray:
        return np.add.reduceat(points, self._starts) / self._views[:, None]

    def margin(self, check: Check) -> Margin:
        accepted, rivals = (self.points(check.part, p) for p in (check.accepted, check.rivals))
        hint = self._brevity if check.kind in ("person", "seldom") else 0.0
        if check.colours:
            names = dict(zip(check.family, check.colours, strict=True))
            own, others = ([names[p] for p in side] for side in (check.accepted, check.rivals))
            nearness = np.array([[confusion(a, b) for b in others] for a in own]).max(0)
            rivals = rivals - _NEIGHBOUR_POINTS * nearness
            hint = self._pixel_odds(check.part, own, others)
        overall = self.pooled(accepted).max(1) - self.pooled(rivals).max(1)
        best = np.maximum.reduceat(accepted.max(1) - rivals.max(1), self._starts)
        weight = _BEST_VIEW.get(check.kind, _USUAL_BEST_VIEW)
        points = weight * best + (1 - weight) * overall
        # A red coat looks gray at night. Only where all is gray are the shades told apart.
        if check.colours and not (self._gray.all() and _SHADES_OF_GRAY.intersection(own)):
            points = np.where(self._gray, -_POINTS, points)
        return Margin(check.kind, points, hint)

    def _pixel_odds(self, part: str, accepted: list[str], rivals: list[str]) -> np.ndarray:
        shares = self.pooled(self._colours[:, list(PARTS).index(part)])
        own, others = (shares[:, np.isin(COLOUR_NAMES, names)] for names in (accepted, rivals))
        return np.log((own.sum(1) + _STRAY_PIXELS) / (others.max(1) + _STRAY_PIXELS))
