"""`mmcrmot edit`, spans, added cameras, and the search object."""

import json
import random
import shutil

import numpy as np
import pytest
import toy
from commands import answers, error_of, run

from mmcrmot import Searcher
from mmcrmot.io.formats.mot import read_tracks


@pytest.fixture
def out(track, tmp_path):
    run(*track("--text", toy.RED, "--no-video"))
    return tmp_path / "out"


def spans_of(out, text=toy.RED):
    listed = answers(out)[text]["identities"]
    return {item["id"]: [tuple(span.values()) for span in item["spans"]] for item in listed}


def ids_in(out):
    return set(read_tracks(out / "tracks/view2.txt").ids.tolist())


def test_tracks_answers_and_the_report_follow_edits_and_undoing(out, capsys):
    (red,), before = spans_of(out), toy.track_files(out)
    run("edit", out, "split", red, "--at", "0:02.5")
    assert f"id {red} is id 4" in capsys.readouterr().out
    assert spans_of(out) == {red: [(1, 0, 2.5), (2, 0, 2.5)], 4: [(1, 2.5, 6), (2, 2.5, 6)]}
    assert 'id="id-4"' in (out / "report.html").read_text()
    run("edit", out, "drop", red)
    assert list(spans_of(out)) == [4] and ids_in(out) == {1, 2, 3, 4} - {red}
    run("edit", out, "undo")
    run("edit", out, "merge", red, 4)
    assert toy.track_files(out) == before
    run("edit", out, "undo")
    run("edit", out, "undo")
    assert toy.track_files(out) == before and not list(out.rglob("*edited*"))
    assert "no edit" in error_of("edit", out, "undo")


def test_a_sliver_that_is_split_off_is_still_judged(out):
    (red,) = spans_of(out)
    run("edit", out, "split", red, "--at", "5.9")
    assert set(spans_of(out)) == {red, 4}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (["merge", 1, 2], "different places"),
        (["merge", 1, 1], "two different"),
        (["drop", 9], "no id 9"),
        (["split", 1, "--at", "1:00"], "from 0:00.0 to 0:06.0"),
    ],
)
def test_an_impossible_edit_is_refused_and_not_logged(out, edit, cause):
    assert cause in error_of("edit", out, *edit)
    assert "no edit" in error_of("edit", out, "undo")


def test_edits_survive_detecting_and_linking_again(out, track):
    (red,) = spans_of(out)
    (blue,) = Searcher(out).search("blue").identities
    run("edit", out, "split", red, "--at", 2)
    run("edit", out, "drop", blue)
    (out / "index/edits.jsonl").write_text("{")
    run(*track("--no-video", "--cfg-options", "model.scheduler.rate=10"))
    assert sorted(spans[0][1:] for spans in spans_of(out).values()) == [(0, 2), (2, 6)]
    assert len(ids_in(out)) == 3 and not Searcher(out).search("blue").identities


def test_random_edits_keep_ids_unique_and_all_undo(out):
    rng, before, done = random.Random(0), toy.track_files(out), 0
    for _ in range(12):
        first, second = rng.choices(sorted(ids_in(out)) or [1], k=2)
        split = ["split", first, "--at", rng.randrange(60) / 10]
        try:
            run("edit", out, *rng.choice([split, split, ["merge", first, second], ["drop", first]]))
            done += 1
        except SystemExit as stop:
            assert stop.code.startswith("error: ")
        rows = Searcher(out).tracks
        assert len(np.unique(np.c_[rows.views, rows.frames, rows.ids], axis=0)) == len(rows)
    for _ in range(done):
        run("edit", out, "undo")
    assert done > 4 and toy.track_files(out) == before


def test_spans_show_an_absence_and_rows_say_whether_they_were_detected(track, tmp_path, capsys):
    truth = toy.true_tracks(frames=160, views=1)
    truth = truth[(truth.ids != 1) | (truth.frames <= 31) | (truth.frames > 110)]
    video = toy.write_video(tmp_path / "away.mp4", toy.pictures(truth, 0, 160), toy.RATE)
    run(*track("--text", toy.RED, "--no-video", views=[video]))
    assert list(spans_of(tmp_path / "out").values()) == [[(1, 0, 3.1), (1, 11, 16)]]
    assert "view 1 0:00.0-0:03.1, 0:11.0-0:16.0" in capsys.readouterr().out
    rows = Searcher(tmp_path / "out").search(toy.RED).tracks
    assert rows.detected.tolist() == [n % 2 == 1 or n == 160 for n in rows.frames]


def test_a_searcher_writes_nothing_and_sees_later_edits(out):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in [out, *out.rglob("*")]}

    before, searcher = stamps(), Searcher(out)
    (green,) = searcher.search("green").identities
    assert len(searcher.search("green", threshold=0, top=2).identities) == 2
    assert stamps() == before
    run("edit", out, "drop", green)
    assert not searcher.search("green").identities


@pytest.mark.parametrize("first", [(0, 1), (0, 2)])
def test_only_an_added_camera_is_detected(config, tmp_path, first):
    videos = toy.write_scene(tmp_path, views=2)
    still = toy.pictures(toy.true_tracks(views=1), 0, 60)[:, :, ::-1]
    videos.append(toy.write_video(tmp_path / "third.mp4", np.ascontiguousarray(still), toy.RATE))
    options = ["--config", config, "--no-video", "--out"]
    run("track", *videos, "--text", toy.RED, *options, tmp_path / "whole")
    run("track", *(videos[n] for n in first), "--text", toy.RED, *options, tmp_path / "grown")
    detected = toy.ToyDetector.frames_seen
    run("track", *videos, *options, tmp_path / "grown")
    assert toy.ToyDetector.frames_seen - detected == 31
    assert toy.track_files(tmp_path / "grown") == toy.track_files(tmp_path / "whole")
    assert len(json.loads((tmp_path / "grown/results.json").read_text())["views"]) == 3


def test_another_embedder_does_not_detect_again(out, track):
    detected = toy.ToyDetector.frames_seen
    run(*track("--no-video", "--cfg-options", "model.embedder.bands=3"))
    found = next(Searcher(out).index.observations()).detections
    assert toy.ToyDetector.frames_seen == detected and len(spans_of(out)) == 1
    default = toy.MODELS.build(dict(type="ColourEmbedder")).embed([np.zeros((9, 9, 3), np.uint8)])
    assert found.embedding("appearance").shape[1] * 2 == default.shape[1]


def test_one_video_given_twice_is_two_cameras(track, videos, tmp_path):
    truth, files = toy.true_tracks(views=1), [tmp_path / "first.txt", tmp_path / "second.txt"]
    for path, people in zip(files, ([1], [2, 3]), strict=True):
        toy.write_tracks(path, truth.of_ids(people))
    run(*track("--no-video", "--detections", *files, views=videos[:1] * 2))
    assert np.bincount(Searcher(tmp_path / "out").tracks.views).tolist() == [60, 120]


def test_a_dropped_id_leaves_nothing_behind(track, videos, tmp_path):
    out = tmp_path / "out"
    run(*track("--text", toy.RED, "--no-video", views=videos[:1]))
    (red,) = spans_of(out)
    run("edit", out, "split", red % 3 + 1, "--at", 0.4)
    run("edit", out, "drop", red)
    assert not spans_of(out)
    run(*track("--no-video"))
    assert not spans_of(out) and len(read_tracks(out / "tracks/view2.txt")) == 120


def test_edits_without_the_videos_lose_nothing_silently(track, videos, tmp_path, capsys):
    out, video = tmp_path / "out", shutil.copy(videos[0], tmp_path / "cam.mp4")
    every_row = ["--cfg-options", "model.picker.type=EveryRow", "--out", tmp_path / "rows"]
    for options in ([], every_row):
        run(*track("--text", toy.RED, "--no-video", *options, views=[video]))
    (red,), away = spans_of(out), video.rename(tmp_path / "away.mp4")
    assert "moved or deleted" in error_of("edit", tmp_path / "rows", "drop", red)
    run("edit", out, "split", red, "--at", 0.1)
    run("edit", out, "split", 4, "--at", 0.3)
    assert "in no answer" in capsys.readouterr().err and 4 not in spans_of(out)
    away.rename(video)
    run("query", out, "--text", toy.RED, "--no-video")
    assert set(spans_of(out)) == {red, 4, 5}
    assert "no edit" in error_of("edit", tmp_path / "rows", "undo")
