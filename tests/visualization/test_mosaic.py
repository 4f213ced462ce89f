from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from media import event_times, number_of, numbered_frames, write_images, write_video

from mmcrmot.errors import InputError
from mmcrmot.io.views import FrameReader, open_scene, open_view, read_frames
from mmcrmot.structures import Scene, Tracks
from mmcrmot.visualization import MosaicJob, colour_of, mosaic, write_mosaics

NO_TRACKS = Tracks.empty()
ORANGE = (220, 120, 40)


def write(scene, folder, tracks=NO_TRACKS, caption="Someone"):
    write_mosaics(scene, [MosaicJob(folder / "mosaic.mp4", caption, tracks)])
    return open_view(folder / "mosaic.mp4")


def tiles_of(result, scene):
    """For each view, its tile in every frame of a mosaic."""
    layout = mosaic.layout_of(scene)
    frames = np.stack(list(read_frames(result, range(1, len(result) + 1))))[:, -layout.height :]
    return [frames[:, t.top : t.top + t.height, t.left : t.left + t.width] for t in layout.tiles]


def duration_of(result):
    with av.open(str(result.source)) as container:
        return container.duration / av.time_base


def wide_video(path, count, rate=25, **settings):
    """Wide, so that the mosaic is small and quick."""
    return write_video(path, numbered_frames(count, 128, 32), rate, **settings)


@pytest.mark.parametrize("rate", [Fraction(30000, 1001), Fraction(24999, 1000), 7])
def test_it_plays_in_a_browser_at_the_rate_and_length_of_its_input(tmp_path, rate):
    result = write(open_scene([wide_video(tmp_path / "a.mp4", 20, rate)]), tmp_path)
    assert (len(result), result.frame_rate) == (20, rate)
    assert duration_of(result) == pytest.approx(float(20 / rate), abs=0.002)
    with av.open(str(result.source)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    data = result.source.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


def test_a_variable_rate_keeps_every_frame_and_its_time(tmp_path):
    times = np.cumsum([0, *np.random.default_rng(0).choice([0.01, 0.04, 0.3], 19)])
    scene = open_scene([wide_video(tmp_path / "a.mp4", 20, times=times)])
    result = write(scene, tmp_path)
    np.testing.assert_allclose(result.timestamps, times, atol=1e-4)
    assert duration_of(result) == pytest.approx(scene.end_time, abs=0.002)
    assert list(map(number_of, tiles_of(result, scene)[0])) == list(range(1, 21))


def test_views_are_aligned_by_time_and_dimmed_once_over(tmp_path):
    scene = open_scene(
        [wide_video(tmp_path / "a.mp4", 5, 15), wide_video(tmp_path / "b.mp4", 6, 30)]
    )
    result = write(scene, tmp_path)
    slow, fast = tiles_of(result, scene)
    assert result.frame_rate == 30
    assert list(map(number_of, slow)) == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    assert list(map(number_of, fast[:6])) == [1, 2, 3, 4, 5, 6]
    assert fast[6:, 50:].max() < 80


@pytest.mark.parametrize("gap", [5, 3600])
def test_time_in_which_no_view_records_is_skipped(tmp_path, gap):
    times = event_times(10, [6, 1, 5], gap)
    scene = open_scene([wide_video(tmp_path / "a.mkv", 12, 10, times=times)])
    result = write(scene, tmp_path)
    np.testing.assert_allclose(result.timestamps, np.arange(12) / 10, atol=1e-4)
    assert list(map(number_of, tiles_of(result, scene)[0])) == list(range(1, 13))


def test_a_view_is_dimmed_between_its_events_while_another_records(tmp_path):
    events = wide_video(tmp_path / "a.mkv", 6, 5, times=[0, 0.2, 3, 3.2, 900, 900.2])
    scene = open_scene([events, wide_video(tmp_path / "b.mp4", 20, 5)])
    result = write(scene, tmp_path)
    assert duration_of(result) == pytest.approx(4.4, abs=0.002)
    triggered, continuous = tiles_of(result, scene)
    lit = [position for position, tile in enumerate(triggered) if tile[50:].max() > 120]
    assert lit == [0, 1, 15, 16, 20, 21]
    assert list(map(number_of, triggered[lit])) == [1, 2, 3, 4, 5, 6]
    assert list(map(number_of, continuous[:20])) == list(range(1, 21))


def test_a_slow_view_keeps_its_duration(tmp_path):
    scene = open_scene([wide_video(tmp_path / "a.mp4", 4)], rate=1 / 60)
    assert duration_of(write(scene, tmp_path)) == pytest.approx(240)


def test_a_clipped_view_is_blank_until_it_begins(tmp_path):
    view = open_view(wide_video(tmp_path / "a.mp4", 9))
    scene = Scene((view.clip(5, 8), replace(view.clip(1, 2), offset=6 / 25)))
    first, late = tiles_of(write(scene, tmp_path), scene)
    assert list(map(number_of, first)) == [5, 6, 7, 8]
    assert list(map(number_of, late)) == [0, 0, 1, 2]


def test_mixed_views_keep_their_shape_and_colour_and_get_their_boxes(tmp_path):
    upright = np.full((96, 48, 3), ORANGE, np.uint8)
    upright[72:] = 0
    odd = np.full((47, 65, 3), ORANGE, np.uint8)
    sources = [
        write_video(tmp_path / "turned.mp4", [np.rot90(upright)] * 2, rotation=-90),
        write_images(tmp_path / "odd", [odd] * 2),
        write_video(tmp_path / "full_range.avi", [odd] * 2, codec="mjpeg", pix_fmt="yuvj444p"),
    ]
    scene = open_scene(sources)
    tracks = Tracks.build([0, 1], 2, 3, [[12, 24, 36, 60], [16.25, 20, 99, 99]])
    tiles = tiles_of(write(scene, tmp_path, tracks), scene)
    for view, (plain, *_) in zip(scene.views, tiles, strict=True):
        height, width = plain.shape[:2]
        assert width / height == pytest.approx(view.width / view.height, rel=0.02)
        np.testing.assert_allclose(plain[height // 2, width // 2], ORANGE, atol=6)
    assert tiles[0][0, -10].max() < 10
    for plain, boxed in tiles[:2]:
        row, edge = len(plain) * 11 // 20, 2 * round(plain.shape[1] / 8)
        np.testing.assert_allclose(plain[row, edge], ORANGE, atol=8)
        np.testing.assert_allclose(boxed[row, edge], colour_of(3), atol=70)


def test_pixels_that_are_not_square_are_stretched(tmp_path):
    path = wide_video(tmp_path / "a.mp4", 1, options={"x264-params": "sar=2/1"})
    (tile,) = mosaic.layout_of(open_scene([path])).tiles
    assert tile.width / tile.height == pytest.approx(8, rel=0.02)


@pytest.mark.parametrize("order", [1, -1])
def test_views_with_different_colour_matrices_keep_their_colours(tmp_path, order):
    frames = np.full((1, 32, 128, 3), ORANGE, np.uint8)
    sources = [
        write_video(tmp_path / "hd.mp4", frames, options={"colorspace": "bt709"}),
        write_video(tmp_path / "sd.mp4", frames),
    ]
    scene = open_scene(sources[::order])
    colours = [next(read_frames(view, [1]))[16, 64] for view in scene.views]
    shown = [tile[0, -20, -20] for tile in tiles_of(write(scene, tmp_path), scene)]
    np.testing.assert_allclose(shown, colours, atol=4)


def test_jobs_share_decodes_without_sharing_boxes(tmp_path, monkeypatch):
    scene = open_scene([wide_video(tmp_path / "a.mp4", 3)])
    people = [Tracks.build(0, [2], identity, [[40, 8, 60, 30]]) for identity in (1, 2, 3)]
    alone = write(scene, tmp_path, people[1]).source.read_bytes()
    readers = []
    monkeypatch.setattr(mosaic, "FrameReader", lambda v: readers.append(v) or FrameReader(v))
    monkeypatch.setattr(mosaic, "_JOBS_PER_PASS", 2)
    jobs = [
        MosaicJob(tmp_path / f"{i}/é.mp4", "Someone", tracks) for i, tracks in enumerate(people)
    ]
    write_mosaics(scene, jobs)
    assert len(readers) == 2
    assert [job.path.read_bytes() == alone for job in jobs] == [False, True, False]


def test_a_failure_leaves_the_earlier_video_alone(tmp_path):
    images = write_images(tmp_path / "images", numbered_frames(3, 128, 32))
    scene = open_scene([images])
    earlier = write(scene, tmp_path / "out").source.read_bytes()
    (images / "000003.png").unlink()
    with pytest.raises(InputError, match="000003"):
        write(scene, tmp_path / "out", caption="Another")
    assert [path.read_bytes() for path in (tmp_path / "out").iterdir()] == [earlier]
