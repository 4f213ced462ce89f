import runpy
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import toy

from mmcrmot.io.formats.mot import write_tracks

TESTS = Path(__file__).parents[1]


def test_people_are_matched_by_their_boxes_and_empty_is_not_right(tmp_path, monkeypatch, capsys):
    shutil.copytree(TESTS / "annotation/example_format_1", tmp_path / "work/lanes")
    truth = toy.true_tracks().in_view(0)
    write_tracks(tmp_path / "lanes/gt/view1.txt", replace(truth, ids=truth.ids + 10))
    labels = tmp_path / "labels.csv"
    labels.write_text(
        "scene,id,coat,trousers\nlanes,11,pink or red,black\nlanes,13,green,blue\nlanes,14,red,red"
    )
    arguments = ["", tmp_path, tmp_path / "work", "--labels", labels]
    monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
    runpy.run_path(str(TESTS.parent / "tools/benchmarks/attributes.py"), run_name="__main__")
    printed = capsys.readouterr().out
    for line in ("both right: 1 of 3", "coat wrong: 1", "trousers empty: 2", "green, not blue"):
        assert line in printed
