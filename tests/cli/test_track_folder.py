import json
import shutil

import numpy as np
import pytest
import toy
from commands import answers, error_of, run

from mmcrmot import InputError
from mmcrmot.io.formats.mot import read_tracks


def test_the_same_command_twice_repeats_no_work_and_no_row(track, tmp_path):
    run(*track("--text", toy.RED, "--no-video"))
    first, detected = toy.track_files(tmp_path / "out"), toy.ToyDetector.frames_seen
    run(*track("--text", toy.RED, "--no-video"))
    assert toy.track_files(tmp_path / "out") == first
    assert toy.ToyDetector.frames_seen == detected


@pytest.mark.parametrize("option", ["model.scheduler.rate=10", "model.selector.threshold=2.0"])
def test_other_settings_answer_earlier_sentences_again(track, videos, config, tmp_path, option):
    run(*track("--text", toy.RED, "--no-video"))
    run(*track("--text", "blue", "--no-video", "--cfg-options", option))
    fresh = ["--out", tmp_path / "fresh", "--config", config, "--cfg-options", option]
    run("track", *videos, *fresh, "--text", "blue", "--text", toy.RED, "--no-video")
    assert answers(tmp_path / "out") == answers(tmp_path / "fresh")
    assert toy.track_files(tmp_path / "out") == toy.track_files(tmp_path / "fresh")


@pytest.mark.parametrize("with_receipts", [True, False], ids=["now", "as 0.1 left it"])
def test_an_edited_file_is_never_lost(track, tmp_path, capsys, with_receipts):
    out = tmp_path / "out"
    run(*track("--text", toy.RED, "--no-video"))
    if not with_receipts:
        shutil.rmtree(out / "index/written")
        shutil.rmtree(out / "index/spare")
    everyone, red = out / "tracks/view1.txt", out / answers(out)[toy.RED]["folder"] / "view2.txt"
    for path in (everyone, red):
        path.write_text(f"my {path.name}")
    run(*track("--no-video", "--cfg-options", "model.selector.threshold=0.4"))
    assert everyone.read_text() == "my view1.txt"  # same tracks, so the edit still holds
    run(*track("--no-video", "--cfg-options", "model.scheduler.rate=10"))
    kept = {path.name: path.read_text() for path in out.rglob("*edited*")}
    assert kept == {"view1.edited-1.txt": "my view1.txt", "view2.edited-1.txt": "my view2.txt"}
    assert len(read_tracks(everyone)) == 180 and len(read_tracks(red)) == 60
    assert "view1.edited-1.txt" in capsys.readouterr().err


def test_a_stopped_run_with_another_detector_costs_neither_run_its_work(
    track, tmp_path, monkeypatch
):
    out, detect, other = tmp_path / "out", toy.ToyDetector.detect, "model.scheduler.rate=10"
    run(*track("--text", toy.RED, "--no-video"))
    before, start = toy.track_files(out), toy.ToyDetector.frames_seen

    def stop_late(self, frames):
        if toy.ToyDetector.frames_seen == start + 70:
            raise InputError("stopped")
        return detect(self, frames)

    with monkeypatch.context() as patch:
        patch.setattr(toy.ToyDetector, "detect", stop_late)
        assert "stopped" in error_of(*track("--cfg-options", other))
    again = shutil.copytree(out, tmp_path / "again")
    run("query", out, "--text", toy.RED, "--no-video")
    run(*track("--no-video"))
    assert toy.track_files(out) == before and toy.ToyDetector.frames_seen == start + 70
    run(*track("--no-video", "--cfg-options", other, "--out", again))
    assert toy.ToyDetector.frames_seen == start + 70 + 120 - 60
    assert len(list(again.glob("index/detections/*/*"))) == 4


def test_a_folder_with_other_videos_results_is_refused(track, videos, tmp_path):
    run(*track("--no-video"))
    before = toy.track_files(tmp_path / "out")
    assert "other videos" in error_of(*track(views=videos[::-1]))
    assert toy.track_files(tmp_path / "out") == before
    run("query", tmp_path / "out", "--text", toy.RED, "--no-video")
    assert len(answers(tmp_path / "out")[toy.RED]["identities"]) == 1


@pytest.mark.parametrize(
    "name", ["results.json", "report.html", "tracks/view1.txt", "index/a", "queries/a/b"]
)
def test_a_users_file_is_never_overwritten(track, tmp_path, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    assert "choose another folder" in error_of(*track())
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["mine"]


def test_results_may_lie_beside_videos_with_equal_names(track, videos, tmp_path):
    copies = [tmp_path / "out" / folder / "cam.mp4" for folder in ("salle à manger", "b")]
    for video, copy in zip(videos, copies, strict=True):
        copy.parent.mkdir(parents=True)
        shutil.copy(video, copy)
    run(*track("--no-video", views=copies))
    views = json.loads((tmp_path / "out/results.json").read_text())["views"]
    assert [view["source"] for view in views] == list(map(str, copies))
    assert all(len(read_tracks(tmp_path / "out" / view["tracks"])) == 180 for view in views)
    assert copies[0].read_bytes() == videos[0].read_bytes()


def test_sentences_stay_text_and_never_share_a_folder(track, tmp_path, capsys):
    texts = ["../../red", "red/", "RED", "=red()", "<script>red", "红色", "蓝色", "🎈", "a\x1b[2J"]
    run(*track("--no-video", *(part for text in texts for part in ("--text", text))))
    found = answers(tmp_path / "out")
    folders = {(tmp_path / "out" / query["folder"]).resolve() for query in found.values()}
    assert list(found) == texts and len({str(f).lower() for f in folders}) == len(texts)
    assert {folder.parent for folder in folders} == {tmp_path / "out/queries"}
    assert "\x1b" not in capsys.readouterr().out


def test_a_changed_answer_does_not_keep_its_old_mosaic(track, tmp_path, monkeypatch):
    out = tmp_path / "out"
    run(*track("--text", toy.RED))
    mosaic = out / answers(out)[toy.RED]["folder"] / "mosaic.mp4"
    run("query", out, "--text", toy.RED, "--no-video")
    assert mosaic.exists()
    monkeypatch.setattr(toy.ToyScorer, "encode_texts", lambda *_: np.array([[0, 0, 1]]))
    run("query", out, "--text", toy.RED, "--no-video")
    assert not mosaic.exists()


def test_a_detector_that_cannot_run_leaves_the_index_usable(track, tmp_path, monkeypatch):
    def refuse(*_):
        raise InputError("no such class")

    run(*track("--no-video"))
    chunks = sorted(tmp_path.glob("out/index/detections/*/*"))
    monkeypatch.setattr(toy.ToyDetector, "detect", refuse)
    assert "no such class" in error_of(*track("--cfg-options", "model.scheduler.rate=10"))
    assert chunks and sorted(tmp_path.glob("out/index/detections/*/*")) == chunks
    run("query", tmp_path / "out", "--text", toy.RED, "--no-video")
    assert len(answers(tmp_path / "out")[toy.RED]["identities"]) == 1
