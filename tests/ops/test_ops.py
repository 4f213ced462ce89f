from itertools import permutations

import numpy as np
import pytest
import torch
import torchvision

from mmcrmot.ops.assignment import (
    best_matching,
    margins,
    mutual_best,
    mutual_best_cells,
    mutual_best_partners,
)
from mmcrmot.ops.clustering import Links, correlation_clustering
from mmcrmot.ops.crop_quality import crop_quality, truncated_sides, visibility
from mmcrmot.ops.grouping import mean_per_id, overlapping_pairs
from mmcrmot.ops.interpolation import interpolate
from mmcrmot.ops.nms import nms


def columns(*rows):
    return [np.array(column) for column in zip(*rows, strict=True)]


def test_a_suppressed_box_suppresses_no_other():
    boxes = np.array([[left, 0, left + 10, 10] for left in (4, 0, 2)], float)
    assert nms(boxes, np.array([0.7, 0.9, 0.8]), 0.5).tolist() == [1, 0]
    assert nms(boxes[:0], np.empty(0), 0.5).tolist() == []


def test_nms_agrees_with_torchvision():
    random = np.random.default_rng(0)
    corners, scores = random.uniform(0, 30, (80, 2)), random.random(80)
    boxes = np.hstack([corners, corners + random.uniform(10, 20, (80, 2))])
    expected = torchvision.ops.nms(torch.tensor(boxes), torch.tensor(scores), 0.4)
    assert nms(boxes, scores, 0.4).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_the_assignment_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    weights = random.random((5, 5)) * (random.random((5, 5)) < 0.5)
    chosen = np.argwhere(weights)[best_matching(*weights.nonzero(), weights[weights > 0])]
    best = max(weights[range(5), order].sum() for order in permutations(range(5)))
    assert weights[*chosen.T].sum() == pytest.approx(best)
    assert len(set(chosen[:, 0])) == len(set(chosen[:, 1])) == len(chosen)


def test_a_margin_is_over_the_best_rival_or_zero():
    pairs = columns((0, 0, 5.0), (0, 1, 3.0), (1, 1, 4.0), (2, 2, 2.0), (3, 3, -1.0))
    assert margins(*pairs).tolist() == [2, -2, 1, 2, -1]


def test_mutual_best_match_is_the_same_for_pairs_and_matrices():
    scores = np.array([[5.0, 3, -1], [4, 2, -2], [-3, -4, -0.5]])
    rows, columns = np.indices(scores.shape).reshape(2, -1)
    assert np.argwhere(mutual_best_cells(scores)).tolist() == [[0, 0]]
    assert np.flatnonzero(mutual_best(rows, columns, scores.ravel())).tolist() == [0]


def test_an_item_takes_one_partner_on_either_side():
    pairs = columns((0, 1, 1.0), (1, 2, 2.0), (3, 4, 1.0), (4, 5, 1.0))
    assert mutual_best_partners(*pairs).tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("third_side", "labels"), [(-1, [0, 0, 0, 1]), (-3, [0, 0, 1, 2]), (-np.inf, [0, 0, 1, 2])]
)
def test_clusters_merge_while_their_summed_affinity_is_positive(third_side, labels):
    links = Links(*columns((0, 1, 5.0), (1, 2, 2.0), (2, 0, third_side)))
    assert correlation_clustering(4, links).tolist() == labels


def test_weak_links_together_outweigh_a_stronger_one():
    links = Links(*columns((0, 1, 9.0), (0, 2, 2.0), (1, 2, 2.0), (2, 3, 3.0), (0, 3, -np.inf)))
    assert correlation_clustering(4, links).tolist() == [0, 0, 0, 1]
    assert correlation_clustering(2, Links.empty()).tolist() == [0, 1]


def test_interpolation_is_linear_and_holds_the_ends():
    times, values = np.array([0, 4, 6]), np.array([[0.0, 8], [4, 0], [0, 1]])
    found = interpolate(np.array([-1, 1, 4, 5, 9]), times, values)
    assert found.tolist() == [[0, 8], [1, 6], [4, 0], [2, 0.5], [0, 1]]


def test_a_mean_per_id_leaves_out_missing_scores():
    ids, scores = columns((7, 1.0), (2, 0.25), (7, 0.0), (7, np.nan), (5, np.nan))
    assert list(mean_per_id(ids, scores).items()) == [(2, 0.25), (7, 0.5)]


def test_intervals_that_touch_overlap():
    pairs = overlapping_pairs(*columns((2, 3), (0, 2), (4, 5)))
    assert np.transpose(pairs).tolist() == [[1, 0]]


def test_occlusion_and_truncation_lower_a_crops_quality():
    boxes = np.array([[10, 10, 30, 50], [20, 10, 40, 50], [50, 10, 70, 50], [80, 10, 100, 50]])
    visible, truncated = visibility(boxes), truncated_sides(boxes, np.array([100, 60]))
    assert visible.tolist() == [0.5, 0.5, 1, 1]
    assert visibility(boxes, np.arange(4) != 1).tolist() == [1, 0.5, 1, 1]
    assert np.argwhere(truncated).tolist() == [[3, 2]]
    occluded, _, whole, cut_off = crop_quality(visible, truncated)
    assert 0 < occluded < cut_off < whole
