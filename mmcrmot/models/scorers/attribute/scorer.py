"""The zero-shot scorer: each attribute of a sentence is checked on its own part of the body."""

import warnings
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from mmcrmot.errors import InputWarning
from mmcrmot.language import Vocabulary
from mmcrmot.language.classes import class_name
from mmcrmot.language.query import Query, QueryCompiler
from mmcrmot.language.query.conjunctions import compile_description
from mmcrmot.models.embedders.colour import colour_gradients
from mmcrmot.models.encoders.part_encoder import PartEncoder
from mmcrmot.models.scorers.attribute.calibration import Calibration
from mmcrmot.models.scorers.attribute.colour_names import colour_shares
from mmcrmot.models.scorers.attribute.decision import probabilities
from mmcrmot.models.scorers.attribute.measurements import REFERENCE_PROMPTS, Measurements, measure
from mmcrmot.models.scorers.attribute.monochrome import is_monochrome
from mmcrmot.models.scorers.attribute.similarities import LEG_PROMPTS, Similarities, summed
from mmcrmot.models.scorers.attribute.topics import TopicProbe
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.ops.lighting import exposure_gain, neutral_gains, scaled
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Understanding
from mmcrmot.structures.table import joined_columns
from mmcrmot.workers import DeviceThreadProxy

_GRAY_SPREAD = 3  # levels between the channels of a pixel that has no colour
_REMEMBERED_PHRASES = 1024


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
        self, encoder: dict, calibration: dict | None = None, vocabulary: dict | None = None
    ) -> None:
        super().__init__()
        self.encoder: PartEncoder = MODELS.build(encoder)
        self.calibration = Calibration.of(calibration)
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
            self.encoder.encode_fixed_texts(REFERENCE_PROMPTS)

    def for_worker(self) -> AttributeScorer:
        """Crops are cut, and their colours counted, in the worker."""
        scorer = copy(self)
        scorer.__dict__["encoder"] = DeviceThreadProxy(self.encoder)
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
        built_in += [LEG_PROMPTS, *[REFERENCE_PROMPTS] * bool(sentence_prompts)]
        vectors: dict[str, np.ndarray] = {}
        for family in dict.fromkeys(built_in):
            vectors.update(zip(family, self.encoder.encode_fixed_texts(family), strict=True))
        typed = [phrase for each in prompt_sets if not each.built_in for phrase in each.family]
        for phrase in sentence_prompts + typed:
            if phrase not in vectors:
                vectors[phrase] = self._vector(phrase)
        return EncodedQueries(queries, vectors)

    def score(self, evidence: Evidence, texts: EncodedQueries) -> np.ndarray:
        return self._probabilities(summed(evidence, texts.vectors), evidence["ids"], texts)

    def score_parts(
        self, parts: Iterable[Evidence], texts: EncodedQueries
    ) -> tuple[np.ndarray, np.ndarray]:
        """Only each part's sums are kept, which are far smaller than its features."""
        sums, crops = [], []
        for evidence in parts:
            sums.append(summed(evidence, texts.vectors))
            crops.append({name: evidence[name] for name in ("uids", "ids")})
        if not (scored := joined_columns(crops)):
            return super().score_parts([], texts)
        return scored["uids"], self._probabilities(joined_columns(sums), scored["ids"], texts)

    def _probabilities(self, sums: Evidence, ids: np.ndarray, texts: EncodedQueries) -> np.ndarray:
        people = Similarities(sums, list(texts.vectors))
        if any(prompt_set.colours for query in texts.queries for prompt_set in query.prompt_sets):
            _warn_of_gray(people.only_in_gray)
        fits = probabilities(measure(people, texts.queries), self.calibration).numpy()
        return fits.T[np.unique(ids, return_inverse=True)[1]]

    def measure(self, evidence: Evidence, texts: EncodedQueries) -> Measurements:
        """All that the decision needs, for the identities in ascending order."""
        people = Similarities(summed(evidence, texts.vectors), list(texts.vectors))
        return measure(people, texts.queries)


def _warn_of_gray(only_in_gray: np.ndarray) -> None:
    if only_in_gray.all():
        message = "the footage has no colour, so only black, gray and white can be told apart"
    elif count := only_in_gray.sum():
        message = f"{count} of those tracked appear only in frames with no colour, and match none"
    else:
        return
    warnings.warn(message, InputWarning, stacklevel=3)
