"""Sentences about several classes: each class answers its own words, and the answers are joined."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mmcrmot.index.classes import class_indexes
from mmcrmot.index.store import Index
from mmcrmot.index.stored_tracks import merged_tracks
from mmcrmot.language.class_sentences import sentences_by_class
from mmcrmot.language.judgements import screen
from mmcrmot.pipeline.answering import answer_sentences
from mmcrmot.structures import Answer, Cutoff, Scene, SceneResult, Understanding
from mmcrmot.structures.cutoff import NEAR_MISSES

if TYPE_CHECKING:
    from mmcrmot.models.trackers.two_stage import TwoStageTracker

#: A further class's name, or None for the config's target.
type ClassKey = str | None


class ClassReader:
    """Reads sentences for a model's target and for the further classes in `names`."""

    def __init__(self, model: TwoStageTracker, names: Collection[str]) -> None:
        self._model, self._names = model, names

    def parts(self, text: str) -> dict[ClassKey, str]:
        """The words for each class that can answer them."""
        parts = self._all_parts(text)
        if len(parts) == 1:
            return parts
        return {key: own for key, own in parts.items() if not self._read(key, own).refusal}

    def needed(self, texts: Iterable[str]) -> list[str]:
        """The further classes. A sentence that will be refused needs none."""
        visible = filter(None, (screen(text).visible for text in texts))
        parts = (part for text in visible for part in self._all_parts(text).items())
        return list(dict.fromkeys(k for k, own in parts if k and not self._read(k, own).refusal))

    def understand(self, text: str) -> Understanding:
        readings = [self._read(*part) for part in self._all_parts(text).items()]
        if len(readings) == 1:
            return readings[0]
        if not (names := sorted({each.read_as for each in readings if not each.refusal})):
            return Understanding.refused(text, str(readings[0].refusal))
        read_as = " or ".join(f"({name})" if ";" in name and names[1:] else name for name in names)
        unchecked = (words for reading in readings for words in reading.unchecked)
        return Understanding(read_as, tuple(dict.fromkeys(unchecked)))

    def _all_parts(self, text: str) -> dict[ClassKey, str]:
        if not ((target := self._model.target) and self._names):
            return {None: text}
        vocabulary = getattr(self._model.scorer, "vocabulary", None)
        parts = sentences_by_class(text, target, self._names, vocabulary)
        return {None if name == target else name: own for name, own in parts.items()}

    def _read(self, key: ClassKey, text: str) -> Understanding:
        return (self._model.of_class(key) if key else self._model).reader.answerable(text)[1]


def answer_classes(
    model: TwoStageTracker, index: Index, texts: Sequence[str], cutoff: Cutoff
) -> SceneResult:
    """Answers from the classes that the index holds."""
    if not (names := class_indexes(index)):
        return answer_sentences(model, index, texts, cutoff)
    parts = list(map(ClassReader(model, names).parts, texts))
    results, answers = {}, {}
    for own_model, own in model.with_indexes(index):
        key = own.class_name
        asked = list(dict.fromkeys(each[key] for each in parts if key in each))
        results[key] = answer_sentences(own_model, own, asked, replace(cutoff, top=None))
        answers[key] = dict(zip(asked, results[key].answers, strict=True))
    scene = index.scene()
    joined = [
        cutoff.keep_top(_joined(scene, text, [answers[key][own] for key, own in each.items()]))
        for text, each in zip(texts, parts, strict=True)
    ]
    classes = {name: results[name].tracks for name in names}
    return replace(results[None], answers=joined, classes=classes)


def _joined(scene: Scene, text: str, answers: list[Answer]) -> Answer:
    def ranked(scores: Iterable[dict[int, float]]) -> list[tuple[int, float]]:
        return sorted((item for each in scores for item in each.items()), key=lambda item: -item[1])

    return replace(
        answers[0],
        text=text,
        tracks=merged_tracks(scene, [answer.tracks for answer in answers]),
        identities=dict(ranked(answer.identities for answer in answers)),
        near_misses=dict(ranked(answer.near_misses for answer in answers)[:NEAR_MISSES]),
        scores={n: score for answer in answers for n, score in answer.scores.items()},
    )
