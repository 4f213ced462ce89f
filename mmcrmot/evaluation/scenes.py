"""Cross-view scores of whole scenes, and their means: CVRIDF1 and CVRMA."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.evaluation.cross_view import CrossViewScore, cross_view_score
from mmcrmot.evaluation.matching import drop_ignored
from mmcrmot.structures import Answer, LabelledQuery, Labels, Scene, SceneResult, Tracks


@dataclass(frozen=True)
class SentenceScore:
    text: str
    score: CrossViewScore


@dataclass(frozen=True)
class SceneScore:
    """A scene's scores under one protocol.

    Attributes:
        everyone: the tracks of all people, whatever the sentences; None if they are not labelled.
        descriptions: the sentences that mean somebody.
        nobody: the sentences that mean nobody, each with whether it returned nobody.
    """

    name: str
    protocol: str
    everyone: CrossViewScore | None
    descriptions: list[SentenceScore]
    nobody: list[tuple[str, bool]]

    @property
    def cvridf1(self) -> float:
        return _mean([item.score.cvidf1 for item in self.descriptions])

    @property
    def cvrma(self) -> float:
        return _mean([max(item.score.cvma, 0) for item in self.descriptions])


def score_scene(
    result: SceneResult,
    labels: Labels,
    protocol: str = "paper",
    scene: Scene | None = None,
    name: str = "scene",
) -> SceneScore:
    """Score everyone's tracks and each answer; `result.answers` follows `labels.queries`.

    Pass the `scene` if its views differ in frame rate or start, so that they are aligned by time.
    """

    def score(truth: Tracks, counted: Tracks) -> CrossViewScore:
        return cross_view_score(truth, counted, labels.num_views, protocol, scene)

    descriptions, nobody = [], []
    for query, answer in answered_queries(result, labels):
        counted = drop_ignored(answer.tracks, labels, query)
        if not len(query.tracks):
            nobody.append((query.text, not len(counted)))
        elif (counts := score(query.tracks, counted)).num_true:
            descriptions.append(SentenceScore(query.text, counts))
        else:
            warnings.warn(
                f"{name}: {query.text!r} is left out of the means, because the {protocol} "
                "protocol discards its few true boxes; the paper protocol scores them",
                InputWarning,
                stacklevel=2,
            )
    everyone = score(labels.tracks, drop_ignored(result.tracks, labels))
    return SceneScore(name, protocol, everyone if everyone.num_true else None, descriptions, nobody)


def answered_queries(result: SceneResult, labels: Labels) -> Iterator[tuple[LabelledQuery, Answer]]:
    if len(result.answers) != len(labels.queries):
        raise InputError(
            f"there are {len(result.answers)} answers to {len(labels.queries)} labelled sentences"
        )
    return zip(labels.queries, result.answers, strict=True)


def merge_scenes(scores: Sequence[SceneScore]) -> list[SceneScore]:
    """One score per scene name, for scenes whose sentences were scored in several groups."""
    if len({score.protocol for score in scores}) > 1:
        raise InputError("scores of different protocols cannot be combined")
    groups: dict[str, list[SceneScore]] = {}
    for score in scores:
        groups.setdefault(score.name, []).append(score)
    return [_join(group, group[0].everyone) for group in groups.values()]


def summarise(scores: Sequence[SceneScore]) -> dict[str, float]:
    """The figures of one or more scenes, in percent. A figure with nothing to measure is absent.

    Returns:
        CVRIDF1, CVRMA: means over all descriptions.
        scene_mean_CVRIDF1, scene_mean_CVRMA: means over scenes, if there are several.
        CVIDF1, CVMA: of everyone, as means over scenes.
        descriptions, nobody_sentences, nobody_correct: counts of sentences.
    """
    scenes = merge_scenes(scores)
    if not scenes:
        return {}
    whole = _join(scenes, None)
    everyone = [scene.everyone for scene in scenes if scene.everyone]
    figures = {
        "CVRIDF1": whole.cvridf1,
        "CVRMA": whole.cvrma,
        "CVIDF1": _mean([score.cvidf1 for score in everyone]),
        "CVMA": _mean([score.cvma for score in everyone]),
        "descriptions": len(whole.descriptions),
        "nobody_sentences": len(whole.nobody),
        "nobody_correct": sum(correct for _, correct in whole.nobody),
    }
    if len(scenes) > 1:
        described = [scene for scene in scenes if scene.descriptions]
        figures["scene_mean_CVRIDF1"] = _mean([scene.cvridf1 for scene in described])
        figures["scene_mean_CVRMA"] = _mean([scene.cvrma for scene in described])
    return {key: value for key, value in figures.items() if not math.isnan(value)}


def _join(scores: list[SceneScore], everyone: CrossViewScore | None) -> SceneScore:
    descriptions = [item for score in scores for item in score.descriptions]
    nobody = [item for score in scores for item in score.nobody]
    return SceneScore(scores[0].name, scores[0].protocol, everyone, descriptions, nobody)


def _mean(values: list[float]) -> float:
    return fmean(values) if values else math.nan
