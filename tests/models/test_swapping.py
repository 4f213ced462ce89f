import argparse
import os

import numpy as np
import pytest
import torch
import toy

from mmcrmot import CRMOTInferencer, InputError
from mmcrmot.config import load_config
from mmcrmot.errors import InputWarning
from mmcrmot.models import hub
from mmcrmot.models.weights import FORMAT_KEY, load_weights
from mmcrmot.registry import MODELS
from mmcrmot.structures import Frame


@pytest.mark.parametrize(
    "name",
    [
        "rtmdet/rtmdet_tiny_8xb32-300e_coco.py",
        "deformable_detr/deformable-detr_r50_16xb2-50e_coco.py",
    ],
)
def test_an_mmdetection_detector_swaps_in_by_config(tmp_path, name):
    options = {
        "model.detector.config": f"mmdet::{name}",
        "model.detector.checkpoint": None,
        "model.detector.min_score": 0.0,
        "model.detector.confident_score": 0.0,
        "model.scorer": {"_delete_": True, "type": "ToyScorer"},
    }
    inferencer = CRMOTInferencer("zero_shot_rtmdet-tiny", cfg_options=options)
    with pytest.warns(InputWarning, match="random weights"):
        result = inferencer(toy.write_scene(tmp_path, 1, 1), toy.RED, tmp_path / "out", video=False)
    assert np.isfinite(result.tracks.boxes).all() and len(result.answers) == 1
    assert len(list(tmp_path.glob("out/index/detections/*/*"))) == 1


def test_an_mmdetection_file_may_hold_its_pixel_scaling_but_nothing_else(tmp_path):
    def detector(checkpoint):
        config = "mmdet::rtmdet/rtmdet_tiny_8xb32-300e_coco.py"
        return MODELS.build(dict(type="MMDetDetector", config=config, checkpoint=checkpoint))

    with pytest.warns(InputWarning, match="random weights"):
        weights = detector(None)._parts[0].state_dict()
    weights["bbox_head.rtm_cls.2.bias"][0] = 9  # it sees people everywhere
    weights["bbox_head.rtm_reg.2.bias"][:] = 1
    weights |= {f"data_preprocessor.{name}": torch.ones(3, 1, 1) for name in ("mean", "std")}
    path, frames = tmp_path / "rtmdet.pth", [Frame(0, 1, np.zeros((64, 64, 3), np.uint8))]
    torch.save({"state_dict": weights}, path)
    assert detector(str(path)).detect(frames)[0].scores.max() > 0.99
    torch.save({"state_dict": weights | {"mask_head.weight": torch.ones(1)}}, path)
    with pytest.raises(InputError, match="no place for 1 weights"):
        detector(str(path)).detect(frames)


def test_an_mmdetection_detector_without_its_file_is_refused(tmp_path):
    options = {"model.scorer": {"_delete_": True, "type": "ToyScorer"}}
    with pytest.raises(InputError, match=r"rtmdet_tiny.*does not exist"):
        CRMOTInferencer("zero_shot_rtmdet-tiny", cfg_options=options)(toy.write_scene(tmp_path, 1))


@pytest.mark.parametrize(
    "embedder",
    [
        dict(type="ColourEmbedder"),
        dict(type="NetworkEmbedder", model="timm/resnet18.a1_in1k"),
        dict(type="NetworkEmbedder", model="facebook/dinov2-small"),
    ],
)
def test_embedders_tell_outfits_apart(embedder):
    def outfit(top, height=120):
        crop = np.full((height, height // 3, 3), 30, np.uint8)
        crop[: height // 2] = toy.COLOURS[top]
        return crop

    red, taller_red, green = MODELS.build(embedder).embed(
        [outfit("red"), outfit("red", 132), outfit("green")]
    )
    assert np.linalg.norm(red) == pytest.approx(1, abs=1e-3)
    assert red @ taller_red > red @ green


def test_data_root_moves_every_dataset():
    config = load_config("zero_shot", {"data_root": "elsewhere"})
    assert config.test_dataloader.dataset.data_root == "elsewhere"


class Payload:
    def __reduce__(self):
        return os.getcwd, ()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"weight": torch.ones(2, 2)}, "also needs 1 weights, such as bias"),
        ({"weight": torch.ones(2, 2), "bias": torch.ones(2), "x": torch.ones(1)}, "no place"),
        ({"weight": torch.ones(3, 2), "bias": torch.ones(2)}, "size mismatch"),
        ({"state_dict": Payload()}, "refused"),
        ({"meta": {FORMAT_KEY: 99}}, "upgrade"),
        ([1, 2], "no named weights"),
    ],
)
def test_a_wrong_checkpoint_is_refused(tmp_path, content, cause):
    torch.save(content, tmp_path / "weights.pth")
    with pytest.raises(InputError, match=cause):
        load_weights(torch.nn.Linear(2, 2), tmp_path / "weights.pth")


def test_a_checkpoint_may_hold_arguments_and_numpy_values(tmp_path):
    saved, loaded = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)
    extras = {"args": argparse.Namespace(lr=0.1), "best": np.float64(3), "log": np.arange(3)}
    torch.save({"state_dict": saved.state_dict(), **extras}, tmp_path / "weights.pth")
    load_weights(loaded, tmp_path / "weights.pth")
    assert torch.equal(saved.weight, loaded.weight)


def test_an_mmdetection_config_is_checked_and_its_pipeline_counts(tmp_path):
    def fingerprint(text):
        (tmp_path / "own.py").write_text(text)
        settings = dict(type="MMDetDetector", config=str(tmp_path / "own.py"), checkpoint=None)
        return MODELS.build(settings).fingerprint()

    scaled = "model = dict(a=1)\ntest_dataloader = dict(dataset=dict(pipeline=[dict(scale={})]))"
    assert fingerprint(scaled.format(640)) != fingerprint(scaled.format(1280))
    for text, cause in [("model = dict(", "cannot load"), ("model = dict(a=1)", "has no test_")]:
        with pytest.raises(InputError, match=cause):
            fingerprint(text)


def test_without_a_network_a_cached_model_works_and_another_is_named(tmp_path, monkeypatch):
    cached = tmp_path / "hub/models--toy--cached"
    snapshot = cached / "snapshots" / ("a" * 40)
    for folder in (snapshot, cached / "refs"):
        folder.mkdir(parents=True)
    (cached / "refs/main").write_text(snapshot.name)
    (snapshot / "model.safetensors").touch()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    script = (
        "import sys; from mmcrmot.cli.main import main; from mmcrmot.models import hub\n"
        "print(hub.model_folder('toy/cached'))\n"
        "main(sys.argv[1:])"
    )
    command = ["track", *toy.write_scene(tmp_path, 1, 1), "--out", tmp_path / "out"]
    output, errors = toy.start("-c", script, *command).communicate()
    assert output == f"{snapshot}\n"
    (line,) = errors.splitlines()
    assert line.startswith("error: cannot get the model ") and "/" in line


def test_cut_weights_in_a_model_folder_are_named(tmp_path):
    from tiny_hub import write_siglip
    from transformers import SiglipModel

    folder = write_siglip(tmp_path, width=8)
    os.truncate(tmp_path / "model.safetensors", 1000)
    with pytest.raises(InputError, match="cannot load"):
        hub.load_network(SiglipModel, folder)
