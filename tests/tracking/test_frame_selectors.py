import numpy as np
import pytest
from blank_scene import blank_scene

from mmcrmot.errors import InputError
from mmcrmot.structures import Tracks
from mmcrmot.tracking.selection.frame_selectors import (
    PredictionModule,
    ReleasedPredictionModule,
    ThresholdSelector,
)

SELECTORS = [PredictionModule(), ReleasedPredictionModule(), ThresholdSelector()]


def select(selector, scores, visible=None):
    """`scores` is indexed [frame, view, id]. Returns the decisions likewise, and the selection."""
    cells = np.argwhere(~np.isnan(scores) if visible is None else visible)
    frames, views, ids = np.random.default_rng(0).permutation(cells).T
    boxes = [[0, 0, 1, 1]] * len(cells)
    tracks = Tracks.build(views, frames + 1, ids + 1, boxes, sources=np.arange(len(cells)))
    scene = blank_scene(scores.shape[1], len(scores))
    selection = selector.select(scene, tracks, scores[frames, views, ids])
    returned = np.zeros(scores.shape, bool)
    returned[frames, views, ids] = selection.rows
    return returned, selection


@pytest.fixture
def golden(test_data):
    return dict(np.load(test_data / "golden/prediction.npz"))


@pytest.mark.reference
@pytest.mark.parametrize(
    ("name", "selector"), [("paper", SELECTORS[0]), ("released", SELECTORS[1])]
)
def test_decisions_equal_the_reference(golden, name, selector):
    np.testing.assert_array_equal(select(selector, golden["scores"])[0], golden[f"{name}_emit"])


@pytest.mark.reference
def test_hits_equal_the_reference(golden):
    paper, released = np.zeros(8), np.zeros((3, 8))
    for frame, scores in enumerate(golden["scores"]):
        for person, column in enumerate(scores.T):
            views = np.flatnonzero(~np.isnan(column)).tolist()
            if views:
                _, paper[person] = SELECTORS[0].judge(column[views].tolist(), paper[person])
            for view in views:
                own_first = column[sorted(views, key=view.__ne__)].tolist()
                _, released[view, person] = SELECTORS[1].judge(own_first, released[view, person])
        np.testing.assert_array_equal(paper, golden["paper_hits"][frame])
        np.testing.assert_array_equal(released, golden["released_hits"][frame])


@pytest.mark.parametrize(
    ("gap", "seen_elsewhere", "remembered"),
    [(80, False, True), (81, False, False), (81, True, True)],
)
def test_released_hits_end_with_the_track(gap, seen_elsewhere, remembered):
    scores = np.full((21 + gap, 2, 1), np.nan)
    scores[:20, 0], scores[-1, 0] = 0.6, 0
    if seen_elsewhere:
        scores[:-1, 1] = 0.6
    assert select(ReleasedPredictionModule(), scores)[0][-1, 0, 0] == remembered


def test_unscored_rows_keep_the_latest_score_of_their_track_in_that_view():
    scores = np.full((5, 2, 2), np.nan)
    scores[1, 0, 0], scores[3, 0, 0], scores[4, 0, 0] = 0.9, 0.5, 0.6
    returned, selection = select(ThresholdSelector(), scores, np.ones(scores.shape, bool))
    assert np.argwhere(returned).tolist() == [[1, 0, 0], [2, 0, 0], [4, 0, 0]]
    assert selection.identities == {1: pytest.approx(0.8)}


@pytest.mark.parametrize("selector", SELECTORS)
def test_nobody_and_overflowing_scores(selector):
    assert select(selector, np.full((2, 1, 1), np.nan))[1].identities == {}
    assert select(selector, np.full((2, 1, 1), np.inf))[0].all()


def test_a_threshold_that_cannot_divide_is_refused():
    with pytest.raises(InputError, match="single_threshold"):
        PredictionModule(single_threshold=0)
