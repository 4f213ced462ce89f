import numpy as np
import pytest
import torch
from mmengine import Config

from mmcrmot.converters.crtracker_network import network_key
from mmcrmot.errors import InputError
from mmcrmot.models.layers.deform_conv import DeformConv
from mmcrmot.paths import config_dir
from mmcrmot.registry import MODELS
from mmcrmot.structures import Frame
from mmcrmot.structures.letterbox import Letterbox


def build(**changes):
    config = Config.fromfile(config_dir() / "_base_/models/centernet_dla34.py").model.detector
    config.backbone = dict(type="TimmBackbone", name="test_resnet", levels=(1, 2, 3))
    config.head.initial_edge = 3
    torch.manual_seed(0)
    detector = MODELS.build(config | dict(input_size=(96, 64), min_score=0.0) | changes)
    for module in detector.modules():
        if isinstance(module, DeformConv):
            torch.nn.init.normal_(module.offsets.weight, std=0.1)
    # Statistics that suit these weights, so that peaks differ by more than rounding.
    for _ in range(30):
        detector.extract_features([frame(64, 96).image])
    return detector.eval()


def frame(height, width):
    return Frame(1, 7, np.random.default_rng(0).integers(256, size=(height, width, 3), dtype="u1"))


@pytest.fixture(scope="module")
def detector():
    return build()


def assert_same(first, second, tolerance):
    assert first.columns().keys() == second.columns().keys()
    for name, column in first.columns().items():
        np.testing.assert_allclose(column, second.columns()[name], atol=tolerance, err_msg=name)


def test_heads_at_single_cells_equal_their_convolutions_up_to_the_border(detector):
    features = torch.randn(2, detector.neck.channels, 4, 5)
    images, ys, xs = torch.ones(2, 4, 5).nonzero().T
    read = detector.read_heads(features, images, torch.stack([xs, ys], dim=1))
    heads = {"edges": detector.head.edges, "offset": detector.head.offset, **detector.reid_heads}
    for name, head in heads.items():
        torch.testing.assert_close(read[name], head.dense(features)[images, :, ys, xs])


def test_detections_are_ranked_and_carry_unit_embeddings(detector):
    (found,) = detector.detect([frame(64, 96)])
    assert (found.views == 1).all() and (found.frames == 7).all()
    assert (np.diff(found.scores) <= 0).all()
    assert (found.confident == (found.scores > 0.5)).all()
    for name, size in {"single_view": 512, "cross_view": 512, "full": 256}.items():
        assert found.embedding(name).shape == (len(found), size)
        np.testing.assert_allclose(np.linalg.norm(found.embedding(name), axis=1), 1, atol=1e-5)


def test_a_frame_with_nobody_gives_no_rows():
    assert len(build(min_score=1.0).detect([frame(1, 500)])[0]) == 0


@pytest.mark.parametrize("frame_size", [(1920, 1080), (333, 777), (50, 41), (96, 64)])
def test_letterboxed_boxes_follow_their_pixels(frame_size):
    letterbox = Letterbox(frame_size, (96, 64))
    box = np.rint(np.tile(frame_size, 2) * (0.2, 0.3, 0.7, 0.9)).astype(int)
    image = np.zeros((*frame_size[::-1], 3), np.uint8)
    image[box[1] : box[3], box[0] : box[2]] = 255
    ys, xs = np.nonzero(letterbox.fit(image)[..., 0] > 130)
    painted = (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
    moved = letterbox.to_input(box[None])
    np.testing.assert_allclose(moved[0], painted, atol=1.1)
    np.testing.assert_allclose(letterbox.to_frame(moved)[0], box, atol=0.26 / letterbox.scale)


def test_bad_settings_are_refused():
    with pytest.raises(InputError, match="multiples of 16"):
        build(input_size=(100, 64))
    head = dict(type="ReIDHead", name="twin", channels=4, loss={})
    with pytest.raises(InputError, match="two heads are named 'twin'"):
        build(reid_heads=[head, head])


@pytest.mark.parametrize("key", ["colour.0.weight", "hm.1.weight", "ida_up.node_1.other.weight"])
def test_an_unknown_weight_is_refused(key):
    with pytest.raises(InputError, match=key):
        network_key(key)


@pytest.mark.cuda
def test_cuda_matches_the_cpu():
    detector, frames = build(max_detections=5), [frame(64, 96), frame(200, 90)]
    expected = detector.detect(frames)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        found = detector.cuda().detect(frames)
    for on_gpu, on_cpu in zip(found, expected, strict=True):
        assert_same(on_gpu, on_cpu, 1e-2)
