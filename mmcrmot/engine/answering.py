"""Answering sentences from an index, each with its own cutoff."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

from mmcrmot.errors import InputError
from mmcrmot.io.index import Index
from mmcrmot.models.scorers.attribute_scorer import AttributeScorer
from mmcrmot.models.trackers.two_stage import TwoStageTracker
from mmcrmot.structures import Answer, Cutoff, SceneResult, Tracks


def answer(
    model: TwoStageTracker, index: Index, texts: Sequence[str], cutoff: Cutoff
) -> SceneResult:
    selector = model.selector
    if cutoff.threshold is not None:
        if problem := _threshold_problem(model, cutoff.threshold):
            raise InputError(problem)
        model.selector = copy(selector)
        model.selector.threshold = cutoff.threshold  # type: ignore[attr-defined]
    try:
        result = model.answer(index, texts)
    finally:
        model.selector = selector
    return replace(result, answers=list(map(cutoff.keep_top, result.answers)))


def _threshold_problem(model: TwoStageTracker, threshold: float) -> str | None:
    if not hasattr(model.selector, "threshold"):
        return f"this folder's selector, {type(model.selector).__name__}, has no one threshold"
    if isinstance(model.scorer, AttributeScorer) and not 0 <= threshold <= 1:
        return f"scores run from 0 to 1, so the threshold cannot be {threshold:g}"
    return None


def answer_again(
    model: TwoStageTracker, index: Index, earlier: Mapping[str, Cutoff]
) -> tuple[list[Answer], dict[str, Cutoff]]:
    """Answers to sentences that another model or run was asked, and the cutoffs that still apply.

    A sentence that this model cannot read is refused alone, so that it costs no other answer.
    """
    answers, cutoffs = {}, {}
    for text, cutoff in earlier.items():
        unfit = cutoff.threshold is not None and _threshold_problem(model, cutoff.threshold)
        try:
            model.scorer.check_texts([text])
            cutoffs[text] = Cutoff(top=cutoff.top) if unfit else cutoff
        except InputError as error:
            answers[text] = Answer(text, Tracks.empty(), {}, refusal=str(error))
    for cutoff in set(cutoffs.values()):
        texts = [text for text in cutoffs if cutoffs[text] == cutoff]
        answers |= zip(texts, answer(model, index, texts, cutoff).answers, strict=True)
    return [answers[text] for text in earlier], cutoffs
