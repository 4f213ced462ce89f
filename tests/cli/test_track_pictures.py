"""Cameras on their side, pixels that are not square, and large frames, through the command."""

import base64
import io
import json
import re
import shutil
from fractions import Fraction

import cv2
import numpy as np
import pytest
import toy
from blobs import INPUTS
from commands import answers, error_of, run
from media import write_video
from PIL import Image
from tiny_hub import write_detr

from mmcrmot import CRMOTInferencer
from mmcrmot.config import load_config
from mmcrmot.index.format_1 import save_arrays
from mmcrmot.index.manifest import view_digest
from mmcrmot.index.store import Index
from mmcrmot.io.digests import value_digest
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.io.views import open_view
from mmcrmot.models.hub import without_pins
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Tracks
from mmcrmot.structures.boxes import elementwise_iou, xywh_to_xyxy

pytestmark = pytest.mark.filterwarnings("ignore::mmcrmot.errors.InputWarning")
FRAMES = 20


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    """The default detector, with a network that is sure only of people whose head is up."""
    folder = tmp_path_factory.mktemp("config")
    path, model = folder / "heads.py", str(write_detr(folder / "detr"))
    path.write_text(
        '_base_ = "mmcrmot::zero_shot/zero_shot.py"\n'
        'custom_imports = dict(imports=["toy", "blobs"])\n'
        'backend = dict(_delete_=True, type="BlobBackend", needs_head=True)\n'
        "model = dict(\n"
        f"    detector=dict(model={model!r}, backend=backend, canvas=None),\n"
        '    scorer=dict(_delete_=True, type="ToyScorer"),\n'
        ")\n"
    )
    return path


def walker(frames=FRAMES):
    """Upright pictures of someone in red, 30 by 80 pixels, with a lighter top."""
    images = np.full((frames, 240, 320, 3), 128, np.uint8)
    for number, image in enumerate(images):
        left = 40 + 4 * number
        image[60:140, left : left + 30] = toy.COLOURS["red"]
        image[60:80, left : left + 30] = (255, 90, 90)
    return images


def boxes_in(images):
    spans = (np.nonzero(np.ptp(image, axis=-1) > 90) for image in images)
    return np.array([(xs.min(), ys.min(), xs.max() + 1, ys.max() + 1) for ys, xs in spans])


def check_follows(path, images, first=1):
    rows = np.loadtxt(path, delimiter=",")
    assert rows[:, 0].tolist() == list(range(first, first + len(images)))
    assert len(set(rows[:, 1])) == 1
    assert elementwise_iou(xywh_to_xyxy(rows[:, 2:6]), boxes_in(images)).min() > 0.75


def check_thumbnails_are_upright(out):
    jpegs = re.findall(r'<img [^>]*base64,([^"]+)"', (out / "report.html").read_text())
    assert jpegs
    for jpeg in map(base64.b64decode, jpegs):
        crop = np.asarray(Image.open(io.BytesIO(jpeg)), float)
        assert crop.shape[0] / crop.shape[1] == pytest.approx(80 / 30, rel=0.15)
        assert crop[5:15].mean() > crop[-15:-5].mean() + 20


def turn_of(out):
    return json.loads((out / "results.json").read_text())["views"][0]["turned"]


@pytest.mark.parametrize("turn", range(4))
def test_a_turned_camera_is_stood_upright_once(track, tmp_path, turn):
    images, out = np.rot90(walker(), -turn, (1, 2)), tmp_path / "out"
    command = track("--text", toy.RED, views=[write_video(tmp_path / "cam.mp4", images, 10)])
    run(*command)
    check_follows(out / "tracks/view1.txt", images)
    check_follows(out / answers(out)[toy.RED]["folder"] / "view1.txt", images)
    check_thumbnails_are_upright(out)
    assert turn_of(out) == 90 * turn

    INPUTS.clear()
    shutil.rmtree(out / "index/features")
    run(*command)
    assert not INPUTS and turn_of(out) == 90 * turn
    check_thumbnails_are_upright(out)
    result = CRMOTInferencer.query(out, "red", video=False, trust=True)
    assert result.turns == ({0: turn} if turn else {})


@pytest.mark.parametrize("turn", [0, 1])
def test_the_turn_is_found_after_an_empty_start(track, tmp_path, turn):
    people = np.rot90(walker(), -turn, (1, 2))
    images = [*[np.full_like(people[0], 128)] * 80, *people]
    run(*track("--no-video", views=[write_video(tmp_path / "cam.mp4", images, 10)]))
    assert turn_of(tmp_path / "out") == 90 * turn
    assert len((tmp_path / "out/tracks/view1.txt").read_text().splitlines()) >= FRAMES - 2


def test_an_empty_camera_is_not_turned(track, tmp_path):
    video = write_video(tmp_path / "cam.mp4", np.full((30, 240, 320, 3), 128, np.uint8), 10)
    run(*track("--no-video", views=[video]))
    assert turn_of(tmp_path / "out") == 0


@pytest.mark.parametrize("given", [False, True], ids=["detected", "detection file"])
@pytest.mark.parametrize("size", [(160, 240), (320, 120)], ids=["1080N", "2CIF"])
def test_pixels_that_are_not_square_are_analysed_in_their_true_shape(track, tmp_path, size, given):
    images, out = [cv2.resize(image, size) for image in walker()], tmp_path / "out"
    aspect = Fraction(320, size[0]) / Fraction(240, size[1])
    video = write_video(tmp_path / "cam.mp4", images, 10, pixel_aspect=aspect)
    detections = tmp_path / "det.txt"
    write_tracks(detections, Tracks.build(0, np.arange(FRAMES) + 1, 1, boxes_in(images)))
    run(*track("--no-video", *["--detections", detections] * given, views=[video]))
    check_follows(out / "tracks/view1.txt", images)
    check_thumbnails_are_upright(out)


@pytest.mark.parametrize("kind", ["ordinary", "sideways", "squeezed", "large", "HLG"])
def test_detections_of_version_0_1_are_reused_only_where_they_are_right(track, tmp_path, kind):
    images = walker(3)
    if kind == "sideways":
        images = np.rot90(images, 1, (1, 2))
    elif kind == "large":
        images = np.pad(images, ((0, 0), (0, 840), (0, 1600), (0, 0)), "edge")
    video = write_video(
        tmp_path / "cam.mp4",
        images,
        pixel_aspect=Fraction(2) if kind == "squeezed" else None,
        options={"x264-params": "transfer=arib-std-b67"} if kind == "HLG" else None,
    )
    command = track("--no-video", views=[video])
    config, view = load_config(command[command.index("--config") + 1]).model, open_view(video)
    stages = [config[name] for name in ("scheduler", "detector", "embedder")]
    weights = [MODELS.build(stage).fingerprint() for stage in stages[1:]]
    key = value_digest([view_digest(view)], value_digest(*map(without_pins, stages)), weights)
    nobody = Detections.empty().columns() | {
        "step_frames": np.array([[1], [3]]),
        "step_cameras": np.array([[[1.0, 0, 0]]] * 2),
    }
    save_arrays(tmp_path / "out/index/observations/000000.npz", key, nobody)
    (tmp_path / "out/index/made-by-mmcrmot.txt").touch()
    run(*command)
    found = sum(len(seen.detections) for seen in Index(tmp_path / "out/index").observations())
    assert (found == 0) == (kind == "ordinary")


def test_a_target_of_several_classes_is_refused(track):
    message = error_of(*track("--cfg-options", "model.detector.target=[person,car]"))
    assert "one class" in message and "['person', 'car']" in message
