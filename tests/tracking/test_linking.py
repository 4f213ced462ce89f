"""Duplicates, re-identification across unlike cameras, and pauses."""

import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from simulated_scene import Camera, Crowd, crop_features, film

from mmcrmot.evaluation import cross_view_score
from mmcrmot.structures import Detections
from mmcrmot.structures.view_links import shared_ids
from mmcrmot.tracking.scene_associator import SceneAssociator

FRONT, BACK = Camera(), Camera(3.5, 18, 9.0)


def with_reid(shots):
    scene, observations, truth = film(shots)
    associator = SceneAssociator().with_features(partial(crop_features, shots, truth))
    tracks = associator.associate(scene, observations)
    return tracks, cross_view_score(truth, tracks, len(shots), "paper", scene).cvidf1


def with_second_box(observations, view, confident):
    """The leftmost person of a view gets a larger box too, as when an arm is stretched out.

    `confident` says for a frame whether the detector is sure of the first box and of the second.
    """
    for seen in observations:
        if view not in seen.step.frames or len(seen.detections) < 2:
            yield seen
            continue
        found = seen.detections
        row = found.boxes[:, 0].argmin()
        box = found.boxes[[row]]
        stretched = box + np.float32([-0.6, -0.1, 0, 0]) * (box[:, 2:3] - box[:, :1])
        second = replace(found[[row]], boxes=stretched, uids=found.uids[[row]] + 1000)
        found = Detections.concat([found, second])
        found.confident[[row, -1]] = confident(seen.step.frames[view])
        found.scores[:] = np.where(found.confident, 0.99, 0.9)
        yield replace(seen, detections=found)


@pytest.mark.parametrize("seed", [0, 6, 12])
def test_two_boxes_that_take_turns_on_one_person_cost_no_link(seed):
    crowd = Crowd(2, seed, reach=3, pace=0)
    scene, observations, _ = film([(crowd, replace(c, seconds=2)) for c in (FRONT, BACK)])
    observations = with_second_box(observations, 1, lambda frame: (frame % 2, frame % 2 == 0))
    tracks = SceneAssociator().associate(scene, observations)
    assert set(tracks.in_view(0).ids) == set(tracks.in_view(1).ids) == {1, 2}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("unlike", [{"grey": True}, {"cast": 3}], ids=["grey", "colour cast"])
def test_unlike_cameras_are_linked_where_geometry_cannot_tell(unlike, seed):
    crowd = Crowd(4, seed, reach=3, pace=0)
    shots = [(crowd, replace(FRONT, seconds=2)), (crowd, replace(BACK, seconds=2, **unlike))]
    assert with_reid(shots)[1] > 95


def paused(seconds):
    return film([(Crowd(4, 0), replace(c, seconds=12, pause=seconds)) for c in (FRONT, BACK)])


def test_memory_does_not_grow_with_a_pause():
    peaks = []
    for seconds in (600, 7 * 86_400):
        scene, observations, _ = paused(seconds)
        tracemalloc.start()
        tracks = SceneAssociator().associate(scene, observations)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        for event in (tracks.frames <= 30, tracks.frames > 30):
            assert shared_ids(tracks[event], 2) == {(0, 1): 4}
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("seconds", [3, 60, 1800])
def test_nothing_is_interpolated_across_a_pause(seconds):
    shots = [(Crowd(1, 0, reach=1, pace=0), replace(FRONT, seconds=8, pause=seconds))]
    scene, observations, _ = film(shots)
    unseen = set(range(19, 23))  # the pause follows frame 20
    kept = [seen for seen in observations if seen.step.frames[0] not in unseen]
    frames = set(SceneAssociator().associate(scene, kept).frames)
    assert {10, 30} <= frames and not frames & unseen


def test_a_pause_does_not_make_a_time_lapse_in_which_a_flicker_counts():
    scene, observations, _ = film(
        [(Crowd(2, 0), replace(FRONT, seconds=8, pause=1800))],
        hidden=lambda view, person, time: person == 1 and not 1805.9 < time < 1806.3,
    )
    tracks = SceneAssociator().associate(scene, observations)
    assert len(set(tracks.frames)) == len(tracks)
