from itertools import combinations

import numpy as np
import pytest
import toy
from blobs import INPUTS, check_finds
from tiny_hub import write_detr

from mmcrmot.apis import CRMOTInferencer
from mmcrmot.evaluation.matching import MATCH_IOU
from mmcrmot.io.views import open_view, read_frames
from mmcrmot.models.detectors.collage import Collage
from mmcrmot.models.detectors.transformers_detector import TransformersDetector
from mmcrmot.structures import Frame
from mmcrmot.structures.boxes import box_centres, box_sizes, elementwise_iou, intersection_areas


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    model = write_detr(tmp_path_factory.mktemp("detr"))
    return dict(model=model, backend=dict(type="BlobBackend"), focus=dict(type="ChangeFocus"))


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    INPUTS.clear()


def follow(settings, people_by_frame, backgrounds=None):
    """Check that exactly the people are found in each 768x576 frame."""
    detector = TransformersDetector(**settings)
    for number, people in enumerate(people_by_frame):
        image = np.full((576, 768, 3), backgrounds[number] if backgrounds else 128, np.uint8)
        check_finds(detector, Frame(0, number, image), people)


def test_walkers_newcomers_and_standing_people_are_found_in_few_pixels(settings):
    standing, newcomer = (700, 500, 730, 576), (400, 20, 412, 50)
    walkers = [(20 + 25 * n, 200, 50 + 25 * n, 280) for n in range(12)]
    follow(settings, [[standing, w, *[newcomer] * (n > 5)] for n, w in enumerate(walkers)])
    assert INPUTS[0] == 768 * 576 and max(INPUTS[1:]) < INPUTS[0] / 6


def test_a_faint_newcomer_draws_a_look_only_in_a_dark_picture(settings):
    looks = []
    for background in (230, 60):
        INPUTS.clear()
        detector, image = TransformersDetector(**settings), np.full((576, 768, 3), background, "B")
        detector.detect([Frame(0, 1, image)])
        image[200:280, 100:130] -= 12
        detector.detect([Frame(0, 2, image)])
        looks.append(len(INPUTS))
    assert looks == [1, 2]


def test_frames_of_several_sizes_keep_their_order(settings):
    sizes = [(576, 768), (432, 640), (576, 768)]
    frames = [Frame(view, 1, np.zeros((*size, 3), np.uint8)) for view, size in enumerate(sizes)]
    for frame in frames:
        frame.image[100:200, 100:140] = toy.COLOURS["red"]
    found = TransformersDetector(**settings | {"focus": None}).detect(frames)
    assert [each.views.tolist() for each in found] == [[0], [1], [2]]
    assert INPUTS[0] == INPUTS[1] != INPUTS[2]


def test_an_empty_still_picture_needs_only_the_periodic_look(settings):
    follow(settings, [[]] * 33)
    assert INPUTS == [768 * 576] * 3


@pytest.mark.parametrize("height, shrinks", [(60, False), (400, True)])
def test_when_everything_changes_the_scale_follows_the_people(settings, height, shrinks):
    follow(settings, [[(100, 50, 100 + height // 3, 50 + height)]] * 2, backgrounds=[100, 160])
    assert INPUTS[1] < INPUTS[0] / 3 if shrinks else INPUTS[1] == INPUTS[0]


@pytest.mark.parametrize("seed", range(20))
def test_tiles_are_disjoint_and_map_back_to_their_windows(seed):
    random = np.random.default_rng(seed)
    count = random.integers(1, 25)
    corners = random.integers(0, 500, (count, 2))
    windows = np.hstack([corners, corners + random.integers(1, 300, (count, 2))])
    collage = Collage.of_windows(windows, random.uniform(0.1, 1.5, count))
    assert (collage.tiles[:, 2:] <= collage.size).all() and (box_sizes(collage.tiles) > 0).all()
    assert not any(intersection_areas(*pair) for pair in combinations(collage.tiles, 2))
    boxes, sound = collage.to_frame(collage.tiles.astype(float))
    np.testing.assert_allclose(boxes, windows, atol=1e-6)
    assert sound.all()


def test_a_box_across_two_tiles_is_dropped():
    collage = Collage.of_windows(np.array([[0, 0, 50, 100], [300, 0, 350, 100]]), np.ones(2))
    (left, _), (right, _) = box_centres(collage.tiles)
    assert not collage.to_frame(np.array([[left, 10, right, 90]]))[1].any()


def test_a_resumed_run_looks_at_the_same_things(settings, tmp_path):
    options = {
        # Segments must not end where a periodic look is due anyway.
        "model.detector": settings | {"focus": dict(type="ChangeFocus", full_every=7)},
        "model.scorer": {"_delete_": True, "type": "ToyScorer"},
    }
    videos, out = toy.write_scene(tmp_path, 90, views=1), tmp_path / "out"
    CRMOTInferencer(cfg_options=options, device="cpu")(videos, out_dir=out, video=False)
    whole, tracks = INPUTS.copy(), toy.track_files(out)
    INPUTS.clear()
    min(out.glob("index/detections/*/000001.parquet")).unlink()
    CRMOTInferencer(cfg_options=options, device="cpu")(videos, out_dir=out, video=False)
    assert 0 < len(INPUTS) < len(whole) and whole[-len(INPUTS) :] == INPUTS
    assert toy.track_files(out) == tracks and all(tracks.values())


@pytest.mark.reference
def test_detr_finds_the_same_people_in_a_collage_as_in_the_whole_frame(test_data):
    view = open_view(test_data / "footage/epfl_campus/view1.mp4")
    frames = [Frame(0, 0, image) for image in read_frames(view, [200, 205])]
    options = dict(model="facebook/detr-resnet-50", min_score=0.95)
    (wanted,) = TransformersDetector(**options).detect(frames[1:])
    focused = TransformersDetector(**options, focus=dict(type="ChangeFocus"), canvas=(352, 352))
    _, found = focused.detect(frames)
    assert len(wanted) >= 2
    assert (elementwise_iou(wanted.boxes[:, None], found.boxes[None]).max(1) >= MATCH_IOU).all()
