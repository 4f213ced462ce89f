"""The code that checks a GPU, on the CPU's tiny networks."""

import importlib
import re
from pathlib import Path

import pytest
import torch


@pytest.fixture
def script(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools/benchmarks")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return importlib.import_module


@pytest.mark.parametrize(
    ("name", "rows"), [("throughput", 2 * 2 * 2), ("training", 3 + 2 + 2)], ids=str
)
def test_every_variant_gets_a_rate(script, name, rows, tmp_path, capsys):
    torch.manual_seed(0)
    script(name).measure(script("_offline").Bench(torch.device("cpu"), tmp_path, compiling=False))
    rates = re.findall(r"([\d.]+) +[\d.]+x$", capsys.readouterr().out, re.M)
    assert len(rates) == rows and min(map(float, rates)) > 0


def test_a_failure_stops_nothing_but_the_deadline_does(script):
    steps = {"bad": "raise SystemExit(3)", "good": "pass", "endless": "import time; time.sleep(99)"}
    steps = {name: ["-c", code] for name, code in steps.items()}
    run_steps = script("gpu").run_steps
    assert run_steps({"endless": steps.pop("endless")}, 0.5) == {"endless": "out of time"}
    assert run_steps(steps, 60) == {"bad": "FAILED", "good": "passed"}
