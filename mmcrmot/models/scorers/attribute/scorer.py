"""The zero-shot scorer: each attribute of a sentence is checked on its own part of the body."""

import warnings
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import cv2
import numpy as np

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.language import Vocabulary
from mmcrmot.language.classes import class_name
from mmcrmot.language.english import COLOUR_NAMES
from mmcrmot.language.query import Conjunction, PromptSet, Query, QueryCompiler
from mmcrmot.language.query.conjunctions import compile_description
from mmcrmot.models.embedders.colour import colour_gradients
from mmcrmot.models.encoders.part_encoder import PARTS, PartEncoder
from mmcrmot.models.scorers.attribute.calibration import (
    SIGLIP2_BASE,
    Calibration,
    Margin,
    Margins,
    QueryMargins,
    probabilities,
)
from mmcrmot.models.scorers.attribute.colour_names import colour_shares, confusion
from mmcrmot.models.scorers.attribute.monochrome import is_monochrome
from mmcrmot.models.scorers.attribute.topics import TopicProbe
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.ops.grouping import group_sums
from mmcrmot.ops.lighting import exposure_gain, neutral_gains, scaled
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Understanding
from mmcrmot.structures.table import joined_columns
from mmcrmot.workers import DeviceThreadProxy

_POINTS = 100
_GRAY_SPREAD = 3  # levels between the channels of a pixel that has no colour
_REMEMBERED_PHRASES = 1024
_SHADES_OF_GRAY = {"black", "white", "gray", "light gray", "dark gray"}
# How much an identity's best view counts, against the mean of its views.
_BEST_VIEW = {"headwear": 0.7, "item": 0.7, "small colour": 0.7, "pattern": 0.7}
_USUAL_BEST_VIEW = 0.3
_NEIGHBOUR_POINTS = 2.5  # by which a colour must lead to rule out one that is easily taken for it
_STRAY_PIXELS = 0.02  # the share of a part that any colour may have by accident


def _reference_prompts() -> tuple[str, ...]:
    """Ordinary descriptions. An identity's similarities to them normalise its sentence score."""
    colours = ("black", "white", "gray", "red", "green", "blue", "yellow", "brown")
    bottoms = ("black trousers", "blue jeans", "gray trousers", "beige shorts", "a black skirt")
    tops = enumerate(product(("man", "woman"), colours, ("jacket", "shirt")))
    return tuple(f"a {who} in a {c} {top} and {bottoms[n % 5]}" for n, (who, c, top) in tops)


@dataclass(frozen=True, eq=False)
class EncodedQueries:
    """The sentences' queries, and a unit vector for every prompt that they need."""

    queries: list[Query]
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
        # Stored indexes have this suffix, so it never changes. Their keys cover the code.
        return f"{self.encoder.fingerprint()}-2"

    def check_texts(self, texts: Sequence[str]) -> None:
        sentence_prompts = [
            compile_description(text, self.vocabulary).sentence_prompt for text in texts
        ]
        self.encoder.check_texts([*texts, *filter(None, sentence_prompts)])
        if texts:
            # Free once cached. A first run converts its largest network here, before others load.
            self.encoder.encode_fixed_texts(_reference_prompts())

    def for_worker(self) -> AttributeScorer:
        """Crops are cut, and their colours counted, in the worker."""
        scorer = copy(self)
        vars(scorer)["encoder"] = DeviceThreadProxy(self.encoder)
        return scorer

    def crop(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        crop = super().crop(image, box)
        if is_monochrome(image, crop):  # Without its tint and noise, `encode` knows it as gray.
            gray = cv2.cvtColor(scaled(crop, exposure_gain(image)), cv2.COLOR_RGB2GRAY)
            return cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB)
        return scaled(crop, neutral_gains(image))

    def encode(self, crops: Sequence[np.ndarray], detections: Detections) -> Evidence:
        features = self.encoder.encode_pairs(crops)
        return {
            **{name: vectors.astype(np.float16) for name, vectors in features.items()},
            "colours": np.array([colour_shares(crop) for crop in crops], np.float16),
            "gradients": np.array([colour_gradients(crop) for crop in crops], np.float16),
            "gray": np.array(
                [np.ptp(cv2.split(crop), axis=0).max() <= _GRAY_SPREAD for crop in crops]
            ),
        }

    def understand(self, text: str) -> Understanding:
        return self._compile(text).understanding

    def _compile(self, text: str) -> Query:
        tracked = self.tracked_class and class_name(self.tracked_class, self.vocabulary)
        return QueryCompiler(self.vocabulary, self._probe.topic, tracked).compile(text)

    def _encode_phrase(self, phrase: str) -> np.ndarray:
        # One at a time, so that rounding never makes an answer depend on the other sentences.
        return self.encoder.encode_texts([phrase])[0]

    def encode_texts(self, texts: Sequence[str]) -> EncodedQueries:
        self.check_texts(texts)
        queries = [self._compile(text) for text in texts]
        prompt_sets = [prompt_set for query in queries for prompt_set in query.prompt_sets]
        conjunctions = [each for query in queries for each in query.wanted + query.excepted]
        sentence_prompts = [each.sentence_prompt for each in conjunctions if each.sentence_prompt]
        built_in = [prompt_set.family for prompt_set in prompt_sets if prompt_set.built_in]
        built_in += [_reference_prompts()] * bool(sentence_prompts)
        vectors: dict[str, np.ndarray] = {}
        for family in dict.fromkeys(built_in):
            vectors.update(zip(family, self.encoder.encode_fixed_texts(family), strict=True))
        typed = [phrase for each in prompt_sets if not each.built_in for phrase in each.family]
        for phrase in sentence_prompts + typed:
            if phrase not in vectors:
                vectors[phrase] = self._vector(phrase)
        return EncodedQueries(queries, vectors)

    def score(self, evidence: Evidence, texts: EncodedQueries) -> np.ndarray:
        return self._probabilities(_summed(evidence, texts.vectors), evidence["ids"], texts)

    def score_parts(
        self, parts: Iterable[Evidence], texts: EncodedQueries
    ) -> tuple[np.ndarray, np.ndarray]:
        """Only each part's sums are kept, which are far smaller than its features."""
        sums, crops = [], []
        for evidence in parts:
            sums.append(_summed(evidence, texts.vectors))
            crops.append({name: evidence[name] for name in ("uids", "ids")})
        if not (scored := joined_columns(crops)):
            return super().score_parts([], texts)
        return scored["uids"], self._probabilities(joined_columns(sums), scored["ids"], texts)

    def _probabilities(self, sums: Evidence, ids: np.ndarray, texts: EncodedQueries) -> np.ndarray:
        if any(prompt_set.colours for query in texts.queries for prompt_set in query.prompt_sets):
            _warn_of_gray(sums)
        fits = [probabilities(margins, self.calibration) for margins in self._measure(sums, texts)]
        return np.column_stack(fits)[np.unique(ids, return_inverse=True)[1]]

    def measure(self, evidence: Evidence, texts: EncodedQueries) -> list[QueryMargins]:
        """Each sentence's margins, for the identities in ascending order."""
        return self._measure(_summed(evidence, texts.vectors), texts)

    def _measure(self, sums: Evidence, texts: EncodedQueries) -> list[QueryMargins]:
        people = in_colour = _People(sums, texts.vectors)
        # Whoever has crops in colour is judged on those alone wherever colour may matter.
        kept = ~sums["gray"] | np.isin(sums["ids"], _only_in_gray(sums))
        if not kept.all():
            in_colour = _People({name: rows[kept] for name, rows in sums.items()}, texts.vectors)

        def margin(prompt_set: PromptSet) -> Margin:
            return (in_colour if "colour" in prompt_set.kind else people).margin(prompt_set)

        def margins(conjunction: Conjunction) -> Margins:
            clauses = [
                (clause.negated, [[*map(margin, option)] for option in clause.options])
                for clause in conjunction.clauses
            ]
            normalised = relative = None
            if prompt := conjunction.sentence_prompt:
                own = in_colour.pooled(in_colour.points("whole", [prompt]))[:, 0]
                usual = in_colour.pooled(in_colour.points("whole", _reference_prompts()))
                normalised = (own - usual.mean(1)) / (usual.std(1) + 1e-6)
                relative = own - own.max()
            return Margins(len(people), clauses, normalised, relative, conjunction.understood)

        return [
            QueryMargins(len(people), [*map(margins, s.wanted)], [*map(margins, s.excepted)])
            for s in texts.queries
        ]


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

    def margin(self, prompt_set: PromptSet) -> Margin:
        positives, negatives = (
            self.points(prompt_set.part, p) for p in (prompt_set.positives, prompt_set.negatives)
        )
        hint = self._brevity if prompt_set.kind in ("person", "seldom") else 0.0
        if prompt_set.colours:
            names = dict(zip(prompt_set.family, prompt_set.colours, strict=True))
            own, others = (
                [names[p] for p in side] for side in (prompt_set.positives, prompt_set.negatives)
            )
            nearness = np.array([[confusion(a, b) for b in others] for a in own]).max(0)
            negatives = negatives - _NEIGHBOUR_POINTS * nearness
            hint = self._pixel_odds(prompt_set.part, own, others)
        overall = self.pooled(positives).max(1) - self.pooled(negatives).max(1)
        best = np.maximum.reduceat(positives.max(1) - negatives.max(1), self._starts)
        weight = _BEST_VIEW.get(prompt_set.kind, _USUAL_BEST_VIEW)
        points = weight * best + (1 - weight) * overall
        # A red coat looks gray at night. Only where all is gray are the shades told apart.
        if prompt_set.colours and not (self._gray.all() and _SHADES_OF_GRAY.intersection(own)):
            points = np.where(self._gray, -_POINTS, points)
        return Margin(prompt_set.kind, points, hint)

    def _pixel_odds(self, part: str, positives: list[str], negatives: list[str]) -> np.ndarray:
        shares = self.pooled(self._colours[:, list(PARTS).index(part)])
        own, others = (shares[:, np.isin(COLOUR_NAMES, names)] for names in (positives, negatives))
        return np.log((own.sum(1) + _STRAY_PIXELS) / (others.max(1) + _STRAY_PIXELS))
