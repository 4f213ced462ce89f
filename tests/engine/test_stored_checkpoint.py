from pathlib import Path

import torch
from toy_training import line_config

from mmcrmot.engine.training import run_training


def test_a_stored_checkpoint_of_format_1_resumes(tmp_path):
    """It is the first epoch of `line_config`. Never make it again."""
    config = line_config(tmp_path / "resumed")
    config.resume = str(Path(__file__).parents[1] / "stored/checkpoint_format_1.pth")
    resumed, whole = run_training(config), run_training(line_config(tmp_path / "whole"))
    saved = sorted(path.name for path in tmp_path.glob("resumed/*.pth"))
    assert saved == ["epoch_2.pth", "epoch_3.pth"] and whole.model.line.all()
    torch.testing.assert_close(resumed.model.line, whole.model.line)
