"""The samples in tests/stored are of the toy scene. Never make them again."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import toy
from commands import answers, error_of, run

from mmcrmot import CRMOTInferencer, Searcher
from mmcrmot.index.store import Index

STORED = Path(__file__).parents[1] / "stored"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_query_answers_from_a_stored_index_of_format_1(tmp_path):
    """It is of the first six frames of the first view."""
    index = Index(shutil.copytree(STORED / "index_format_1", tmp_path / "index"))
    with pytest.warns(match="no crops"):
        result = CRMOTInferencer.query(tmp_path, toy.RED, video=False)
    truth = toy.true_tracks(frames=6, views=1)
    assert len(result.tracks) == len(truth)
    np.testing.assert_allclose(result.answers[0].tracks.boxes, truth.of_ids([1]).boxes, atol=4)
    assert [len(seen.detections) for seen in index.observations()] == [3] * 4


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_folder_keeps_its_ids_answers_and_crops_without_its_videos(tmp_path, version):
    out = shutil.copytree(STORED / f"results_format_{version}", tmp_path / "out")
    files, (red,) = toy.track_files(out), answers(out).values()
    before = contents(out)
    assert list(Searcher(out).search("red").identities) == [red["identities"][0]["id"]]
    assert contents(out) == before

    run("query", out, "--text", "blue", "--no-video")
    assert json.loads((out / "index/manifest.json").read_text())["format_version"] == 2
    assert answers(out)[toy.RED] == red and len(answers(out)["blue"]["identities"]) == 1
    assert files.items() < toy.track_files(out).items()
    assert "<img" in (out / "report.html").read_text()
    assert not [*out.rglob("*.npz"), *out.rglob("*edited*")]


def test_a_migration_that_is_stopped_at_any_write_loses_nothing(tmp_path, monkeypatch):
    whole = shutil.copytree(STORED / "results_format_1", tmp_path / "whole")
    run("query", whole, "--text", "blue", "--no-video")

    def stop(_descriptor):
        if next(left, None) is None:
            raise KeyboardInterrupt

    for writes in range(100):
        out = shutil.copytree(STORED / "results_format_1", tmp_path / str(writes))
        left = iter(range(writes))
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:
            patch.setattr(os, "fsync", stop)
            run("query", out, "--text", "blue", "--no-video")
            raise SystemExit(0)
        run("query", out, "--text", "blue", "--no-video")
        assert answers(out) == answers(whole) and toy.track_files(out) == toy.track_files(whole)
        assert len(list(Index(out / "index").observations())) == 7
        if stopped.value.code == 0:
            break
    assert 10 < writes < 99


def test_lost_features_of_format_1_never_pass_for_nobody(tmp_path):
    out = shutil.copytree(STORED / "results_format_1", tmp_path / "out")
    (out / "index/evidence.npz").write_bytes(b"")
    before = answers(out)
    assert "moved or deleted" in error_of("query", out, "--text", toy.RED, "--no-video")
    assert answers(out) == before
