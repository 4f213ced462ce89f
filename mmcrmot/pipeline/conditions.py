"""Answers that hold for a while: the scorer's identities, cut to the rows that meet conditions."""

from collections.abc import Callable, Iterator, Mapping

from mmcrmot.errors import InputError
from mmcrmot.index.stored_tracks import StoredTracks
from mmcrmot.io.digests import value_digest
from mmcrmot.language.conditions import Request
from mmcrmot.structures import Answer, Scene, Tracklets, Tracks
from mmcrmot.structures.cutoff import NEAR_MISSES
from mmcrmot.structures.row_set import RowSet
from mmcrmot.tracking.predicates.choosing import RowChooser
from mmcrmot.tracking.predicates.ego_motion import EgoMotion
from mmcrmot.tracking.predicates.place import views_named


def answer_requests(
    requests: Mapping[str, Request],
    looks: Mapping[str, Answer],
    scene: Scene,
    everyone: Tracks,
    ego_motion: Callable[[int], EgoMotion],
    of_vehicles: bool,
) -> dict[str, Answer]:
    """An answer to each sentence. `looks` answers the `appearance` of each of their terms."""
    answers = {
        text: looks[request.wanted[0].appearance]
        for text, request in requests.items()
        if request.is_plain
    }
    for text, request in requests.items():
        if problem := _view_problem(request, scene):
            answers[text] = Answer(text, Tracks.empty(), {}, refusal=problem)
    if rest := {text: request for text, request in requests.items() if text not in answers}:
        fitting = {words: RowSet.of(answer.tracks.tracklets()) for words, answer in looks.items()}
        chooser = RowChooser(scene, everyone, ego_motion, fitting, of_vehicles)
        chooser.prepare(rest.values())
        answers |= {text: _answer(text, rest[text], chooser, looks, everyone) for text in rest}
    return answers


def _view_problem(request: Request, scene: Scene) -> str | None:
    try:
        for term in request.terms():
            for condition in term.conditions:
                if condition.name == "in view":
                    views_named(scene, str(condition.value))
    except InputError as error:
        return str(error)
    return None


def _answer(
    text: str, request: Request, chooser: RowChooser, looks: Mapping[str, Answer], everyone: Tracks
) -> Answer:
    """An id scores as its appearance does, or 0 if it never meets the conditions."""
    scores: dict[int, float] = {}
    for term in request.wanted:
        eligible = set(chooser.eligible(request, term).tracklets().ids.tolist())
        for identity, score in looks[term.appearance].scores.items():
            scores[identity] = max(scores.get(identity, 0), score * (identity in eligible))
    rows = chooser.rows(request)
    returned = set(rows.tracklets().ids.tolist())
    ranking = sorted(scores.items(), key=lambda item: -item[1])
    chosen = {identity: score for identity, score in ranking if identity in returned}
    missed = [
        (identity, score) for identity, score in ranking if score and identity not in returned
    ]
    return Answer(text, _within(everyone, rows), chosen, dict(missed[:NEAR_MISSES]), scores)


def _within(everyone: Tracks, rows: RowSet) -> Tracks:
    """They stay on disk, as everyone's rows do."""

    def read(wanted: Tracklets) -> Iterator[Tracks]:
        return (part[rows.holds(part)] for part in everyone.of_ids({*wanted.ids.tolist()}).parts())

    digest = value_digest(everyone.digest(), rows.bounds.tolist())
    return StoredTracks.of(read, rows.tracklets(), digest)
