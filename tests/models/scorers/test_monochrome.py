import cv2
import numpy as np
import pytest

from mmcrmot.io.views import FrameReader, open_view
from mmcrmot.models.scorers.attribute.monochrome import is_monochrome

SCENES = ["epfl_campus", "mot16_09", "pets09_s2l1", "tud_stadtmitte"]


@pytest.fixture(scope="module", params=SCENES)
def frame(request, test_data):
    with FrameReader(open_view(test_data / "footage" / request.param / "view1.mp4")) as reader:
        return reader.read(1)


def verdict(frame):
    return is_monochrome(frame, frame[100:200, 100:140])


@pytest.mark.parametrize(
    ("gains", "offsets"),
    [(1, 0), ((1.1, 0.85, 1.15), 0), ((0.7, 1, 0.7), 0), (1, (8, -4, 10)), (0.3, 0)],
)
def test_night_mode_is_known_through_tint_noise_and_compression(frame, gains, offsets):
    gray = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)[..., None]
    noise = np.random.default_rng(0).normal(0, 4, frame.shape)
    night = np.clip(gray * np.array(gains) + offsets + noise, 0, 255).astype(np.uint8)
    _, packed = cv2.imencode(".jpg", night, [cv2.IMWRITE_JPEG_QUALITY, 50])
    assert verdict(cv2.imdecode(packed, cv2.IMREAD_COLOR))


@pytest.mark.parametrize("light", [1, 0.3, (0.9, 0.7, 0.4)])
def test_colour_is_known_in_dim_or_orange_light_too(frame, light):
    assert not verdict(np.uint8(frame * np.array(light)))


def test_one_small_coat_is_colour_enough():
    frame = np.full((480, 640, 3), 128, np.uint8)
    frame[100:140, 100:140] = 200, 30, 30
    assert not verdict(frame)
