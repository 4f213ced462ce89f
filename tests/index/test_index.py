import errno
import json
import os
import shutil
from pathlib import Path

import pytest
import toy

from mmcrmot import CRMOTInferencer, InputError
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.structures import SceneResult, Tracks

TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    videos, inferencer = toy.write_scene(folder), CRMOTInferencer(toy.write_config(folder))
    return lambda out: inferencer(videos, [toy.RED], out, video=False)


@pytest.fixture(scope="module")
def finished(run, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    run(out)
    return out


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def edit_manifest(out, change):
    path = out / "index/manifest.json"
    manifest = json.loads(path.read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


def test_a_disk_that_fills_at_any_write_resumes_to_the_same_result(
    run, finished, tmp_path, monkeypatch
):
    room = 0

    def fill_up(_descriptor):
        nonlocal room
        room -= 1
        if room < 0:
            raise OSError(errno.ENOSPC, "No space left on device")

    for writes in range(0, 100, 3):
        room, out, before = writes, tmp_path / str(writes), toy.ToyDetector.frames_seen
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fill_up)
            try:
                run(out)
                break
            except OSError:
                assert toy.track_files(out).items() <= toy.track_files(finished).items()
                if (out / "results.json").exists():
                    assert toy.track_files(out) == toy.track_files(finished)
        run(out)
        assert toy.track_files(out) == toy.track_files(finished)
        assert toy.ToyDetector.frames_seen - before <= 62 + 31  # at most one segment again
    assert 10 < writes < 99


def test_two_runs_cannot_share_a_folder(run, tmp_path):
    with ResultsFolder(tmp_path).claim(), pytest.raises(InputError, match="another run"):
        run(tmp_path)


def test_a_newer_format_is_refused_and_left_alone(run, copy):
    edit_manifest(copy, lambda manifest: manifest.update(format_version=99))
    for action in (lambda: run(copy), lambda: CRMOTInferencer.query(copy, "red")):
        with pytest.raises(InputError, match=r"version 99.*upgrade"):
            action()
    assert json.loads((copy / "index/manifest.json").read_text())["format_version"] == 99


def test_a_model_without_an_index_leaves_no_stale_one(run, copy):
    folder, detected = ResultsFolder(copy), toy.ToyDetector.frames_seen
    scene, digests = folder.index.scene(), folder.index.view_digests()
    folder.save(scene, digests, SceneResult(Tracks.empty(), []), {"model": "end-to-end"})
    with pytest.raises(InputError, match="no index"):
        CRMOTInferencer.query(copy, toy.RED, video=False)
    assert len(run(copy).tracks) == 360 and toy.ToyDetector.frames_seen == detected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_killed_run_resumes_with_no_row_lost_or_doubled(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # thread pools do not survive a fork
    script = toy.start(TESTS / "killing.py", tmp_path, 3)
    output, errors = script.communicate()
    assert script.returncode == 0, errors
    assert output.count("killed and resumed") == 3
