"""`query`'s options, and what it says."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import toy
from commands import answers, error_of, run

from mmcrmot import CRMOTInferencer, InputError
from mmcrmot.io.formats.mot import read_tracks

TWO = "red or green"


@pytest.fixture
def out(track, tmp_path):
    run(*track("--text", toy.RED, "--text", TWO, "--no-video"))
    return tmp_path / "out"


def ids_of(out, text):
    """As `results.json` lists them, which the track files must agree with."""
    entry = answers(out)[text]
    listed = [item["id"] for item in entry["identities"]]
    assert set(read_tracks(out / entry["folder"] / "view1.txt").ids) == set(listed)
    return listed


def test_threshold_and_top_cut_the_ranking_of_their_own_sentences(out):
    (red,), both = ids_of(out, toy.RED), ids_of(out, TWO)
    run("query", out, "--no-video", "--text", TWO, "--top", 1)
    assert ids_of(out, TWO) == both[:1] and answers(out)[TWO]["near_misses"][0]["id"] == both[1]
    run("query", out, "--no-video", "--text", "pink", "--top", 2)
    assert ids_of(out, "pink") == []  # never the least bad
    run("query", out, "--no-video", "--text", "red", "--threshold", 0, "--top", 2)
    assert len(ids_of(out, "red")) == 2 and ids_of(out, "red")[0] == red
    assert ids_of(out, toy.RED) == [red]
    run("query", out, "--no-video", "--threshold", 0)
    assert [len(ids_of(out, text)) for text in answers(out)] == [3] * 4


def test_a_sentence_keeps_its_cutoff_when_it_is_answered_again(out, track):
    run("query", out, "--no-video", "--text", toy.RED, "--threshold", 0, "--top", 2)
    run(*track("--no-video", "--cfg-options", "model.selector.threshold=2.0"))
    assert len(ids_of(out, toy.RED)) == 2 and ids_of(out, TWO) == []


@pytest.mark.parametrize("option", [("--top", 0), ("--threshold", "nan")])
def test_a_senseless_cutoff_is_refused(out, option):
    assert str(option[1]) in error_of("query", out, "--text", toy.RED, *option)


def test_a_removed_sentence_leaves_no_trace_and_does_not_come_back(out, track):
    assert toy.RED in error_of("query", out, "--remove", "a person in bed")
    run("query", out, "--remove", f"{toy.RED.upper()}.")
    for _ in range(2):
        assert list(answers(out)) == [TWO] and len(list(out.glob("queries/*"))) == 1
        files = filter(os.path.isfile, out.rglob("*"))
        assert not any(toy.RED.encode() in path.read_bytes() for path in files)
        run(*track("--no-video", "--cfg-options", "model.scheduler.rate=10"))


def test_a_read_only_folder_answers(out, monkeypatch):
    before = {path: path.stat().st_mtime_ns for path in [out, *out.rglob("*")]}
    command = [sys.executable, "-m", "mmcrmot", "query", out, "--text", "blue", "--trust"]
    if os.geteuid() == 0:  # root writes anywhere, until it gives that up
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.path.dirname(toy.__file__), *sys.path]))
    for path in before:
        path.chmod(0o555)
    done = subprocess.run(command, capture_output=True, text=True)
    for path in before:
        path.chmod(0o755)
    assert done.returncode == 0 and "read-only" in done.stderr, done.stderr
    assert done.stdout.count(" (1.00)") == 1 and "queries" not in done.stdout
    assert {path: path.stat().st_mtime_ns for path in [out, *out.rglob("*")]} == before


def test_views_that_share_no_id_are_named_everywhere(track, videos, tmp_path, capsys):
    run(*track("--no-video"))
    summary = json.loads((tmp_path / "out/results.json").read_text())
    assert summary["links"] == [{"views": [1, 2], "linked": True, "shared_ids": 3}]
    assert not summary["notes"] and "linked" not in capsys.readouterr().err

    shutil.rmtree(tmp_path / "out")
    truth = toy.true_tracks(views=1)
    apart = [
        toy.write_video(tmp_path / f"{n}.mp4", toy.pictures(truth.of_ids([n]), 0, 60), toy.RATE)
        for n in (1, 3)
    ]
    run(*track("--no-video", views=apart))
    summary = json.loads((tmp_path / "out/results.json").read_text())
    assert summary["links"] == [{"views": [1, 2], "linked": False, "shared_ids": 0}]
    page = (tmp_path / "out/report.html").read_text()
    for said in (summary["notes"][0], page, capsys.readouterr().err):
        assert "view 1 could not be linked to view 2" in said.lower()


def test_the_python_api_takes_no_sentences_as_none_and_names_other_types(videos, config):
    inferencer = CRMOTInferencer(config)
    assert inferencer(videos, texts=None).answers == []
    for views, texts in ((videos, 3), (videos, b"red"), (videos, [None]), (None, ()), ([3], ())):
        with pytest.raises(InputError, match=r"string|path"):
            inferencer(views, texts)
