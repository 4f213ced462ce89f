import json
import shutil
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import tiny_crtracker
import torch
import toy
from media import write_images, write_video
from PIL import ExifTags, Image

from mmcrmot import CRMOTInferencer, InputError
from mmcrmot.cli.main import main
from mmcrmot.config import load_config
from mmcrmot.engine.runner import run_test
from mmcrmot.engine.training import run_training
from mmcrmot.io.mot import read_tracks, write_tracks
from mmcrmot.registry import MODELS

TOOLS = Path(__file__).parents[2] / "tools"


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return toy.write_scene(tmp_path_factory.mktemp("scenes") / "lanes")


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return toy.write_config(tmp_path_factory.mktemp("config"))


@MODELS.register_module(force=True)
class WeightedScorer(toy.ToyScorer):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))


def run(*arguments):
    main(list(map(str, arguments)))


def error_of(*arguments):
    with pytest.raises(SystemExit) as stop:
        run(*arguments)
    message = str(stop.value.code)
    assert message.startswith("error: ") and "\n" not in message
    return message


@pytest.fixture
def track(videos, config, tmp_path):
    """The arguments of a track command into `tmp_path / "out"`."""

    def arguments(*options, views=videos):
        return ["track", *views, "--out", tmp_path / "out", "--config", config, *options]

    return arguments


def answers(out):
    queries = json.loads((out / "results.json").read_text())["queries"]
    return {query["text"]: query for query in queries}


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


def test_the_command_the_api_and_the_runner_agree(track, videos, config, tmp_path):
    texts = [toy.RED, "a person in yellow"]
    run(*track("--text", texts[0], "--text", texts[1], "--no-video"))
    CRMOTInferencer(config)(videos, texts, tmp_path / "api", video=False)
    options = ["--cfg-options", f"data_root={videos[0].parents[1]}"]
    script = toy.start(TOOLS / "test.py", config, "--work-dir", tmp_path / "runner", *options)
    log, errors = script.communicate()
    assert script.returncode == 0, errors
    assert "paper/CVRIDF1: 100.0" in log
    expected = toy.track_files(tmp_path / "out")
    assert len(expected) == 6
    assert toy.track_files(tmp_path / "api") == expected
    assert toy.track_files(tmp_path / "runner/results/lanes") == expected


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


def test_the_same_command_twice_repeats_no_work_and_no_row(track, tmp_path):
    run(*track("--text", toy.RED, "--no-video"))
    first, detected = toy.track_files(tmp_path / "out"), toy.ToyDetector.frames_seen
    run(*track("--text", toy.RED, "--no-video"))
    assert toy.track_files(tmp_path / "out") == first
    assert toy.ToyDetector.frames_seen == detected


def test_other_settings_leave_no_stale_answer_and_keep_the_users_files(track, tmp_path, capsys):
    out = tmp_path / "out"
    run(*track("--text", toy.RED, "--no-video"))
    note = out / answers(out)[toy.RED]["folder"] / "note.txt"
    note.write_text("mine")
    run(*track("--text", "blue", "--no-video", "--cfg-options", "model.scheduler.rate=10"))
    assert list(answers(out)) == ["blue"] and toy.RED in capsys.readouterr().err
    assert list(note.parent.iterdir()) == [note]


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


def test_a_sentence_file_saved_on_windows_reads_as_a_clean_one(track, tmp_path):
    (tmp_path / "texts.txt").write_bytes(b"\xef\xbb\xbfred \r\n\r\n blue\r\nred\r\n")
    run(*track("--no-video", "--text-file", tmp_path / "texts.txt"))
    assert list(answers(tmp_path / "out")) == ["red", "blue"]


def test_detection_files_take_the_detectors_place(track, tmp_path):
    truth, files = toy.true_tracks(), [tmp_path / "a.txt", tmp_path / "b.txt"]
    for view, path in enumerate(files):
        write_tracks(path, truth.of_ids([1, 3]).in_view(view))
    run(*track("--no-video", "--detections", *files))
    found = read_tracks(tmp_path / "out/tracks/view2.txt")
    assert len(found) == 120 and len(set(found.ids)) == 2
    assert "2 detection files" in error_of(*track("--detections", files[0]))


def test_unequal_rates_and_lengths_are_aligned_by_time(track, videos, tmp_path):
    slow = toy.pictures(toy.true_tracks(), 1, 60)[:50:2]
    folder = tmp_path / "slow"
    write_images(folder, slow)
    run(*track("--no-video", "--fps", 5, views=[videos[0], folder]))
    first, second = (read_tracks(tmp_path / f"out/tracks/view{k}.txt") for k in (1, 2))
    assert (first.frames.max(), second.frames.max()) == (60, 25)
    assert set(first.ids) == set(second.ids) == {1, 2, 3}


@pytest.mark.parametrize("frames", [1, 12])
def test_a_camera_that_sees_nobody_gets_an_empty_file(track, tmp_path, frames):
    blank = write_video(tmp_path / "blank.mp4", np.zeros((frames, 48, 64, 3), np.uint8))
    run(*track("--text", toy.RED, views=[blank]))
    assert set(toy.track_files(tmp_path / "out").values()) == {""}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--text", " . "], "empty"),
        (["--text", "red " * 300], "limit is 1000"),
        (["--text-file", "absent.txt"], "absent.txt"),
        (["--config", "zeroshot"], "zero_shot"),
        (["--config", "crtracker_resnet18"], "neither a file"),
        (["--checkpoint", "absent.pth"], "absent.pth"),
        (["--device", "cuda:63"], "--device cpu"),
        (["--device", "gpu"], "unknown device"),
        (["--cfg-options", "rate"], "KEY=VALUE"),
        (["--cfg-options", "model.selector.threshold=0,6"], "needs a number"),
        (["--cfg-options", "model.selector.threshold=high"], "needs a number"),
        (["--cfg-options", "model.scorer.type=WeightedScorer"], "tools/train.py"),
        (["--cfg-options", "model.scheduler.rat=1"], "rat"),
        (["--cfg-options", "modle.scheduler.rate=1"], "modle"),
        (["--cfg-options", "model.scheduler.type=Absent"], "Absent"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(track, tmp_path, options, cause):
    assert cause in error_of(*track(*options))
    assert not (tmp_path / "out").exists()


def test_help_and_bad_videos_need_no_torch(tmp_path):
    script = (
        "import sys; from mmcrmot.cli.main import main\n"
        "try: main(sys.argv[1:])\n"
        "finally: print('torch' in sys.modules)"
    )
    assert toy.start("-c", script, "--help").communicate()[0].endswith("False\n")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("no video")
    for name in ("absent.mp4", "empty.mp4", "text.mp4"):
        arguments = "track", tmp_path / name, "--out", tmp_path
        output, errors = toy.start("-c", script, *arguments).communicate()
        assert output == "False\n" and name in errors and len(errors.splitlines()) == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused(track):
    assert "--device cpu" in error_of(*track("--device", "cuda"))


def test_tagged_clips_and_photos_are_tracked_upright(track, tmp_path):
    truth = toy.true_tracks(20, views=1)
    sideways = np.rot90(toy.pictures(truth, 0, 20), axes=(1, 2))
    clip = write_video(tmp_path / "phone.mp4", sideways, toy.RATE, rotation=-90)
    (tmp_path / "photos").mkdir()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for number, image in enumerate(sideways, 1):
        Image.fromarray(image).save(tmp_path / f"photos/{number}.jpg", exif=exif)
    run(*track("--text", toy.RED, "--no-video", "--fps", 10, views=[clip, tmp_path / "photos"]))
    folder = tmp_path / "out" / answers(tmp_path / "out")[toy.RED]["folder"]
    for name in ("view1.txt", "view2.txt"):
        found = read_tracks(folder / name)
        np.testing.assert_allclose(found.boxes, truth.of_ids([1]).boxes, atol=4)


def test_a_longer_video_costs_no_memory_for_its_frames(config, tmp_path):
    inferencer, peaks = CRMOTInferencer(config), []
    for frames in (10, 40, 400):  # the first run pays for imports
        videos = toy.write_scene(tmp_path / f"scene{frames}", frames, views=1)
        tracemalloc.start()
        inferencer(videos, [toy.RED], tmp_path / f"out{frames}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 40 * toy.WIDTH * toy.HEIGHT * 3


def test_a_sentence_file_has_plain_spaces_and_its_bad_line_is_named(track, tmp_path):
    path = tmp_path / "texts.txt"
    for content, cause in [
        (b"red\n---\n", "texts.txt, line 2: the sentence '---' is empty"),
        ("red".encode("utf-16-le"), "texts.txt, line 1: it holds control characters"),
    ]:
        path.write_bytes(content)
        assert cause in error_of(*track("--text-file", path))
    path.write_text("in\N{NO-BREAK SPACE}red\nin \tred\n", encoding="utf-8")
    run(*track("--no-video", "--text-file", path))
    assert list(answers(tmp_path / "out")) == ["in red"]


def test_a_changed_answer_does_not_keep_its_old_mosaic(track, tmp_path, monkeypatch):
    out = tmp_path / "out"
    run(*track("--text", toy.RED, "--no-video"))
    mosaic = out / answers(out)[toy.RED]["folder"] / "mosaic.mp4"
    mosaic.touch()
    run("query", out, "--text", toy.RED, "--no-video")
    assert mosaic.exists()
    monkeypatch.setattr(toy.ToyScorer, "encode_texts", lambda *_: np.array([[0, 0, 1]]))
    run("query", out, "--text", toy.RED, "--no-video")
    assert not mosaic.exists()


def test_a_detector_that_cannot_run_leaves_the_index_usable(track, tmp_path, monkeypatch):
    def refuse(*_):
        raise InputError("no such class")

    run(*track("--no-video"))
    chunks = sorted(tmp_path.glob("out/index/observations/*"))
    monkeypatch.setattr(toy.ToyDetector, "detect", refuse)
    assert "no such class" in error_of(*track("--cfg-options", "model.scheduler.rate=10"))
    assert chunks and sorted(tmp_path.glob("out/index/observations/*")) == chunks
    run("query", tmp_path / "out", "--text", toy.RED, "--no-video")
    assert len(answers(tmp_path / "out")[toy.RED]["identities"]) == 1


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


def scoring_config(config, data_root, work_dir, options=None):
    return load_config(
        config, {"data_root": str(data_root), "work_dir": str(work_dir)} | (options or {})
    )


def test_the_runner_refuses_before_the_first_frame(videos, config, tmp_path):
    unlabelled, detected = tmp_path / "unlabelled", toy.ToyDetector.frames_seen
    shutil.copytree(videos[0].parent, unlabelled, ignore=shutil.ignore_patterns("gt"))
    for root, options, cause in [
        (tmp_path / "absent", {}, "absent does not exist"),
        (unlabelled, {}, "found no scene"),
        (videos[0].parent, {"model.scorer.type": "WeightedScorer"}, "tools/train.py"),
    ]:
        with pytest.raises(InputError, match=cause):
            run_test(scoring_config(config, root, tmp_path / "run", options))
    assert toy.ToyDetector.frames_seen == detected


def test_the_runner_keeps_the_results_of_other_videos(videos, config, tmp_path):
    out = tmp_path / "results/lanes"
    CRMOTInferencer(config)(videos[::-1], [toy.RED], out, video=False)
    before = toy.track_files(out)
    with pytest.raises(InputError, match="other videos"):
        run_test(scoring_config(config, videos[0].parent, tmp_path))
    assert toy.track_files(out) == before
    assert CRMOTInferencer.query(out, toy.RED, video=False).answers[0].identities


def test_the_runner_holds_its_folder_only_while_it_tracks(videos, config, tmp_path, monkeypatch):
    def track_too(*_):
        CRMOTInferencer(config)(videos, [], tmp_path / "results/lanes", video=False)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="another run"):
        patch.setattr(toy.ToyScorer, "encode_texts", track_too)
        run_test(scoring_config(config, videos[0].parent, tmp_path))
    track_too()


def test_a_person_who_walks_off_the_edge_keeps_finite_boxes(track, tmp_path):
    images = np.full((20, 96, 96, 3), 128, np.uint8)
    for step, image in enumerate(images):
        image[20:68, 40 + 4 * step : 60 + 4 * step] = toy.COLOURS["red"]
    run(
        *track("--text", toy.RED, "--no-video", views=[write_video(tmp_path / "a.mp4", images, 10)])
    )
    found = read_tracks(tmp_path / "out/tracks/view1.txt")
    assert set(found.ids) == {1} and 10 <= found.frames.max() <= 15
    assert np.isfinite(found.boxes).all()


def test_a_checkpoint_with_pickled_objects_or_missing_keys_is_refused(track, tmp_path):
    checkpoint = tmp_path / "weights.pth"
    options = "--checkpoint", checkpoint, "--cfg-options", "model.scorer.type=WeightedScorer"
    weights = {"scorer.weight": torch.ones(1)}
    torch.save({"state_dict": weights, "meta": Fraction(1, 3)}, checkpoint)
    assert "pickle" in error_of(*track(*options))
    torch.save({"state_dict": {"other": torch.ones(1)}}, checkpoint)
    assert "scorer.weight" in error_of(*track(*options))
    torch.save({"state_dict": weights}, checkpoint)
    run(*track("--no-video", *options))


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
