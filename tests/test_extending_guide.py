"""Runs the files and the commands of docs/extending.md, with tiny networks."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

from tiny_crtracker import write_scene
from tiny_hub import write_siglip
from tiny_reid import TINY

from mmcrmot.cli.main import main
from mmcrmot.index.store import Index
from mmcrmot.models.weights import read_checkpoint

ROOT = Path(__file__).parents[1]


def write_guide(folder):
    """Save the page's files, and return its blocks of commands."""
    guide = (ROOT / "docs/extending.md").read_text()
    for name, code in re.findall(r"`(\w+\.py)`:\n\n```python\n(.*?)```", guide, re.DOTALL):
        (folder / name).write_text(code)
    return re.findall(r"```bash\n(.*?)\n```", guide, re.DOTALL)


def test_the_guide_trains_a_reid_head_that_serves_as_the_embedder(tmp_path, monkeypatch, capsys):
    learning, tracking, _ = write_guide(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    write_scene(tmp_path / "SCENES", frames=4)
    write_scene(tmp_path / "OTHER_SCENES", frames=6)
    _, train, test = (
        shlex.split(line.replace("$MMCRMOT", str(ROOT))) for line in learning.split("\n")
    )
    tiny = [f"{key}={value}" for key, value in TINY.items()]
    for _, *words in train, test:
        monkeypatch.setattr(sys, "argv", [*words, *tiny])
        runpy.run_path(words[0], run_name="__main__")
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("loss_identity", "loss_metric", "reid/rank1: 100.0"))
    weights = read_checkpoint(tmp_path / "work_dirs/gem/epoch_6.pth")["state_dict"]
    assert weights["head.power"] != 3

    files = ["OTHER_SCENES/gt/view1.txt", "OTHER_SCENES/gt/view2.txt"]
    with open("with_gem.py", "a") as config:
        config.write(
            f"model['detector'] = dict(_delete_=True, type='FileDetector', files={files})\n"
        )
        config.write("model['scorer'] = dict(_delete_=True, type='ToyMethodScorer')\n")
        config.write("custom_imports = dict(imports=['toy_methods'])\n")
    main([*shlex.split(tracking.replace("*", ""))[1:], "--no-video"])
    found = next(iter(Index(tmp_path / "out/index").observations())).detections
    assert found.embedding("appearance").shape == (len(found), len(weights["neck.weight"]))


def test_the_guide_trains_a_new_head_that_tracking_reads(tmp_path, monkeypatch):
    *_, command = write_guide(tmp_path)
    write_scene(tmp_path / "SCENES")
    write_siglip(tmp_path / "encoder", width=16)
    tiny_model = [
        "model.scorer.encoder.model=encoder",
        "model.detector.reid_heads.2.channels=16",
        "model.detector.backbone.pretrained=False",
        "model.detector.input_size=[96,64]",
    ]
    short_run = [
        "train_dataloader.dataset.pipeline.0.input_size=[96,64]",
        "train_cfg.max_epochs=3",
        "default_hooks.logger.interval=4",
    ]
    written = (tmp_path / "with_shape.py").read_text()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", f'{command} "$@"', "bash", *tiny_model, *short_run, "--work-dir", "."],
        cwd=tmp_path,
        env=os.environ | {"MMCRMOT": str(ROOT), "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    first, *_, last = map(float, re.findall(r"loss_shape: (\S+)", done.stdout))
    assert last < first / 2
    assert (
        "detector.reid_heads.shape.output.weight"
        in read_checkpoint(tmp_path / "epoch_3.pth")["state_dict"]
    )
    assert len(list(tmp_path.glob("best_paper_CVRIDF1_*.pth"))) == 1
    assert (tmp_path / "with_shape.py").read_text() == written  # although it is in the work folder

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    views, model = (
        ["SCENES/view1", "SCENES/view2"],
        ["--config", "with_shape.py", "--checkpoint", "epoch_3.pth"],
    )
    options = ["--cfg-options", *tiny_model, "model.detector.min_score=0.0"]
    main(["track", *views, "--out", "out", "--text", "a man", "--no-video", *model, *options])
    found = next(iter(Index(tmp_path / "out/index").observations())).detections
    assert found.embedding("shape").shape == (len(found), 2)
    assert (found.embedding("shape") > 0).all()
