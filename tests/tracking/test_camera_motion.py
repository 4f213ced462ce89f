import cv2
import numpy as np

from mmcrmot.tracking.single_view.camera_motion import STILL, CameraMotionEstimator

NOBODY = np.empty((0, 4))
WALL = cv2.resize(np.random.default_rng(0).integers(0, 255, (40, 50, 3), np.uint8), (500, 400))


def motion(before, after, boxes=NOBODY):
    watcher = CameraMotionEstimator()
    watcher.motion(before, boxes)
    return watcher.motion(after, boxes)


def test_a_pan_is_measured():
    measured = motion(WALL[:300, :400], WALL[4:304, 10:410])
    np.testing.assert_allclose(measured, (1, 10, 4), atol=0.3)


def test_what_moves_inside_a_box_is_not_the_camera():
    after = WALL.copy()
    after[:, :350] = WALL[:, 10:360]
    assert (motion(WALL, after, np.array([[0, 0, 360, 400]])) == STILL).all()


def test_a_blank_picture_is_still():
    assert (motion(WALL, np.zeros_like(WALL)) == STILL).all()
