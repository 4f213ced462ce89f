import json
import shutil
from pathlib import Path

import av
import tiny_crtracker
import toy
from commands import answers, error_of, run

from mmcrmot import CRMOTInferencer
from mmcrmot.engine.training import run_training
from mmcrmot.io.formats.mot import read_tracks, write_tracks


def test_track_follows_the_described_person_in_every_view(track, videos, tmp_path, capsys):
    run(*track("--text", toy.RED, "--text", "a person in yellow"))
    table, out = capsys.readouterr().out, tmp_path / "out"
    red, yellow = answers(out).values()
    assert len(red["identities"]) == 1 and f"id {red['identities'][0]['id']} " in table
    assert yellow["identities"] == [] and yellow["near_misses"] and "nobody matches" in table
    assert (out / yellow["folder"] / "view2.txt").read_text() == ""
    with av.open(str(out / red["folder"] / "mosaic.mp4")) as mosaic:
        assert mosaic.streams.video[0].frames == 60

    run("eval", "--gt", videos[0].parent, "--pred", out, "--json")
    assert json.loads(capsys.readouterr().out)["CVRIDF1"] == 100


def test_query_adds_answers_without_detecting(track, tmp_path):
    run(*track("--text", toy.RED, "--no-video"))
    detected = toy.ToyDetector.frames_seen
    run("query", tmp_path / "out", "--text", "green or blue", "--no-video")
    assert toy.ToyDetector.frames_seen == detected
    counts = {text: len(query["identities"]) for text, query in answers(tmp_path / "out").items()}
    assert counts == {toy.RED: 1, "green or blue": 2}


def test_query_without_its_videos_writes_tracks_and_says_why(track, videos, tmp_path, capsys):
    copy = Path(shutil.copy(videos[0], tmp_path))
    run(*track("--no-video", views=[copy]))
    copy.unlink()
    run("query", tmp_path / "out", "--text", toy.RED)
    folder = tmp_path / "out" / answers(tmp_path / "out")[toy.RED]["folder"]
    assert len(read_tracks(folder / "view1.txt")) == 60
    assert "no mosaic" in capsys.readouterr().err and not (folder / "mosaic.mp4").exists()


def test_detection_files_take_the_detectors_place(track, tmp_path):
    truth, files = toy.true_tracks(), [tmp_path / "a.txt", tmp_path / "b.txt"]
    for view, path in enumerate(files):
        write_tracks(path, truth.of_ids([1, 3]).in_view(view))
    run(*track("--no-video", "--detections", *files))
    found = read_tracks(tmp_path / "out/tracks/view2.txt")
    assert len(found) == 120 and len(set(found.ids)) == 2
    assert "2 detection files" in error_of(*track("--detections", files[0]))


def test_the_api_takes_one_path_in_place_of_a_list(videos, config, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copy(videos[0], tmp_path / "a.mp4")
    write_tracks(tmp_path / "a.txt", toy.true_tracks().of_ids([1]).in_view(0))
    assert len(CRMOTInferencer(config, detections="~/a.txt")("~/a.mp4").tracks) == 60


def test_trackeval_loads_the_tracks_unchanged(track, videos, tmp_path):
    from trackeval.datasets import MotChallenge2DBox

    run(*track("--no-video"))
    settings = {
        "GT_FOLDER": str(videos[0].parent / "gt"),
        "GT_LOC_FORMAT": "{gt_folder}/{seq}.txt",
        "TRACKERS_FOLDER": str(tmp_path),
        "TRACKERS_TO_EVAL": ["out"],
        "TRACKER_SUB_FOLDER": "tracks",
        "SEQ_INFO": {"view1": 60, "view2": 60},
        "SKIP_SPLIT_FOL": True,
        "DO_PREPROC": False,
    }
    dataset = MotChallenge2DBox(settings)
    for view in ("view1", "view2"):
        # This step refuses an id that occurs twice in a frame.
        data = dataset.get_preprocessed_seq_data(
            dataset.get_raw_seq_data("out", view), "pedestrian"
        )
        assert (data["num_tracker_dets"], data["num_tracker_ids"]) == (180, 3)


def test_track_and_query_load_a_training_checkpoint_until_it_changes(tmp_path):
    scene = tiny_crtracker.write_scene(tmp_path / "scene", frames=2)
    config, out = tiny_crtracker.tiny_config(tmp_path, scene, epochs=1), tmp_path / "out"
    run_training(config)
    config.dump(tmp_path / "own.py")
    checkpoint = Path(config.work_dir, "epoch_1.pth")
    model = ["--config", tmp_path / "own.py", "--checkpoint", checkpoint]
    run(
        "track", scene / "view1", scene / "view2", "--out", out, "--no-video", "--text", "a", *model
    )
    run("query", out, "--no-video", "--text", "A man in a red coat.")
    assert list(answers(out)) == ["a", "A man in a red coat."]
    shutil.copy(config.load_from, checkpoint)
    assert "has changed" in error_of("query", out, "--text", "a")
