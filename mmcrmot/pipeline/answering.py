"""Answering sentences from an index: score the crops, choose the rows, cut the ranking."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.index.store import Index
from mmcrmot.index.tables import Columns
from mmcrmot.language.classes import is_vehicle
from mmcrmot.ops.grouping import mean_per_id
from mmcrmot.pipeline.conditions import answer_requests
from mmcrmot.pipeline.ego_motion import stored_ego_motion
from mmcrmot.pipeline.features import encode_rows, picked_rows
from mmcrmot.structures import Answer, Cutoff, Scene, SceneResult, Tracks
from mmcrmot.structures.identity_map import IdentityMap
from mmcrmot.structures.straightening import straight_rows, straight_scene
from mmcrmot.tracking.base import Selector

if TYPE_CHECKING:
    from mmcrmot.models.trackers.two_stage import TwoStageTracker


def answer_sentences(
    model: TwoStageTracker, index: Index, texts: Sequence[str], cutoff: Cutoff
) -> SceneResult:
    selector = copy(model.selector)
    if cutoff.threshold is not None:
        if problem := _threshold_problem(model, cutoff.threshold):
            raise InputError(problem)
        selector.threshold = cutoff.threshold  # type: ignore[attr-defined]
    scene, (identities, _) = index.scene(), index.identities()
    everyone = index.tracks(identities)
    if not texts:
        return SceneResult(everyone, [], scene.turns)
    if index.key("scorer") != model.scorer.fingerprint():
        raise InputError(f"{index.folder} was made with other weights; run track again")

    requests = {text: model.reader.answerable(text)[0] for text in texts}
    looks = [*dict.fromkeys(t.appearance for request in requests.values() for t in request.terms())]
    fitting = _answer_appearance(model, index, scene, identities, everyone, selector, looks)
    ego_motion, of_vehicles = (
        stored_ego_motion(index, scene),
        is_vehicle(model.scorer.tracked_class),
    )
    answers = answer_requests(requests, fitting, scene, everyone, ego_motion, of_vehicles)
    return SceneResult(everyone, [cutoff.keep_top(answers[text]) for text in texts], scene.turns)


def _answer_appearance(
    model: TwoStageTracker,
    index: Index,
    scene: Scene,
    identities: IdentityMap,
    everyone: Tracks,
    selector: Selector,
    texts: list[str],
) -> dict[str, Answer]:
    parts: Iterable[Columns]
    if model.picker.keeps_evidence:
        crops = index.crops(identities)
        parts = index.features(crops)
        if len(everyone.tracklets()) and not len(crops):
            message = "the index has no crop features, so nobody can match; run track again"
            warnings.warn(message, InputWarning, stacklevel=2)
    elif problem := index.video_problem(scene):
        raise InputError(f"this config scores every box from the videos, but {problem}")
    else:
        uids = model.picker.pick(straight_scene(scene), straight_rows(scene, everyone.loaded()))
        crops = picked_rows(everyone, uids)
        parts = encode_rows(index, scene, model.scorer, crops)
    uids, scores = model.scorer.score_parts(parts, model.scorer.encode_texts(texts))
    scores = scores.reshape(len(uids), len(texts))

    rows = crops if selector.keeps_whole_identities else everyone.loaded()
    order = np.argsort(uids)
    # Rows without a scored source point at the NaN that is appended below.
    places = np.append(order, -1)[uids[order].searchsorted(rows.sources)]
    scored = np.where(np.isin(rows.sources, uids), places, -1)
    return {
        text: _select(selector, scene, everyone, rows, text, np.append(column, np.nan)[scored])
        for text, column in zip(texts, scores.T, strict=True)
    }


def _select(
    selector: Selector, scene: Scene, everyone: Tracks, rows: Tracks, text: str, scores: np.ndarray
) -> Answer:
    chosen = selector.select(straight_scene(scene), straight_rows(scene, rows), scores)
    ranked = dict(sorted(chosen.identities.items(), key=lambda item: -item[1]))
    tracks = everyone.of_ids(ranked) if selector.keeps_whole_identities else rows[chosen.rows]
    return Answer(text, tracks, ranked, chosen.near_misses, mean_per_id(rows.ids, scores))


def _threshold_problem(model: TwoStageTracker, threshold: float) -> str | None:
    if not hasattr(model.selector, "threshold"):
        return f"this folder's selector, {type(model.selector).__name__}, has no one threshold"
    low, high = model.scorer.score_range
    if not low <= threshold <= high:
        return f"scores run from {low:g} to {high:g}, so the threshold cannot be {threshold:g}"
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
            cutoffs[text] = replace(cutoff, threshold=None) if unfit else cutoff
        except InputError as error:
            answers[text] = Answer(text, Tracks.empty(), {}, refusal=str(error))
    for cutoff in set(cutoffs.values()):
        texts = [text for text in cutoffs if cutoffs[text] == cutoff]
        answers |= zip(texts, model.answer(index, texts, cutoff).answers, strict=True)
    return [answers[text] for text in earlier], cutoffs
