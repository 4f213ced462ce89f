"""People who are tiny once a large frame is shrunk to the detector's input."""

import numpy as np
import pytest
from blobs import INPUTS, check_finds
from tiny_hub import write_detr

from mmcrmot.config import DEFAULT_CONFIG, load_config
from mmcrmot.io.views import open_view, read_frames
from mmcrmot.models.detectors.collage import CloseUp
from mmcrmot.models.detectors.transformers_detector import TransformersDetector
from mmcrmot.registry import MODELS
from mmcrmot.structures import Frame
from mmcrmot.structures.boxes import elementwise_iou


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_detr(tmp_path_factory.mktemp("detr"))


@pytest.fixture(params=[dict(type="ChangeFocus"), None], ids=["focus", "whole frames"])
def detector(request, model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    INPUTS.clear()
    backend = dict(type="BlobBackend", least_height=32)
    return TransformersDetector(model, backend=backend, focus=request.param)


def follow(detector, size, people_by_frame):
    """Check that each person is found once, and nothing else."""
    for number, people in enumerate(people_by_frame):
        image = np.full((size[1], size[0], 3), 128, np.uint8)
        check_finds(detector, Frame(0, number, image), people)


def person(left, top, height=80):
    return left, top, left + height * 3 // 8, top + height


@pytest.mark.parametrize("size", [(1920, 1080), (2560, 1440), (3840, 2160)])
def test_small_people_are_found_standing_walking_and_arriving(detector, size):
    standing, newcomer = person(size[0] - 30, size[1] - 80), person(900, 0)
    frames = [[standing, person(100 + 40 * n, 500), *[newcomer] * (n > 1)] for n in range(4)]
    follow(detector, size, frames)


def test_a_small_newcomer_is_found_beside_a_large_person(detector):
    large = person(1500, 300, 900)
    follow(detector, (2560, 1440), [[large], [large, person(300, 200)], [large, person(320, 200)]])


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_across_many_tiles_is_neither_cut_nor_doubled(detector, seed):
    random = np.random.default_rng(seed)
    lefts, top = np.arange(random.integers(40), 2500, 60), random.integers(1200)
    crowd = [person(left, top + random.integers(40), random.integers(75, 110)) for left in lefts]
    follow(detector, (2560, 1440), [crowd])


@pytest.mark.parametrize("size", [(1088, 1920), (3840, 2160)])
def test_large_people_cost_no_further_look(detector, size):
    follow(detector, size, [[person(100 + 40 * n, 300, 1200)] for n in range(3)])
    assert len(INPUTS) == 3


def test_a_close_up_ends_in_black_where_the_picture_ends_in_flat_grey():
    image = np.full((200, 200, 3), 114, np.uint8)
    image[20:120, 30:90] = np.random.default_rng(0).integers(0, 256, (100, 60, 3))
    canvas = CloseUp.of_windows(np.array([[0, 0, 200, 200]]), np.ones(1)).paint(image)
    np.testing.assert_array_equal(canvas[:120, :90], image[:120, :90])
    assert not canvas[120:].any() and not canvas[:, 90:].any()


@pytest.mark.reference
def test_detr_finds_as_many_in_4k_as_in_the_scene_alone(test_data):
    (image,) = read_frames(open_view(test_data / "footage/pets09_s2l1/view1.mp4"), [300])
    detector = MODELS.build(load_config(DEFAULT_CONFIG).model.detector)
    large = np.pad(image, ((800, 784), (1500, 1572), (0, 0)), "edge")
    alone, inside = detector.detect([Frame(0, 1, image), Frame(1, 1, large)])
    found = inside.boxes[inside.confident] - (1500, 800, 1500, 800)
    assert len(alone) >= 5 and len(found) <= len(alone) + 1
    assert (elementwise_iou(alone.boxes[:, None], found[None]).max(1) > 0.5).sum() >= len(alone) - 1
