import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
import torch
import toy
from commands import answers, error_of, run
from media import write_images, write_video
from PIL import ExifTags, Image

from mmcrmot import CRMOTInferencer
from mmcrmot.io.formats.mot import read_tracks


def test_a_sentence_file_saved_on_windows_reads_as_a_clean_one(track, tmp_path):
    (tmp_path / "texts.txt").write_bytes(b"\xef\xbb\xbfred \r\n\r\n blue\r\nred\r\n")
    run(*track("--no-video", "--text-file", tmp_path / "texts.txt"))
    assert list(answers(tmp_path / "out")) == ["red", "blue"]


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
        (["--cfg-options", "model.scheduler.rate=1", "=2"], "pairs, not =2"),
        (["--cfg-options", "model.detector.target=[person,car"], "brackets"),
        (["--rate", "1", "2", "3"], "one for each"),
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
