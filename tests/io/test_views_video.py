import shutil
import wave
import weakref
from fractions import Fraction

import av
import numpy as np
import pytest
from media import all_numbers, number_of, numbered_frames, write_video

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.video import decoder as video_decoder
from mmcrmot.io.views import FrameReader, open_scene, open_view, read_frames

pytestmark = pytest.mark.filterwarnings("error::mmcrmot.errors.InputWarning")

X264 = {"g": "10", "bf": "3", "x264-params": "b-adapt=0:scenecut=0"}
OPEN_GOP = {**X264, "x264-params": "b-adapt=0:scenecut=0:open-gop=1"}
X265 = {"g": "10", "x265-params": "log-level=none"}
KINDS = {
    "h264.mp4": dict(options=X264),
    "h264.mov": dict(options=X264),
    "h264.mkv": dict(options=X264),
    "h264.avi": dict(options=X264),
    "h264.ts": dict(options=X264),
    "h264.flv": dict(options=X264),
    "bare.h264": dict(options=X264),
    "open_gop.mp4": dict(options=OPEN_GOP),
    "refresh.mp4": dict(options={"g": "10", "x264-params": "intra-refresh=1"}),
    "fragments.mp4": dict(options=X264, container_options={"movflags": "frag_keyframe+empty_moov"}),
    "hevc.mp4": dict(codec="libx265", options=X265),
    "hevc10.mkv": dict(codec="libx265", pix_fmt="yuv420p10le", options=X265),
    "mjpeg.avi": dict(codec="mjpeg", pix_fmt="yuvj420p"),
    "mpeg4.avi": dict(codec="mpeg4", options={"g": "10"}),
    "mpeg4_reordered.avi": dict(codec="mpeg4", options={"g": "10", "bf": "2"}),
    "mpeg2.mpg": dict(codec="mpeg2video", options={"g": "10", "bf": "2"}),
    "vp9.webm": dict(codec="libvpx-vp9", options={"g": "10", "deadline": "realtime"}),
    "grey.mkv": dict(codec="ffv1", pix_fmt="gray"),
    "rgb.mov": dict(codec="png", pix_fmt="rgb24"),
    "longer_sound.mp4": dict(options=X264, audio_seconds=4),
    "longer_sound.mkv": dict(options=X264, audio_seconds=4),
    "timecode.mov": dict(timecode="01:00:00:00"),
}


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_is_read_in_order_and_at_random(tmp_path, name):
    view = open_view(write_video(tmp_path / name, numbered_frames(60), **KINDS[name]))
    assert (view.width, view.height, view.frame_rate) == (64, 48, 25)
    np.testing.assert_allclose(view.timestamps, np.arange(60) / 25)
    frames = list(read_frames(view, range(1, 61)))
    assert [number_of(image) for image in frames] == list(range(1, 61))
    with FrameReader(view) as reader:
        for number in [60, 1, 1, *np.random.default_rng(0).integers(1, 61, 25)]:
            image = reader.read(number)
            np.testing.assert_array_equal(image, frames[number - 1])
            image[:] = 0  # must not reach the next read


@pytest.mark.parametrize(("count", "width", "height"), [(1, 64, 48), (3, 65, 47)])
def test_one_frame_and_odd_sizes(tmp_path, count, width, height):
    frames = numbered_frames(count, width, height)
    view = open_view(write_video(tmp_path / "a.mp4", frames, pix_fmt="yuv444p"))
    np.testing.assert_allclose(list(read_frames(view, range(1, len(view) + 1))), frames, atol=12)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_tagged_clip_is_read_as_displayed(tmp_path, rotation, mirrored):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :32] = 200
    view = open_view(
        write_video(tmp_path / "a.mp4", [stored], rotation=rotation, mirrored=mirrored)
    )
    shown = np.rot90(stored, rotation // 90)[:, :: -1 if mirrored else 1]
    (image,) = read_frames(view, [1])
    assert (view.height, view.width, 3) == shown.shape
    assert image.flags.c_contiguous
    np.testing.assert_allclose(image, shown, atol=12)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("rate", [Fraction(30000, 1001), Fraction(24999, 1000)])
def test_fractional_rates_are_kept(tmp_path, rate, suffix):
    view = open_view(write_video(tmp_path / f"a.{suffix}", numbered_frames(40), rate), fps=10)
    assert float(view.frame_rate) == pytest.approx(float(rate), abs=1e-4)


def test_a_variable_rate_keeps_each_time(tmp_path):
    times = np.cumsum([0, *np.random.default_rng(0).choice([0.02, 0.04, 0.3], 29)])
    view = open_view(write_video(tmp_path / "a.mp4", numbered_frames(30), times=times))
    np.testing.assert_allclose(view.timestamps, times, atol=1e-6)
    assert float(view.frame_rate) == pytest.approx(29 / times[-1])
    assert all_numbers(view) == list(range(1, 31))


def test_fps_times_a_stream_without_times(tmp_path):
    view = open_view(write_video(tmp_path / "a.h264", numbered_frames(5)), fps=10)
    np.testing.assert_allclose(view.timestamps, np.arange(5) / 10)


def test_views_of_different_rate_and_length_are_aligned_by_time(tmp_path):
    slow = write_video(tmp_path / "slow.mp4", numbered_frames(10), 15)
    fast = write_video(tmp_path / "fast.mkv", numbered_frames(12, 32, 64), 30)
    scene = open_scene([slow, str(fast)])
    steps = [scene.step_at(tick).frames for tick in range(scene.num_ticks)]
    assert steps[:3] == [{0: 1, 1: 1}, {1: 2}, {0: 2, 1: 3}]
    assert steps[-1] == {0: 10}
    assert [(view.width, view.height) for view in scene.views] == [(64, 48), (32, 64)]


def test_a_clip_keeps_the_numbers_of_its_file(tmp_path):
    view = open_view(write_video(tmp_path / "a.mp4", numbered_frames(40), options=X264))
    assert all_numbers(view.clip(25, 28)) == [25, 26, 27, 28]
    with pytest.raises(InputError, match="frames 25 to 28, not 24"):
        next(read_frames(view.clip(25, 28), [24]))


def test_frames_hidden_by_an_edit_list_do_not_count(tmp_path):
    times = (np.arange(30) - 4) / 25
    view = open_view(write_video(tmp_path / "a.mp4", numbered_frames(30), times=times))
    assert all_numbers(view) == list(range(5, 31))


def test_joined_recordings_whose_clock_restarts(tmp_path):
    frames = numbered_frames(20)
    parts = [write_video(tmp_path / f"{i}.ts", frames[i : i + 10]).read_bytes() for i in (0, 10)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert all_numbers(open_view(tmp_path / "joined.ts")) == list(range(1, 21))


def test_a_change_of_resolution_keeps_the_first_size(tmp_path):
    small = write_video(tmp_path / "small.h264", numbered_frames(3))
    large = write_video(tmp_path / "large.h264", numbered_frames(6, 128, 96)[3:])
    small.write_bytes(small.read_bytes() + large.read_bytes())
    frames = np.stack(list(read_frames(open_view(small), range(1, 7))))
    assert frames.shape == (6, 48, 64, 3)
    assert list(map(number_of, frames)) == [1, 2, 3, 4, 5, 6]


def test_a_long_gap_is_not_decoded(tmp_path, monkeypatch):
    view = open_view(write_video(tmp_path / "a.mp4", numbered_frames(250), options=X264))
    packets = []

    def counting_decode(stream, packet, decode=video_decoder.decode):
        packets.append(packet)
        return decode(stream, packet)

    monkeypatch.setattr(video_decoder, "decode", counting_decode)
    assert [number_of(image) for image in read_frames(view, [2, 125, 249])] == [2, 125, 249]
    assert len(packets) < 50


def noisy_frames(count):
    """Numbered frames that fill most of their file, so that a cut falls among them."""
    noise = np.random.default_rng(0).integers(0, 40, (count, 48, 64, 3), np.uint8)
    return numbered_frames(count) + noise


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_file_says_how_much_is_left(tmp_path, name):
    front_index = {"movflags": "faststart"} if name == "a.mp4" else {}
    options = {**X264, "crf": "5"}
    path = write_video(
        tmp_path / name, noisy_frames(80), options=options, container_options=front_index
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.warns(InputWarning, match="is cut off") as caught:
        view = open_view(path)
    assert f"{len(view)} of 80 frames" in str(caught[0].message)
    assert 25 < len(view) < 45
    assert all_numbers(view) == list(range(1, len(view) + 1))


def test_one_lost_frame_is_noticed(tmp_path):
    front_index = {"movflags": "faststart"}
    frames = noisy_frames(20)
    path = write_video(tmp_path / "a.mp4", frames, codec="mpeg4", container_options=front_index)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.warns(InputWarning, match="19 of 20 frames"):
        open_view(path)


def blank_packets(path, positions):
    with av.open(str(path)) as container:
        spans = [(packet.pos, packet.size) for packet in container.demux()]
    data = bytearray(path.read_bytes())
    for start, size in (spans[position] for position in positions):
        data[start : start + size] = bytes(size)
    path.write_bytes(data)


def test_a_damaged_frame_does_not_shift_the_others(tmp_path):
    path = write_video(tmp_path / "a.mov", numbered_frames(8), codec="mjpeg", pix_fmt="yuvj420p")
    blank_packets(path, [3])
    with pytest.warns(InputWarning, match="damaged at frame 4 of 8"):
        assert all_numbers(open_view(path)) == [1, 2, 3, 5, 5, 6, 7, 8]


def test_a_half_downloaded_file_is_an_error(tmp_path):
    path = write_video(tmp_path / "a.mov", numbered_frames(80), codec="mjpeg", pix_fmt="yuvj420p")
    blank_packets(path, range(40, 80))
    with pytest.warns(InputWarning), pytest.raises(InputError, match="only 40 of 80 frames"):
        all_numbers(open_view(path))


def test_files_that_are_no_video_are_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "page.mp4").write_text("<html>Not found</html>")
    (tmp_path / "rows.txt").write_text("1,1,10,10,20,40,1,-1,-1,-1\n" * 500)
    whole = write_video(tmp_path / "no_index.mp4", noisy_frames(40))
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    for path in [tmp_path / "missing.mp4", *tmp_path.iterdir()]:
        with pytest.raises(InputError, match=path.name):
            open_view(path)


def test_a_name_is_only_a_name(tmp_path, monkeypatch):
    shutil.copy(write_video(tmp_path / "a.mp4", numbered_frames(2)), tmp_path / "12:30 é %d.mp4")
    monkeypatch.chdir(tmp_path)
    assert all_numbers(open_view("12:30 é %d.mp4")) == [1, 2]


def test_a_replaced_file_is_indexed_again(tmp_path):
    view = open_view(write_video(tmp_path / "a.mp4", numbered_frames(9)))
    assert len(open_view(write_video(tmp_path / "a.mp4", numbered_frames(3)))) == 3
    with pytest.raises(InputError, match="shorter"):
        all_numbers(view)


def test_limits_are_named(tmp_path):
    wide = write_video(tmp_path / "a.mkv", numbered_frames(1, 16400, 16), codec="ffv1")
    with pytest.raises(InputError, match="16384 pixels a side"):
        open_view(wide)
    with pytest.raises(InputError, match="1 to 64"):
        open_scene(["never opened"] * 65)


def test_frames_are_streamed_and_not_retained(tmp_path):
    view = open_view(write_video(tmp_path / "a.mp4", numbered_frames(30)))
    numbers = iter(range(1, 31))
    frames = read_frames(view, numbers)
    seen = [weakref.ref(next(frames)) for _ in range(20)]
    assert next(numbers) == 21
    assert all(frame() is None for frame in seen[:-1])
