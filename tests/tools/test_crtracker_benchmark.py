"""The benchmark's own check, on small networks: our order of work gives the release's outputs."""

import runpy
from pathlib import Path

import pytest
import torch
from tiny_aptm import tiny_network

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "tools/benchmarks/crtracker.py"))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_sharing_the_work_changes_no_output(tmp_path, device, capsys):
    options = {
        "model.scorer.network": tiny_network(tmp_path),
        "model.detector.input_size": (160, 96),
    }
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        BENCHMARK["measure"](options, torch.device(device), frames=3)
    assert "The outputs agree" in capsys.readouterr().out
