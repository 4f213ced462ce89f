"""The steps of cross-view geometry that have exact answers."""

import numpy as np
import pytest

from mmcrmot.tracking.cross_view.geometry.ground_plane import GroundPlane
from mmcrmot.tracking.cross_view.geometry.registration import (
    FIXED,
    MOVING,
    POINT,
    gauss_newton_step,
    procrustes,
)

WIDTH, HEIGHT = 1000, 600
RANDOM = np.random.default_rng(0)
PLACES = RANDOM.uniform(-2, 2, 200) + 1j * RANDOM.uniform(5, 12, 200)  # in body heights


def boxes_of(places, elevation):
    """As a level camera sees them, whose focal length is the picture's width."""
    x, height = WIDTH / 2 + WIDTH * places.real / places.imag, WIDTH / places.imag
    bottom = HEIGHT / 2 + elevation * height
    return np.column_stack([x - height / 5, bottom - height, x + height / 5, bottom])


def points_at(places, lags=0):
    points = np.zeros((1, len(places)), POINT)
    points["place"], points["lag"] = places, lags
    return points


def refined(first, second, poses):
    for _ in range(20):
        poses = gauss_newton_step(poses, first, second, np.ones(first.shape), 1.0)
    return poses[0]


@pytest.mark.parametrize("elevation", [0.8, 3])
def test_the_ground_plane_gives_back_where_people_stand(elevation):
    boxes = boxes_of(PLACES, elevation)
    plane = GroundPlane.fit(boxes, WIDTH, HEIGHT)
    np.testing.assert_allclose(plane.slopes, (0, 1 / elevation, 0), atol=1e-3)
    np.testing.assert_allclose(plane.locate(boxes), PLACES, atol=0.02)


def test_children_do_not_tilt_the_ground_plane_and_are_placed_by_their_feet():
    boxes = boxes_of(PLACES, 3)
    boxes[:20, 1] = (boxes[:20, 1] + boxes[:20, 3]) / 2
    plane = GroundPlane.fit(boxes, WIDTH, HEIGHT)
    np.testing.assert_allclose(plane.locate(boxes), PLACES, rtol=0.03)


def test_procrustes_finds_the_turn_and_shift_of_the_weighted_points():
    turned, weights = (PLACES - (3 - 4j)) * np.exp(-2j), np.ones((1, len(PLACES)))
    turned[:50], weights[:, :50] = 0, 0
    (poses,) = procrustes(points_at(PLACES), points_at(turned), weights, FIXED)
    np.testing.assert_allclose(poses, [[0, 0, 0, 0, 0], [3, -4, 2, 0, 0]], atol=1e-4)


def test_refinement_finds_the_pose_and_the_scale_despite_wrong_matches():
    other = (PLACES - (3 - 4j)) * np.exp(-2j - 0.1)
    other[:30] = other[30:60]
    first, second = points_at(PLACES), points_at(other)
    own, pose = refined(first, second, procrustes(first, second, np.ones(first.shape), FIXED))
    assert not own[:3].any()
    assert (pose[2], pose[3] - own[3]) == pytest.approx((2, 0.1), abs=0.01)
    np.testing.assert_allclose(pose[:2] / np.exp(own[3]), (3, -4), atol=0.1)


def test_refinement_finds_how_one_camera_moves_against_the_other():
    lags = np.linspace(-1, 1, len(PLACES))
    first, second = points_at(PLACES, lags), points_at(PLACES - 0.3 * lags, lags)
    own, pose = refined(first, second, np.zeros((1, 2, MOVING), np.float32))
    np.testing.assert_allclose(pose - own, [0, 0, 0, 0, 0, 0.3, 0, 0], atol=0.02)
