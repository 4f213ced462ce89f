"""Boxes on the visible part of someone, and tracks of doubtful boxes."""

from dataclasses import replace

import numpy as np
import pytest
from blank_scene import blank_scene

from mmcrmot.structures import Detections, Observation
from mmcrmot.structures.boxes import elementwise_iou
from mmcrmot.tracking.scene_associator import SceneAssociator

SCENE = blank_scene(1, 100)
WIDTH, HEIGHT = SCENE.views[0].width, SCENE.views[0].height


def person(across, feet):
    """As a high camera sees someone who stands at these shares of the picture."""
    x, bottom = across * WIDTH, feet * HEIGHT
    height = 0.3 * bottom
    return np.array([x - height / 5, bottom - height, x + height / 5, bottom])


def upper(box, share):
    return np.append(box[:3], box[1] + share * (box[3] - box[1]))


def follow(boxes_at, scores_at=lambda progress: 1.0):
    """Both take the share of the scene that has passed."""
    observations = []
    for tick in range(0, SCENE.num_ticks, 2):
        step, progress = SCENE.step_at(tick), tick / SCENE.num_ticks
        found = Detections.build(0, step.frames[0], boxes_at(progress), scores_at(progress))
        uids = 100 * tick + np.arange(len(found))
        observations.append(
            Observation(step, replace(found, confident=found.scores >= 0.95, uids=uids))
        )
    return SceneAssociator(embedding=None).associate(SCENE, observations)


def walkers(progress):
    return [person(0.15, 0.4 + 0.1 * progress), person(0.85, 0.9 - 0.1 * progress)]


@pytest.mark.parametrize("seed", range(4))
def test_the_part_of_someone_behind_another_is_completed(seed):
    random = np.random.default_rng(seed)
    across, feet = random.uniform(0.35, 0.65), random.uniform(0.5, 0.75)
    behind, front = person(across, feet), person(across, 1.2 * feet)
    tracks = follow(lambda progress: [*walkers(progress), front, upper(behind, 0.45)])
    assert len(set(tracks.ids)) == 4
    assert (elementwise_iou(tracks.boxes, behind) > 0.9).sum() == len(tracks) / 4


def test_someone_short_or_seated_in_plain_sight_keeps_their_box():
    seated = upper(person(0.5, 0.7), 0.6)
    tracks = follow(lambda progress: [*walkers(progress), seated])
    assert (elementwise_iou(tracks.boxes, seated) > 0.99).sum() == len(tracks) / 3


def test_a_track_on_the_part_that_shows_of_a_hidden_person_gets_no_id():
    whole = person(0.5, 0.9)
    tracks = follow(lambda progress: [upper(whole, 0.25) if 0.3 < progress < 0.7 else whole])
    assert len(set(tracks.ids)) == 1
    assert elementwise_iou(tracks.boxes, whole).min() > 0.9


@pytest.mark.parametrize(("score", "people"), [(0.949, 3), (0.951, 3), (0.9, 2)])
def test_scores_at_the_limit_count_alike_on_either_side_of_it(score, people):
    tracks = follow(
        lambda progress: [*walkers(progress), person(0.5, 0.7)],
        lambda progress: [1, 0.951 if progress < 0.5 else 1, score],
    )
    assert len(set(tracks.ids)) == people
