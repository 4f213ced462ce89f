"""A second look where the detector is unsure of many small people."""

import numpy as np
import pytest
from blobs import INPUTS, check_finds
from tiny_hub import write_detr

from mmcrmot.errors import InputError
from mmcrmot.models.detectors.transformers_detector import TransformersDetector
from mmcrmot.structures import Frame


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_detr(tmp_path_factory.mktemp("detr"))


def detect(model, people, crowd):
    """These patches have no heads, so one look gives each a score of 0.79."""
    detector = TransformersDetector(
        model, backend=dict(type="BlobBackend", needs_head=True), crowd=crowd
    )
    frame = Frame(0, 0, np.full((576, 768, 3), 128, np.uint8))
    INPUTS.clear()
    check_finds(detector, frame, people)
    INPUTS.clear()
    return detector.detect([frame])[0]


def queue(count, seed=0):
    random = np.random.default_rng(seed)
    lefts, tops = 20 + 40 * np.arange(count), random.integers(200, 300, count)
    return [(left, top, left + 30, top + 80) for left, top in zip(lefts, tops, strict=True)]


@pytest.mark.parametrize("seed", range(3))
def test_two_doubtful_looks_at_a_crowd_make_one_confident_box_each(model, seed):
    people = queue(18, seed)
    assert not detect(model, people, None).confident.any()
    # The last one or two are not worth a close-up.
    assert detect(model, people, dict(type="CrowdZoom")).confident.sum() >= len(people) - 2
    assert len(INPUTS) <= 4


@pytest.mark.parametrize(
    "people", [[], queue(7), [*queue(10), (500, 20, 700, 560)]], ids=["none", "few", "background"]
)
def test_what_is_no_crowd_costs_one_look(model, people):
    assert not detect(model, people, dict(type="CrowdZoom")).confident.any()
    assert len(INPUTS) == 1


def test_the_cost_of_a_crowd_is_bounded(model):
    detect(model, queue(18), dict(type="CrowdZoom", max_close_ups=1))
    assert len(INPUTS) == 2


@pytest.mark.parametrize("value", [0, 1.5, "many"])
def test_a_bad_setting_is_refused(model, value):
    with pytest.raises(InputError, match="max_close_ups"):
        TransformersDetector(model, crowd=dict(type="CrowdZoom", max_close_ups=value))
