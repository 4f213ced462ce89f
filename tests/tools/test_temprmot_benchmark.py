"""The benchmark's own check, on a small network: sharing the work changes no track."""

import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from tiny_rmot import tiny_options

from mmcrmot.structures import Answer, Tracks

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "tools/benchmarks/temprmot.py"))


def test_both_ways_give_the_same_tracks(tmp_path, capsys):
    BENCHMARK["measure"](tiny_options(tmp_path), torch.device("cpu"), frames=2)
    assert "The tracks agree" in capsys.readouterr().out


def test_the_check_notices_other_tracks():
    tracks = Tracks.build(0, [1, 2], [1, 1], [[0, 0, 9, 9]] * 2)
    moved, split = replace(tracks, boxes=tracks.boxes + 1), replace(tracks, ids=tracks.frames)
    for other in (moved, split, tracks[:1]):
        with pytest.raises(SystemExit):
            BENCHMARK["check_same"]([Answer("a", tracks, {})], [Answer("a", other, {})])
