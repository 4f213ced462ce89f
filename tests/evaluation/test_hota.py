import runpy
from pathlib import Path

import numpy as np
from scoring import random_tracks, walker
from trackeval.metrics import HOTA

from mmcrmot.evaluation import HotaScore, hota_score
from mmcrmot.structures import Tracks

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "tools/benchmarks/metrics.py"))


def trackeval_hota(truth, predicted):
    rows = BENCHMARK["trackeval_rows"](truth, predicted)
    return HOTA().eval_sequence(BENCHMARK["with_overlaps"](rows))


def assert_same(score, expected):
    for name, values in score.per_alpha().items():
        np.testing.assert_allclose(values, 100 * expected[name], atol=1e-8, err_msg=name)
    for name in "tp", "fn", "fp":
        np.testing.assert_array_equal(getattr(score, name), expected[f"HOTA_{name.upper()}"])


def test_every_part_equals_trackeval_on_random_crowds_alone_and_pooled():
    rng = np.random.default_rng(0)
    pairs = [(random_tracks(rng), random_tracks(rng)) for _ in range(150)]
    scores, expected = [hota_score(*p) for p in pairs], [trackeval_hota(*p) for p in pairs]
    for score, reference in zip(scores, expected, strict=True):
        assert_same(score, reference)
    assert_same(HotaScore.pool(scores), HOTA().combine_sequences(dict(enumerate(expected))))


def test_overlaps_exactly_at_a_threshold_count():
    truth = Tracks.build(0, range(1, 21), 1, [[0, 0, 20, 1]] * 20)
    predicted = Tracks.build(0, range(1, 21), 1, [[0, 0, right, 1] for right in range(1, 21)])
    assert hota_score(truth, predicted).tp.tolist() == list(range(20, 1, -1))


def test_a_duplicated_track_is_matched_once():
    for length in range(1, 30):
        frames = range(1, length + 1)
        truth = walker(1, frames, left=100 + length / 7)
        predicted = Tracks.concat([walker(1, frames), walker(2, frames)])
        assert_same(hota_score(truth, predicted), trackeval_hota(truth, predicted))
