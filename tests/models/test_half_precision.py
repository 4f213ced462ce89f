"""The float16 path of GPUs. Without one, PyTorch's float16 for the CPU stands in."""

import numpy as np
import pytest
import torch
from tiny_aptm import tiny_network
from tiny_hub import write_siglip

from mmcrmot.config import load_config
from mmcrmot.models.encoders.part_encoder import PartEncoder
from mmcrmot.models.runtime import precision
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame

PICTURES = sample_pictures((96, 64))[:3]


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(precision, "HALF_DEVICES", (request.param,))
    torch.manual_seed(0)
    return request.param


def assert_rounded(stage, work, tolerance):
    half = work()
    stage.half_precision = False
    assert half.dtype == np.float32
    assert 0 < np.abs(half - work()).max() < tolerance


def test_the_detector_finds_the_same_people(device):
    config = load_config("crtracker").model.detector
    config.backbone = dict(type="TimmBackbone", name="test_resnet", levels=(1, 2))
    config.neck = dict(type="TopDownNeck")
    config.update(input_size=(96, 64), min_score=0, max_detections=1)
    config.head.initial_edge = 3
    detector = MODELS.build(config)
    for _ in range(30):  # statistics that suit these weights
        detector.extract_features(PICTURES)
    detector.eval().to(device)
    frames = [Frame(0, number, image) for number, image in enumerate(PICTURES)]
    assert_rounded(detector, lambda: Detections.concat(detector.detect(frames)).scores, 0.01)


def test_aptm_gives_the_same_scores(device, tmp_path):
    scorer = MODELS.build(
        load_config("crtracker").model.scorer | {"network": tiny_network(tmp_path)}
    )
    scorer.load_state_dict(scorer.state_dict())
    scorer.to(device)
    found = Detections.build(0, 1, np.ones((3, 4)), embeddings={"full": np.eye(3, 256, dtype="f")})
    texts = scorer.encode_texts(["a man in a red coat"])
    assert_rounded(scorer, lambda: scorer.score(scorer.encode(PICTURES, found), texts), 0.01)


def test_siglip_gives_the_same_parts(device, tmp_path):
    encoder = PartEncoder(write_siglip(tmp_path / "siglip", width=32)).to(device)
    assert_rounded(encoder.backend, lambda: encoder.encode_pairs([*PICTURES] * 2)["parts"], 0.01)
