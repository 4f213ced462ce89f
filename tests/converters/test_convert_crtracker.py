"""tools/convert.py on files with the authors' keys: their whole detector, and a tiny APTM."""

import json
import runpy
from pathlib import Path

import pytest
import torch
from crtracker_golden import authors_weights
from tiny_aptm import authors_aptm, tiny_network
from tiny_crtracker import write_scene

from mmcrmot.cli.main import main as command
from mmcrmot.config import load_config
from mmcrmot.engine.building import build_model
from mmcrmot.errors import InputError
from mmcrmot.models.weights import read_checkpoint

pytestmark = pytest.mark.reference
TOOL = Path(__file__).parents[2] / "tools/convert.py"


@pytest.fixture(scope="module")
def files(test_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("authors")
    weights = authors_weights(test_data / "reference/keys_crtracker.txt")
    torch.save({"epoch": 20, "state_dict": weights, "optimizer": {}}, folder / "crtracker.pth")
    parent = {f"module.{k}": v for k, v in weights.items() if not k.startswith("text_id.")}
    torch.save({"epoch": 30, "state_dict": parent}, folder / "crossmot.pth")

    network = tiny_network(folder / "vocabulary")
    torch.save({"model": authors_aptm(test_data, network), "config": {}}, folder / "aptm.pth")

    for name in ("crtracker_released", "crtracker_paper"):
        config = load_config(name)
        config.model.scorer.network = network
        config.model.detector.update(input_size=(96, 64), max_detections=3, min_score=0)
        config.model.detector.confident_score = 0
        config.model.detector.backbone.pretrained = False
        config.dump(folder / f"{name}.py")
    return folder


@pytest.fixture
def convert(files, tmp_path, monkeypatch):
    monkeypatch.chdir(files)

    def run(config, *options):
        out = tmp_path / "converted.pth"
        arguments = ["crtracker", config, str(out), "--aptm", "aptm.pth", *options]
        monkeypatch.setattr("sys.argv", ["convert.py", *arguments])
        runpy.run_path(str(TOOL), run_name="__main__")
        return out

    return run


def test_the_track_command_runs_a_converted_checkpoint(convert, tmp_path, capsys):
    checkpoint = convert("crtracker_released.py", "--detector", "crtracker.pth")
    assert "crtracker.pth: 398 tensors converted, 14 unused" in capsys.readouterr().out
    scene, out = write_scene(tmp_path / "scene", frames=4), tmp_path / "out"
    command(
        [
            *("track", str(scene / "view1"), str(scene / "view2"), "--out", str(out)),
            *("--config", "crtracker_released.py", "--checkpoint", str(checkpoint)),
            *("--text", "A man in a red coat.", "--no-video"),
            *("--cfg-options", "model.selector.mean_threshold=-1"),
        ]
    )
    (query,) = json.loads((out / "results.json").read_text())["queries"]
    everyone = (out / "tracks/view1.txt").read_text()
    assert everyone and (out / query["folder"] / "view1.txt").read_text() == everyone


def test_crossmot_starts_a_training_run_but_cannot_track(convert):
    checkpoint = convert("crtracker_paper.py", "--detector", "crossmot.pth", "--for-training")
    model = build_model(load_config("crtracker_paper.py").model, checkpoint)
    theirs = read_checkpoint(Path("crossmot.pth"))["state_dict"]
    assert torch.equal(model.detector.head.edges.output.bias, theirs["module.wh.2.bias"])
    with pytest.raises(InputError, match="untrained weights"):
        model.scorer.check_texts(["a man"])

    # What a training step does. Validation and the saved checkpoint must then work.
    model.scorer.fuse(model.scorer.text_features([""]), torch.ones(1, 512, requires_grad=True))
    model.scorer.check_texts(["a man"])
    model.load_state_dict(model.state_dict())
    model.scorer.check_texts(["a man"])


def test_aptm_alone_starts_a_training_run(convert):
    checkpoint = convert("crtracker_released.py", "--for-training")
    model = build_model(load_config("crtracker_released.py").model, checkpoint)
    theirs = read_checkpoint(Path("aptm.pth"))["model"]
    assert torch.equal(model.scorer.network.text_projection.weight, theirs["text_proj.weight"])


@pytest.mark.parametrize(
    ("config", "detector", "message"),
    [
        ("crtracker_released.py", "crossmot.pth", "add --for-training"),
        ("crtracker_released.py", "aptm.pth", "not part of a CRTracker"),
        ("crtracker_paper.py", "crtracker.pth", "text_id.2"),
        ("zero_shot", "crtracker.pth", "not a CRTracker with APTM"),
    ],
)
def test_files_that_do_not_fit_are_refused(convert, config, detector, message, tmp_path, capsys):
    with pytest.raises(SystemExit) as stop:
        convert(config, "--detector", detector)
    assert message in capsys.readouterr().err + str(stop.value)
    assert not (tmp_path / "converted.pth").exists()
