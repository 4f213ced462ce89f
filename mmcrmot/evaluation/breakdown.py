"""What each kind of error costs: the points gained by repairing that kind alone."""

from collections import Counter
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.evaluation.cross_view import cross_view_score
from mmcrmot.evaluation.matching import (
    MATCH_IOU,
    drop_ignored,
    find_overlaps,
    pair_ids,
)
from mmcrmot.evaluation.scenes import answered_queries
from mmcrmot.ops.assignment import best_matching
from mmcrmot.structures import Labels, SceneResult, Tracks

MISSED_BOXES, FALSE_BOXES = "missed boxes", "false boxes"
SPLIT, MERGED = "split identities", "merged identities"
WRONG_PEOPLE, MISSED_PEOPLE = "wrongly chosen people", "missed people"
KINDS = (MISSED_BOXES, FALSE_BOXES, SPLIT, MERGED, WRONG_PEOPLE, MISSED_PEOPLE)

#: Stands for the person of a box that is on nobody, and for the id of a box that nothing tracks.
_NONE = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Case:
    """The boxes of one kind of error that share a labelled person and a predicted id."""

    person: int | None
    track: int | None
    boxes: int


@dataclass(frozen=True)
class Losses:
    """The errors of everyone's tracks, or of one answer.

    Attributes:
        score: CVIDF1 as it is; None if there is nobody to find.
        points: by kind, what repairing it alone adds to that score.
        cases: by kind, the largest first.
    """

    score: float | None
    points: dict[str, float]
    cases: dict[str, list[Case]]


@dataclass(frozen=True)
class Breakdown:
    """`CVRIDF1` and its `points` by kind are means over the sentences that mean somebody."""

    protocol: str
    everyone: Losses
    sentences: dict[str, Losses]
    CVRIDF1: float | None
    points: dict[str, float]


@dataclass(frozen=True, eq=False)
class _Errors:
    """A repair drops the predicted rows of its kind, and adds the true rows of its kind.

    Attributes:
        predicted_kinds, true_kinds: the kind of each row, or "".
        people: the person that each predicted row is on.
        tracked_as: the id that follows each true row, in the answer or else in everyone's tracks.
        right_ids: the id that each true row should have.
    """

    predicted_kinds: np.ndarray
    true_kinds: np.ndarray
    people: np.ndarray
    tracked_as: np.ndarray
    right_ids: np.ndarray


def break_down(result: SceneResult, labels: Labels, protocol: str = "paper") -> Breakdown:
    """`result.answers` follows `labels.queries`. The rules are in docs/metrics.md."""
    if not len(labels.tracks):
        raise InputError("the ground truth has no boxes, so there is nothing to lose points on")
    tracked = drop_ignored(result.tracks, labels)
    analyst = _Analyst(labels, tracked, protocol)
    sentences = {
        query.text: analyst.losses(query.tracks, drop_ignored(answer.tracks, labels, query))
        for query, answer in answered_queries(result, labels)
    }
    scores = [item.score for item in sentences.values() if item.score is not None]
    points = [item.points for item in sentences.values() if item.score is not None]
    return Breakdown(
        protocol,
        analyst.losses(labels.tracks, tracked),
        sentences,
        fmean(scores) if scores else None,
        {kind: fmean(item[kind] for item in points) for kind in KINDS if points},
    )


class _Analyst:
    """Knows whom each id follows. An id's *owner* is the person that most of its boxes are on."""

    def __init__(self, labels: Labels, tracked: Tracks, protocol: str) -> None:
        self.labels, self.protocol = labels, protocol
        people, ids = _partners(labels.tracks, tracked)
        self.owners = _most_common(tracked.ids, people)
        self.tracked_as = dict(zip(_row_keys(labels.tracks), ids.tolist(), strict=True))
        self.last_id = int(tracked.ids.max(initial=0))

    def losses(self, truth: Tracks, predicted: Tracks) -> Losses:
        errors = self._classify(truth, predicted)
        cases = {kind: _cases(truth, predicted, errors, kind) for kind in KINDS}
        score = self._score(truth, predicted)
        if np.isnan(score):
            return Losses(None, {}, cases)
        points = dict.fromkeys(KINDS, 0.0)
        for kind in filter(cases.get, KINDS):
            points[kind] = self._score(truth, _repair(truth, predicted, errors, kind)) - score
        return Losses(score, points, cases)

    def _score(self, truth: Tracks, predicted: Tracks) -> float:
        return cross_view_score(truth, predicted, self.labels.num_views, self.protocol).cvidf1

    def _classify(self, truth: Tracks, predicted: Tracks) -> _Errors:
        keys = _row_keys(truth)
        people, ids = _partners(self.labels.tracks, predicted)
        returned_as = _look_up(dict(zip(self.tracked_as, ids.tolist(), strict=True)), keys)
        returned = returned_as != _NONE
        tracked_as = np.where(returned, returned_as, _look_up(self.tracked_as, keys))
        owners = _most_common(predicted.ids, people) | self.owners

        # A person's main id is the one of their own that returns most of their boxes.
        own = _look_up(owners, tracked_as.tolist()) == truth.ids
        main_ids = _most_common(truth.ids[own], returned_as[own])
        right_ids = _look_up(main_ids, truth.ids.tolist())
        chosen = right_ids != _NONE
        first_free = max(self.last_id, predicted.ids.max(initial=0)) + 1
        right_ids[~chosen] = first_free + np.unique(truth.ids[~chosen], return_inverse=True)[1]

        untracked = tracked_as == _NONE
        ever_tracked = np.isin(truth.ids, truth.ids[~untracked])
        true_kinds = _first_that_holds(
            (untracked & (chosen | ~ever_tracked), MISSED_BOXES),
            (untracked | (returned_as == right_ids), ""),
            (~returned & (~chosen | (tracked_as == right_ids)), MISSED_PEOPLE),
            (own, SPLIT),
            (~own, MERGED),
        )

        # A box on a meant person shares the fate of that person's true box.
        kind_of = dict(zip(keys, true_kinds.tolist(), strict=True))
        shared = [kind_of.get(key) for key in _row_keys(replace(predicted, ids=people))]
        meant = np.array([kind is not None for kind in shared], bool)
        owner = _look_up(owners, predicted.ids.tolist())
        strayed = (owner != people) & np.isin(owner, truth.ids)
        unmeant_kinds = _first_that_holds(
            (people == _NONE, FALSE_BOXES), (strayed, MERGED), (~strayed, WRONG_PEOPLE)
        )
        predicted_kinds = np.where(meant, np.array(shared, str), unmeant_kinds)
        return _Errors(predicted_kinds, true_kinds, people, tracked_as, right_ids)


def _partners(truth: Tracks, predicted: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """The person of each predicted row, and the predicted id of each true row, one to one."""
    overlaps = find_overlaps(truth, predicted, MATCH_IOU)
    pairs = pair_ids(truth, predicted, overlaps)
    # Where two people overlap, an id stays with the one that it usually follows.
    habit = (np.bincount(pairs.of_overlap) / pairs.predicted_lengths)[pairs.of_overlap]
    weights = 2 + habit + overlaps.iou / 10
    matches = overlaps[best_matching(overlaps.true_rows, overlaps.predicted_rows, weights)]
    people, ids = np.full(len(predicted), _NONE), np.full(len(truth), _NONE)
    people[matches.predicted_rows] = truth.ids[matches.true_rows]
    ids[matches.true_rows] = predicted.ids[matches.predicted_rows]
    return people, ids


def _repair(truth: Tracks, predicted: Tracks, errors: _Errors, kind: str) -> Tracks:
    added = replace(truth, ids=errors.right_ids)[errors.true_kinds == kind]
    kept = predicted[errors.predicted_kinds != kind]
    # An id occurs once in a frame. A box that is in the way stays an error, under an id of its own.
    taken = set(_row_keys(added))
    in_the_way = np.array([key in taken for key in _row_keys(kept)], bool)
    last_id = max(kept.ids.max(initial=0), added.ids.max(initial=0))
    ids = np.where(in_the_way, last_id + np.cumsum(in_the_way), kept.ids)
    return Tracks.concat([replace(kept, ids=ids), added])


def _cases(truth: Tracks, predicted: Tracks, errors: _Errors, kind: str) -> list[Case]:
    dropped, added = errors.predicted_kinds == kind, errors.true_kinds == kind
    # A box that changes its id is both dropped and added; a set counts it once.
    boxes = {
        (*key, person)
        for rows, people in (
            (predicted[dropped], errors.people[dropped]),
            (replace(truth, ids=errors.tracked_as)[added], truth.ids[added]),
        )
        for key, person in zip(_row_keys(rows), people.tolist(), strict=True)
    }
    counts = Counter(sorted((person, track) for _, _, track, person in boxes))
    return [
        Case(None if person == _NONE else person, None if track == _NONE else track, count)
        for (person, track), count in counts.most_common()
    ]


def _row_keys(tracks: Tracks) -> list[tuple[int, int, int]]:
    return list(
        zip(tracks.views.tolist(), tracks.frames.tolist(), tracks.ids.tolist(), strict=True)
    )


def _look_up(table: dict, keys: list) -> np.ndarray:
    return np.array([table.get(key, _NONE) for key in keys], np.int64)


def _most_common(keys: np.ndarray, values: np.ndarray) -> dict[int, int]:
    """Each key's most frequent value other than `_NONE`; the lowest wins a tie."""
    known = values != _NONE
    pairs = Counter(sorted(zip(keys[known].tolist(), values[known].tolist(), strict=True)))
    return dict(pair for pair, _ in reversed(pairs.most_common()))


def _first_that_holds(*rules: tuple[np.ndarray, str]) -> np.ndarray:
    return np.select([mask for mask, _ in rules], [kind for _, kind in rules], "")
