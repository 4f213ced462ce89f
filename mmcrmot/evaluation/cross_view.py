"""CVIDF1 and CVMA: identity and accuracy of one set of tracks over all views."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.evaluation.matching import (
    MATCH_IOU,
    IdPairs,
    Overlaps,
    find_overlaps,
    pair_ids,
)
from mmcrmot.ops.assignment import assign, best_matching, contested
from mmcrmot.structures import Scene, Tracks

PROTOCOLS = ("official", "paper")
_MISMATCH_WEIGHTS = {"official": 1, "paper": 2}
_TIE_BREAK = 1e-9


@dataclass(frozen=True)
class CrossViewScore:
    """Counts of boxes, and the scores that follow in percent; NaN without ground truth.

    Attributes:
        idtp, idfp, idfn: under the best single assignment of true ids to predicted ids.
        tp, fp, fn: under matching frame by frame.
        mme: matches whose predicted id differs from that of the person's previous match.
    """

    protocol: str
    idtp: int
    idfp: int
    idfn: int
    tp: int
    fp: int
    fn: int
    mme: int

    @property
    def num_true(self) -> int:
        return self.tp + self.fn

    @property
    def cvidf1(self) -> float:
        return self._percent(2 * self.idtp, 2 * self.idtp + self.idfp + self.idfn)

    @property
    def cvidp(self) -> float:
        return self._percent(self.idtp, max(self.idtp + self.idfp, 1))

    @property
    def cvidr(self) -> float:
        return self._percent(self.idtp, self.num_true)

    @property
    def cvma(self) -> float:
        """May be negative."""
        errors = self.fn + self.fp + _MISMATCH_WEIGHTS[self.protocol] * self.mme
        return self._percent(self.num_true - errors, self.num_true)

    def _percent(self, part: int, whole: int) -> float:
        return 100 * part / whole if self.num_true else math.nan


def check_protocol(protocol: str) -> None:
    if protocol not in PROTOCOLS:
        raise InputError(f"the protocol must be {' or '.join(PROTOCOLS)}, not {protocol!r}")


def cross_view_score(
    truth: Tracks, predicted: Tracks, num_views: int, protocol: str, scene: Scene | None = None
) -> CrossViewScore:
    """Score tracks whose ids are shared across views, and occur once per frame and view.

    Args:
        num_views: views of the ground truth, empty ones included. Later views are not scored.
        protocol: "official" is the benchmark's evaluator, "paper" its printed formulas.
        scene: makes frames of the same tick simultaneous, in place of those of the same number.
    """
    check_protocol(protocol)
    official = protocol == "official"
    truth, predicted = (
        _scored_rows(tracks, num_views, official, scene) for tracks in (truth, predicted)
    )
    true_slots, predicted_slots = (t.frames * num_views + t.views for t in (truth, predicted))
    num_identified = num_predicted = len(predicted)
    if official and len(truth):
        # Predictions after the last true box are dropped; each metric has its own "last".
        num_predicted = int(np.count_nonzero(predicted_slots <= true_slots.max()))
        last_view = truth.views.max()
        last_frame = truth.frames[truth.views == last_view].max()
        in_last = (predicted.views == last_view) & (predicted.frames <= last_frame)
        num_identified = int(np.count_nonzero((predicted.views < last_view) | in_last))

    overlaps = find_overlaps(truth, predicted, MATCH_IOU)
    pairs = pair_ids(truth, predicted, overlaps)
    shared = np.bincount(pairs.of_overlap)
    idtp = int(shared[best_matching(pairs.true_ids, pairs.predicted_ids, shared)].sum())

    matches = overlaps[_match_slots(overlaps, true_slots[overlaps.true_rows], pairs)]
    tp = len(matches.iou)
    mme = _count_mismatches(truth.ids, true_slots, predicted.ids, matches, official)
    return CrossViewScore(
        protocol,
        idtp=idtp,
        idfp=num_identified - idtp,
        idfn=len(truth) - idtp,
        tp=tp,
        fp=num_predicted - tp,
        fn=len(truth) - tp,
        mme=mme,
    )


def _scored_rows(tracks: Tracks, num_views: int, official: bool, scene: Scene | None) -> Tracks:
    kept = tracks.views < num_views
    if official:
        kept &= np.bincount(tracks.views)[tracks.views] > 1
        kept &= (tracks.frames > 0) | (tracks.views > 0)
    if not kept.all():
        tracks = tracks[np.flatnonzero(kept)]
    return tracks if scene is None else replace(tracks, frames=_ticks(tracks, scene))


def _ticks(tracks: Tracks, scene: Scene) -> np.ndarray:
    for view in np.unique(tracks.views).tolist():
        if view >= len(scene.views):
            raise InputError(f"there are boxes in view {view + 1}, which the scene lacks")
        source, frames = scene.views[view], tracks.frames[tracks.views == view]
        beyond = frames[(frames < source.first_frame) | (frames > source.last_frame)]
        if len(beyond):
            raise InputError(
                f"there are boxes in frame {beyond[0]} of {source.source}, "
                f"which has frames {source.first_frame} to {source.last_frame}"
            )
    return scene.ticks_of(tracks.views, tracks.frames)


def _match_slots(overlaps: Overlaps, slots: np.ndarray, pairs: IdPairs) -> np.ndarray:
    """Which overlaps are matched. Only the contested ones depend on the slot before."""
    matched = ~contested(overlaps.true_rows, overlaps.predicted_rows)
    if matched.all():
        return matched
    by_pair = np.lexsort((slots, pairs.of_overlap))
    follows = (np.diff(slots[by_pair]) == 1) & (np.diff(pairs.of_overlap[by_pair]) == 0)
    previous = np.full(len(slots), -1)
    previous[by_pair[1:][follows]] = by_pair[:-1][follows]

    # By slot, then true id, then predicted id: the order in which ties are broken.
    edges = by_pair[~matched[by_pair]]
    edges = edges[np.argsort(slots[edges], kind="stable")]
    ids = pairs.of_overlap[edges]
    people, guesses = pairs.true_ids[ids].tolist(), pairs.predicted_ids[ids].tolist()
    iou, before, edge = overlaps.iou[edges].tolist(), previous[edges].tolist(), edges.tolist()
    is_matched = [*matched.tolist(), False]  # the extra entry answers for "no previous overlap"
    cuts = np.flatnonzero(np.diff(slots[edges])) + 1
    for first, end in pairwise([0, *cuts.tolist(), len(edges)]):
        chosen = [at for at in range(first, end) if is_matched[before[at]]]
        busy_people, busy_guesses = {people[at] for at in chosen}, {guesses[at] for at in chosen}
        free = [
            at
            for at in range(first, end)
            if people[at] not in busy_people and guesses[at] not in busy_guesses
        ]
        if free:
            # One more pair outweighs any difference in overlap.
            weights = [len(free) + iou[at] - rank * _TIE_BREAK for rank, at in enumerate(free)]
            best = assign([people[at] for at in free], [guesses[at] for at in free], weights)
            chosen += [free[at] for at in best]
        for at in chosen:
            is_matched[edge[at]] = True
    return np.array(is_matched[:-1])


def _count_mismatches(
    true_ids: np.ndarray,
    true_slots: np.ndarray,
    predicted_ids: np.ndarray,
    matches: Overlaps,
    needs_previous_slot: bool,
) -> int:
    partners = np.full(len(true_ids), -1)
    partners[matches.true_rows] = matches.predicted_rows
    order = np.lexsort((true_slots, true_ids))
    places = np.flatnonzero(partners[order] >= 0)
    rows = order[places]
    changed = (np.diff(true_ids[rows]) == 0) & (np.diff(predicted_ids[partners[rows]]) != 0)
    if needs_previous_slot:
        changed &= true_slots[rows[1:]] - true_slots[order[places[1:] - 1]] == 1
    return int(np.count_nonzero(changed))
