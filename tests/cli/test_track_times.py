import numpy as np
import pytest
import toy
from commands import answers, error_of, run
from media import event_times, write_tracks_in_one_file, write_video

from mmcrmot.io.formats.mot import read_tracks
from mmcrmot.io.views import open_view

FRAMES = 60
TRUTH = toy.true_tracks(FRAMES)


def video(path, view=0, rate=toy.RATE, times=None):
    return write_video(path, toy.pictures(TRUTH, view, FRAMES), rate, times=times)


def assert_everyone_is_boxed(out, view=0):
    found, truth = read_tracks(out / f"tracks/view{view + 1}.txt"), TRUTH.in_view(view)
    boxes = [
        tracks.boxes[np.lexsort((tracks.boxes[:, 1], tracks.frames))] for tracks in (found, truth)
    ]
    np.testing.assert_allclose(*boxes, atol=4)


def mosaic_of(out, text):
    return open_view(out / answers(out)[text]["folder"] / "mosaic.mp4")


@pytest.mark.parametrize("beside_continuous", [False, True])
def test_each_event_is_tracked_and_the_mosaic_skips_the_gap(track, tmp_path, beside_continuous):
    views = [video(tmp_path / "a.mkv", times=event_times(toy.RATE, [30, 30], 1800))]
    views += [video(tmp_path / "b.mp4", 1)] * beside_continuous
    run(*track("--text", toy.RED, views=views))
    for view in range(len(views)):
        assert_everyone_is_boxed(tmp_path / "out", view)
    mosaic = mosaic_of(tmp_path / "out", toy.RED)
    assert (len(mosaic), mosaic.frame_rate) == (60 + 30 * beside_continuous, toy.RATE)


def test_frames_stamped_in_bursts_give_the_same_tracks(track, tmp_path):
    seconds, ranks = np.divmod(np.arange(FRAMES), toy.RATE)
    run(*track("--no-video", views=[video(tmp_path / "a.mkv", times=seconds + ranks / 1000)]))
    assert_everyone_is_boxed(tmp_path / "out")


def test_a_time_lapse_is_tracked_and_queried_at_its_true_rate(track, tmp_path):
    run(*track("--no-video", "--rate", toy.RATE, views=[video(tmp_path / "a.mp4", rate=250)]))
    assert_everyone_is_boxed(tmp_path / "out")
    run("query", tmp_path / "out", "--text", toy.RED)
    mosaic = mosaic_of(tmp_path / "out", toy.RED)
    assert (len(mosaic), mosaic.frame_rate) == (FRAMES, toy.RATE)


def test_two_video_tracks_of_one_file_become_two_views(track, tmp_path):
    pictures = [toy.pictures(TRUTH, view, FRAMES) for view in (0, 1)]
    path = write_tracks_in_one_file(tmp_path / "a.mkv", *pictures)
    assert f"{path}#1" in error_of(*track(views=[path]))
    run(*track("--no-video", views=[f"{path}#0", f"{path}#1"]))
    for view in (0, 1):
        assert_everyone_is_boxed(tmp_path / "out", view)
