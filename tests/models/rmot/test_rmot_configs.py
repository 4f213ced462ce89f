"""Every config builds, and each family trains and predicts on data in its dataset's layout."""

import math
from pathlib import Path

import pytest
import torch
from tiny_rmot import tiny_config, write_crtrack, write_refer_kitti

from mmcrmot.config import load_config, shipped_configs
from mmcrmot.engine.runner import run_test
from mmcrmot.engine.training import run_training
from mmcrmot.registry import MODELS

NAMES = [name for name in shipped_configs() if name.startswith(("transrmot", "temprmot"))]
TRAINED = [
    "transrmot_refer-kitti",
    "transrmot_kitti",
    "transrmot_mvmhat_crtrack",
    "temprmot_refer-kitti",
    "temprmot_mvmhat_crtrack",
    "temprmot_object-decoder_refer-kitti-v2",
    "temprmot_temporal-decoder_refer-kitti-v2",
    "temprmot_paper_refer-kitti",
]


@pytest.mark.parametrize("name", NAMES)
def test_it_builds_at_full_size(name):
    config = load_config(name)
    with torch.device("meta"):
        model = MODELS.build(config.model)
    assert model.needs_checkpoint
    assert (model.network.temporal is not None) == name.startswith("temprmot")
    assert f"`{name}`" in Path(config.filename).with_name("README.md").read_text()


def with_data(folder, name):
    """A tiny config on a generated dataset that holds one training clip in each view."""
    root = folder / "data"
    config = tiny_config(folder, name, {"data_root": str(root)})
    clips = config.train_dataloader.dataset
    if name.endswith("crtrack"):
        write_crtrack(root, clips.clip_length)
    else:
        tested = config.test_dataloader.dataset
        write_refer_kitti(root, clips.dataset.scenes + tested.scenes, clips.clip_length)
        clips.dataset.indices = tested.indices = 1
    return config


@pytest.mark.parametrize("name", TRAINED)
def test_it_trains_and_predicts(tmp_path, name):
    config = with_data(tmp_path, name)
    runner = run_training(config)
    assert runner.iter == (1 if "kitti" in name else 2)
    assert 0 < runner.message_hub.get_scalar("train/loss_refer").current() < math.inf

    # After one step no score is high, so every query is let through.
    config.model.life_cycle.update(high_score=0, report_above=0, refer_above=0, min_area=0)
    scores = run_test(config, tmp_path / "run/epoch_1.pth")
    assert any(key.endswith("/HOTA" if "kitti" in name else "/CVRIDF1") for key in scores)
    written = list((tmp_path / "run/results").glob("*/queries/*/view1.txt"))
    assert len(written) == (1 if name.endswith("_kitti") else 3)
    assert "mvmhat" in name or all(path.read_text() for path in written)
