"""Cases from labelled scenes, and the indexes that tools/test.py made of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fitting.cases import Case, measured
from mmcrmot.errors import InputError
from mmcrmot.evaluation import score_scene
from mmcrmot.evaluation.cross_view import cross_view_score
from mmcrmot.evaluation.matching import drop_ignored
from mmcrmot.index.store import Index
from mmcrmot.models.scorers.attribute.scorer import AttributeScorer
from mmcrmot.structures import Answer, Labels, SceneResult, Tracks

_WEIGHT = 3.0  # of a scene's sentence, against one that somebody wrote about a crop


@dataclass(frozen=True, eq=False)
class SceneCase:
    case: Case
    labels: Labels
    tracks: Tracks
    ids: np.ndarray


def with_sentences(labels: Labels, file: Path) -> Labels:
    """The labels with the sentences of another `queries.json`, or with lines that mean nobody."""
    if file.suffix == ".json":
        entries = [(entry["text"], entry["ids"]) for entry in json.loads(file.read_bytes())]
    else:
        entries = [(line, []) for line in file.read_text("utf-8").splitlines()]
    like = labels.queries[0]
    queries = [replace(like, text=text, tracks=labels.tracks.of_ids(ids)) for text, ids in entries]
    return replace(labels, queries=queries)


def scene_case(
    labels: Labels, index: Index, scorer: AttributeScorer, fold: int, copies: int
) -> SceneCase:
    tracks, evidence = index.tracks().loaded(), index.evidence()
    if not len(tracks):
        raise InputError(f"nobody was tracked in {index.folder}; leave that scene out")
    ids = np.unique(evidence["ids"])
    own = [tracks.of_ids([identity]) for identity in ids]

    def share_in(truth: Tracks) -> np.ndarray:
        if not len(truth):
            return np.zeros(len(own))
        found = (cross_view_score(truth, rows, labels.num_views, "paper").tp for rows in own)
        return np.fromiter(found, float) / [len(rows) for rows in own]

    # Loose boxes on the right person are no reason to score that person lower.
    labelled = np.maximum(share_in(labels.tracks), 0.5)
    meant = np.minimum([share_in(query.tracks) / labelled for query in labels.queries], 1)
    # A mistake weighs what it costs its sentence: little for a fragment, nothing for ignored boxes.
    counted = np.array([len(drop_ignored(rows, labels)) for rows in own])
    weights = np.minimum([counted / max(len(query.tracks), 1) for query in labels.queries], 1)
    measurements = measured(scorer, evidence, [query.text for query in labels.queries])
    case = Case(*measurements, meant, _WEIGHT / copies * weights, np.full(len(ids), fold))
    return SceneCase(case, labels, tracks, ids)


def scene_figures(scenes: Sequence[SceneCase], fits: Sequence[np.ndarray]) -> str:
    scores = []
    for scene, own in zip(scenes, fits, strict=True):
        answers = [Answer("", scene.tracks.of_ids(scene.ids[row >= 0.5]), {}) for row in own]
        scores.append(score_scene(SceneResult(scene.tracks, answers), scene.labels))
    empty = [was_empty for scene in scores for _, was_empty in scene.nobody]
    figures = f"nobody {sum(empty)} of {len(empty)}"
    if described := [scene.descriptions for scene in scores if scene.descriptions]:
        idf1 = [np.mean([item.score.cvidf1 for item in items]) for items in described]
        accuracy = [np.mean([max(item.score.cvma, 0) for item in items]) for items in described]
        means = f"CVRIDF1 {np.mean(idf1):.1f} {np.round(idf1, 1)}  CVRMA {np.mean(accuracy):.1f}"
        return f"{means}  {figures}"
    return figures
