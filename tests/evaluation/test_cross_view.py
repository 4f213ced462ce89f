import math
from collections import Counter
from dataclasses import astuple, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scoring import random_tracks, walker

from mmcrmot.errors import InputError
from mmcrmot.evaluation import PROTOCOLS, cross_view_score
from mmcrmot.structures import Scene, Tracks, View
from mmcrmot.structures.boxes import elementwise_iou


def counts(*args):
    return astuple(cross_view_score(*args))[1:]


def slot_by_slot(truth, predicted, num_views, protocol):
    """The definition, as plain loops over both axes."""
    official = protocol == "official"
    if official:
        truth, predicted = (
            t[np.array([(t.views == view).sum() > 1 for view in t.views], bool)]
            for t in (truth, predicted)
        )

    def laid_out(slot_of):
        true, guessed = (
            {(slot_of(*row[:2]), row[2]): row[3] for row in zip(*astuple(t), strict=True)}
            for t in (truth, predicted)
        )
        if official:
            true = {key: box for key, box in true.items() if key[0] >= 1}
            end = max((slot for slot, _ in true), default=math.inf)
            guessed = {key: box for key, box in guessed.items() if 1 <= key[0] <= end}
        iou = {
            (s, g, p): elementwise_iou(true[s, g], guessed[t, p])
            for s, g in true
            for t, p in guessed
            if s == t
        }
        return true, guessed, {key: value for key, value in iou.items() if value >= 0.5}

    def heaviest(weights):
        people, guesses = (sorted({pair[side] for pair in weights}) for side in (0, 1))
        matrix = [[weights.get((g, p), 0) for p in guesses] for g in people]
        cells = zip(*linear_sum_assignment(matrix, True), strict=True) if weights else []
        return {(people[row], guesses[column]) for row, column in cells if matrix[row][column]}

    true, guessed, allowed = laid_out(lambda view, frame: view * 1000 + frame)
    shared = Counter(key[1:] for key in allowed)
    idtp = sum(shared[pair] for pair in heaviest(shared))
    identity = idtp, len(guessed) - idtp, len(true) - idtp

    true, guessed, allowed = laid_out(lambda view, frame: frame * num_views + view)
    tp, mme, last, pairs = 0, 0, {}, set()
    for slot in range(max((slot for slot, _ in true), default=0) + 1):
        pairs = {pair for pair in pairs if (slot, *pair) in allowed}
        pairs |= heaviest(
            {
                (g, p): 100 + iou
                for (s, g, p), iou in allowed.items()
                if s == slot and all(g != kept[0] and p != kept[1] for kept in pairs)
            }
        )
        tp += len(pairs)
        for g, p in pairs:
            mme += last.get(g, p) != p and (not official or (slot - 1, g) in true)
            last[g] = p
    return *identity, tp, len(guessed) - tp, len(true) - tp, mme


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_counts_equal_the_definition_on_random_crowds(protocol):
    rng, mismatches = np.random.default_rng(0), 0
    for _ in range(150):
        num_views, first_frame = rng.integers(1, 4), rng.integers(2)
        truth, predicted = (random_tracks(rng, num_views, first_frame) for _ in range(2))
        expected = slot_by_slot(truth, predicted, num_views, protocol)
        assert counts(truth, predicted, num_views, protocol) == expected
        mismatches += expected[-1]
    assert mismatches > 100


def test_the_protocols_differ_on_a_small_example():
    truth = Tracks.concat([walker(1, [1, 2, 3]), walker(1, [1, 3], 1)])
    predicted = Tracks.concat(
        [walker(7, [1, 2]), walker(9, [3, 4]), walker(8, [1], 1), walker(9, [3, 4], 1)]
    )
    official, paper = (cross_view_score(truth, predicted, 2, name) for name in PROTOCOLS)
    assert astuple(official) == ("official", 2, 4, 3, 5, 0, 0, 2)
    assert astuple(paper) == ("paper", 2, 5, 3, 5, 2, 0, 3)
    assert (official.cvidf1, official.cvma) == pytest.approx((400 / 11, 60))
    assert (paper.cvidf1, paper.cvma) == pytest.approx((100 / 3, -60))
    assert (paper.cvidp, paper.cvidr) == pytest.approx((200 / 7, 40))


def test_half_overlap_matches_and_ties_go_to_the_lower_id_in_any_row_order():
    truth = Tracks.build(0, [1, 2], 1, [[0, 0, 10, 10]] * 2)
    predicted = Tracks.build(0, [1, 1, 2], [5, 4, 5], [[0, 0, 10, 20]] * 3)
    for rows in predicted, predicted[::-1]:
        assert counts(truth, rows, 1, "paper") == (2, 1, 0, 2, 1, 0, 1)


def test_nothing_predicted_scores_zero_and_nothing_true_has_no_score():
    some, none = walker(1, [1, 2]), Tracks.empty()
    missed = cross_view_score(some, none, 1, "official")
    assert (missed.cvidf1, missed.cvidp, missed.cvma) == (0, 0, 0)
    assert math.isnan(cross_view_score(none, some, 1, "paper").cvidf1)
    with pytest.raises(InputError, match="official or paper"):
        cross_view_score(some, some, 1, "best")


def test_a_crowd_with_an_id_for_every_box_and_huge_frame_numbers():
    frames, people = np.divmod(np.arange(40_000), 100)
    boxes = people[:, None] * [10, 0, 10, 0] + [0, 0, 12, 30]
    truth = Tracks.build(0, frames * 10**9 + 1, people, boxes)
    predicted = replace(truth, ids=np.arange(40_000))
    assert counts(truth, predicted, 1, "paper") == (100, 39_900, 39_900, 40_000, 0, 0, 39_900)


def test_views_of_different_rates_meet_at_the_same_tick():
    scene = Scene(tuple(View(Path("v"), 640, 480, Fraction(r), np.arange(r) / r) for r in (20, 10)))
    truth = Tracks.concat([walker(1, range(1, 21)), walker(1, range(1, 11), 1)])
    # The id changes once, half a second in: at frame 11 of one view and frame 6 of the other.
    predicted = replace(truth, ids=1 + (truth.frames > np.where(truth.views, 5, 10)))
    assert cross_view_score(truth, predicted, 2, "paper", scene).mme == 1
    assert cross_view_score(truth, predicted, 2, "paper").mme > 1
    with pytest.raises(InputError, match=r"frame 11 of v, which has frames 1 to 10"):
        cross_view_score(truth, walker(1, [11], 1), 2, "paper", scene)
