"""Parting a sentence into what the scorer judges and what the predicates do."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from mmcrmot.language.classes import class_name
from mmcrmot.language.conditions import Request, RequestReader, Term
from mmcrmot.language.conditions.examples import EXAMPLES
from mmcrmot.models.encoders.dual_encoder import DualEncoder
from mmcrmot.models.scorers.attribute.scorer import AttributeScorer
from mmcrmot.models.scorers.base import Scorer
from mmcrmot.ops.grouping import unit
from mmcrmot.structures import Understanding
from mmcrmot.tracking.predicates.registry import WORDINGS

_RIDGE = 0.3
_MARGIN = 0.05  # by which a predicate must beat "none of them"
_REMEMBERED = 4096


class MeaningProbe:
    """Which predicate unknown words mean: a ridge regression on the examples' cached vectors."""

    def __init__(self, encoder: DualEncoder) -> None:
        self._encoder = encoder
        self.meaning = lru_cache(_REMEMBERED)(self._meaning)

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The examples' mean vector, (D, meanings) weights, and each meaning's share of them."""
        groups = [examples.split(", ") for examples in EXAMPLES.values()]
        vectors = self._encoder.encode_fixed_texts([text for group in groups for text in group])
        wanted = np.repeat(np.eye(len(groups)), [len(group) for group in groups], axis=0)
        centred, shares = unit(vectors - vectors.mean(0)), wanted.mean(0)
        kernel = centred @ centred.T + _RIDGE * np.eye(len(centred))
        return vectors.mean(0), centred.T @ np.linalg.solve(kernel, wanted - shares), shares

    def _meaning(self, words: str) -> str | None:
        mean, weights, shares = self._fit
        fits = (unit(self._encoder.encode_texts([words]) - mean) @ weights)[0] + shares
        return list(EXAMPLES)[np.argmax(fits + [_MARGIN * (name is None) for name in EXAMPLES])]


class SentenceReader:
    """Any scorer but the zero-shot one may be trained on motion, so it gets the whole sentence."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._probe = MeaningProbe(scorer.encoder) if isinstance(scorer, AttributeScorer) else None

    def read(self, text: str) -> Request:
        if not (isinstance(scorer := self._scorer, AttributeScorer) and self._probe):
            return Request((Term(text),))
        tracked = (
            [class_name(scorer.tracked_class, scorer.vocabulary)] if scorer.tracked_class else []
        )
        guess = self._probe.meaning
        return RequestReader(scorer.vocabulary, tracked, WORDINGS, guess, self._checks).read(text)

    def _checks(self, words: str) -> bool:
        understanding = self._scorer.understand(words)
        return not (understanding.refusal or understanding.unchecked)

    def answerable(self, text: str) -> tuple[Request, Understanding]:
        """The request without the wanted terms that the scorer refuses, and how it is read."""
        request = self.read(text)
        readings = {t.appearance: self._scorer.understand(t.appearance) for t in request.terms()}
        if request.is_plain:
            return request, readings[request.wanted[0].appearance]

        def refusal(terms: Request) -> str | None:
            return next(filter(None, (readings[t.appearance].refusal for t in terms.terms())), None)

        wanted = tuple(term for term in request.wanted if not refusal(Request((term,))))
        # Who would be left after an exception that cannot be checked is unknown.
        if reason := refusal(Request((), request.excepted) if wanted else request):
            return request, Understanding.refused(text, reason)
        unchecked = (
            words
            for term in request.terms()
            for words in (*readings[term.appearance].unchecked, *term.unchecked)
        )
        kept = replace(request, wanted=wanted)
        read_as = kept.read_as(lambda words: readings[words].read_as)
        return kept, Understanding(read_as, tuple(dict.fromkeys(unchecked)))
