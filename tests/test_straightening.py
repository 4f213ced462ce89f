from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from mmcrmot.structures import Scene, Tracks, View
from mmcrmot.structures.straightening import (
    stored_rows,
    straight_image,
    straight_rows,
    straight_scene,
)


@pytest.mark.parametrize("seed", range(16))
def test_boxes_follow_their_picture_and_come_back(seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(100, 300, 2).tolist()
    geometry = dict(turn=seed % 4, pixel_aspect=2 ** random.uniform(-1, 1))
    view = View(Path("a"), width, height, Fraction(25), np.zeros(1), **geometry)
    scene, corner = Scene((view,)), random.integers(0, 50, 2)
    left, top, right, bottom = box = np.r_[corner, corner + random.integers(5, 50, 2)]
    image = np.zeros((height, width, 3), np.uint8)
    image[top:bottom, left:right] = 255

    picture, rows = straight_image(view, image), straight_rows(scene, Tracks.build(0, 1, 1, box))
    (straight,) = straight_scene(scene).views
    y, x = np.nonzero(picture[..., 0] > 127)
    assert picture.shape[:2] == (straight.height, straight.width)
    np.testing.assert_allclose(rows.boxes[0], (min(x), min(y), max(x) + 1, max(y) + 1), atol=1)
    np.testing.assert_allclose(stored_rows(scene, rows).boxes[0], box, atol=1e-9)
