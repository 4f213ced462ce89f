"""`eval` and `annotate` only read a results folder, which may be a stranger's or damaged."""

import contextlib
import json
import random
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import toy
from cli.test_foreign_folder import contents, forge, spoil
from commands import error_of, run
from scoring import eval_json

from mmcrmot.index.tables import read_table, write_table


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return toy.write_scene(tmp_path_factory.mktemp("short"), frames=12)[0].parent


@pytest.fixture(scope="module")
def finished(scene, config, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished") / "out"
    views = sorted(scene.glob("*.mp4"))
    run("track", *views, "--out", out, "--config", config, "--text", toy.RED, "--no-video")
    return out


@pytest.fixture
def annotate(config, tmp_path):
    return ["annotate", "attributes", tmp_path / "work", "--config", config, "--tracks"]


@contextlib.contextmanager
def allowing_one_line(failed, name):
    try:
        yield
    except SystemExit as stop:
        assert stop.code.startswith("error: ") and "\n" not in stop.code, name
        failed.append(name)


@pytest.mark.parametrize("how", ["cut", "other", "link", "pipe"])
def test_any_one_spoilt_file_gives_a_result_or_one_line(scene, finished, annotate, tmp_path, how):
    rng, out, outside = random.Random(how), tmp_path / "both/out", tmp_path / "both/outside"
    names = [path.relative_to(finished) for path in sorted(finished.rglob("*"))]
    names, failed = [name for name in names if name.parent.name != "written"], []
    for name in names:
        shutil.copytree(finished, out)
        outside.mkdir()
        spoil(out / name, how, out, outside, rng)
        before = contents(out.parent)
        with allowing_one_line(failed, name):
            run("eval", "--gt", scene, "--pred", out)
        with allowing_one_line(failed, name):
            run(*annotate, out)
            assert "<img" in (tmp_path / "work/people.html").read_text(), name
        assert contents(out.parent) == before, name
        shutil.rmtree(out.parent)
    needed = {"results.json", "tracks", "queries"}
    assert {name.parts[0] for name in failed} <= needed


@pytest.mark.parametrize("stage", ["tracks/*/0*", "tracks/*/crops*", "features/*", "views/*"])
def test_forged_arrays_give_a_result_or_one_line(scene, finished, annotate, tmp_path, stage):
    out = shutil.copytree(finished, tmp_path / "out")
    shutil.rmtree(out / "index/spare")
    path, right = min(out.glob(f"index/{stage}")), eval_json(scene, out)
    key = json.loads(pq.read_schema(path).metadata[b"mmcrmot"].split(b" ", 1)[1])[0]
    arrays, about = read_table(path, key)
    arrays.pop("_thumbnails", None)
    for change in (
        lambda array: array.reshape(len(array), -1)[:, :1],
        lambda array: array[:0],
        lambda array: array.astype(str),
    ):
        for forged in ({"other": np.zeros(3)}, {name: change(a) for name, a in arrays.items()}):
            write_table(path, key, forged, **about)
            with allowing_one_line([], stage):
                run(*annotate, out)
            with allowing_one_line([], stage):
                run("eval", "--gt", scene, "--pred", out)
    assert stage == "views/*" or eval_json(scene, out) == right


def test_a_view_that_never_ends_is_refused(scene, finished, annotate, tmp_path):
    out = shutil.copytree(finished, tmp_path / "out")
    forge(out, lambda manifest: manifest["views"][0].update(source="/dev/zero"))
    assert "/dev/zero" in error_of(*annotate, out)
    assert "/dev/zero" in error_of("eval", "--gt", scene, "--pred", out)
