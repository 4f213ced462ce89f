import cv2
import numpy as np
import pytest

from mmcrmot.ops.resizing import shrunk


@pytest.mark.parametrize("seed", range(8))
def test_a_large_image_shrinks_nearly_as_by_area_and_its_noise_averages_out(seed):
    rng = np.random.default_rng(seed)
    sides = rng.integers(1000, 1400, 2)
    size = (sides / rng.uniform(2, 12, 2)).astype(int).tolist()
    smooth = cv2.resize(rng.integers(0, 200, (30, 30), np.uint8), sides.tolist())
    image = smooth + rng.integers(0, 16, smooth.shape, np.uint8)
    exact = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    assert np.abs(shrunk(image, size).astype(int) - exact).mean() < 1.5
