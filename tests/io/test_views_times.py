import warnings
from fractions import Fraction

import av
import numpy as np
import pytest
from media import (
    all_numbers,
    event_times,
    number_of,
    numbered_frames,
    restamp,
    write_images,
    write_video,
)

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.views import FrameReader, open_scene, open_view

pytestmark = pytest.mark.filterwarnings("error::mmcrmot.errors.InputWarning")

X265 = {"x265-params": "log-level=none"}
FINE = Fraction(1, 90_000)
TS_PACKET = 188


def stamped(path, times, rate=25, **settings):
    return open_view(write_video(path, numbered_frames(len(times)), rate, times=times, **settings))


def assert_read_in_any_order(view, expected):
    assert all_numbers(view) == expected
    with FrameReader(view) as reader:
        for position in np.random.default_rng(0).integers(0, len(view), 10):
            assert number_of(reader.read(position + 1)) == expected[position]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize(
    ("rate", "counts", "gap"), [(7, [28, 28], 1800), (25, [30, 1, 9, 20], 6), (1, [5, 5, 5], 3600)]
)
def test_events_have_the_rate_of_their_recording(tmp_path, suffix, rate, counts, gap):
    times = event_times(rate, counts, gap)
    view = stamped(tmp_path / f"a.{suffix}", times, rate)
    assert view.frame_rate == rate
    np.testing.assert_allclose(view.timestamps, times, atol=0.001)
    assert_read_in_any_order(view, list(range(1, len(times) + 1)))


def burst_times(even, every, step):
    """The stamps of a recorder that reads its clock only `every` so many seconds."""
    coarse = np.floor(even / every + 1e-9) * every
    return coarse + step * (np.arange(len(even)) - np.searchsorted(coarse, coarse))


@pytest.mark.parametrize(("suffix", "tick"), [("mp4", FINE), ("ts", FINE), ("mkv", 0.001)])
@pytest.mark.parametrize(
    ("rate", "every", "start"),
    [(7, 1, 0), (25, 1, 0.6), (10, 0.2, 0), (10, 3, 0), (12.5, 1, 0.4), (29.97, 1, 0.95)],
)
def test_bursts_are_as_if_evenly_stamped(tmp_path, suffix, tick, rate, every, start):
    even = np.arange(95) / rate
    times = burst_times(even + start, every, float(tick))
    view = stamped(tmp_path / f"a.{suffix}", times, rate, tick=Fraction(str(tick)))
    whole = rate == round(rate)
    np.testing.assert_allclose(view.timestamps, even, atol=0.001 if whole else 1.5 / rate)
    assert float(view.frame_rate) == pytest.approx(rate, rel=0 if whole else 0.02)
    assert all_numbers(view) == list(range(1, 96))


@pytest.mark.parametrize("step", [0.01, 1 / 64])
def test_bursts_by_a_coarse_system_clock(tmp_path, step):
    even = np.arange(45) / 10
    view = stamped(tmp_path / "a.mkv", burst_times(even, 1, step))
    np.testing.assert_allclose(view.timestamps, even, atol=0.001)


@pytest.mark.parametrize("every", [0.2, 1])
def test_equal_stamps_are_spread(tmp_path, every):
    even = np.arange(45) / 10
    source = write_video(tmp_path / "a.mkv", numbered_frames(45), 25, options={"bf": "0", "g": "7"})
    view = open_view(restamp(source, tmp_path / "b.mkv", burst_times(even, every, 0)))
    np.testing.assert_allclose(view.timestamps, even, atol=0.001)
    assert_read_in_any_order(view, list(range(1, 46)))


def test_bursts_within_events(tmp_path):
    even = event_times(10, [35, 30], 600)
    view = stamped(tmp_path / "a.mkv", burst_times(even, 1, 0.001))
    assert view.frame_rate == 10
    np.testing.assert_allclose(view.timestamps, even, atol=0.001)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("side", ["first", "last"])
def test_bursts_of_any_size(tmp_path, seed, side):
    sizes = np.random.default_rng(seed).integers(2, 20, 10)
    firsts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    ranks = np.arange(sizes.sum()) - firsts
    anchors = firsts if side == "first" else firsts + np.repeat(sizes, sizes) - 1
    times = anchors / 20 + ranks * float(FINE)
    view = stamped(tmp_path / "a.mp4", times - times[0], tick=FINE)
    np.testing.assert_allclose(view.timestamps, np.arange(sizes.sum()) / 20, atol=0.002)


def test_frames_held_up_once_get_their_times_back(tmp_path):
    even = np.arange(90) / 25
    times = even.copy()
    times[30:55] = even[54] - 0.001 * np.arange(25)[::-1]
    np.testing.assert_allclose(stamped(tmp_path / "a.mkv", times).timestamps, even, atol=0.002)


@pytest.mark.parametrize(
    "steps",
    [
        *(np.random.default_rng(seed).integers(1, 120, 60) for seed in range(4)),
        [33] * 20 + [4] * 60 + [33] * 20,  # a stretch of slow motion
        [4] * 150 + [60_000] + [4] * 50,  # a high-speed camera's events
        [1000] * 5 + [40] * 50 + [1000] * 5,  # a camera that speeds up on motion
        ([17, 16, 17] * 4 + [900]) * 5,  # 60 a second, with still frames left out
    ],
)
def test_a_true_variable_rate_is_not_taken_for_bursts(tmp_path, steps):
    times = np.cumsum([0, *steps]) / 1000
    np.testing.assert_allclose(stamped(tmp_path / "a.mkv", times).timestamps, times, atol=0.001)


def transport_stream(path, codec, count=80):
    """A file's 188-byte packets, and for each frame in stored order its first packet and number."""
    noise = np.random.default_rng(0).integers(0, 40, (count, 48, 64, 3), np.uint8)
    options = {"g": "40", "crf": "12"} | (X265 if codec == "libx265" else {})
    write_video(path, numbered_frames(count) + noise, codec=codec, options=options)
    with av.open(str(path)) as container:
        starts, pts = np.array([(p.pos, p.pts) for p in container.demux() if p.size]).T
    packets = np.frombuffer(path.read_bytes(), np.uint8).reshape(-1, TS_PACKET).copy()
    return packets, starts // TS_PACKET, pts.argsort().argsort() + 1


def pes_header(packet):
    return packet[bytes(packet).index(b"\0\0\1\xe0") :]


def remove_stamps(packet):
    header = pes_header(packet)
    header[7], header[9 : 9 + header[8]] = 0, 0xFF


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize(
    "unstamped", [[10], [11, 12, 13, 40, 79], np.flatnonzero(np.arange(80) % 3)]
)
def test_frames_without_a_stamp_keep_their_place(tmp_path, codec, unstamped):
    packets, starts, _ = transport_stream(tmp_path / "a.ts", codec)
    for start in starts[unstamped]:
        remove_stamps(packets[start])
    (tmp_path / "b.ts").write_bytes(packets)
    view = open_view(tmp_path / "b.ts")
    np.testing.assert_allclose(view.timestamps, np.arange(80) / 25)
    assert_read_in_any_order(view, list(range(1, 81)))


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("seed", range(6))
def test_frames_after_lost_packets_are_read_at_their_own_times(tmp_path, codec, seed):
    packets, starts, _ = transport_stream(tmp_path / "a.ts", codec)
    random = np.random.default_rng(seed)
    remove_stamps(packets[starts[random.integers(5, 35)]])
    kept = np.ones(len(packets), bool)
    for at in random.integers(starts[5], starts[30], 3):
        kept[at : at + random.integers(1, 30)] = False
    (tmp_path / "b.ts").write_bytes(packets[kept])
    warnings.simplefilter("ignore", InputWarning)
    view = open_view(tmp_path / "b.ts")
    np.testing.assert_allclose(view.timestamps[-40:], np.arange(40, 80) / 25, atol=1e-6)
    assert all_numbers(view)[-40:] == list(range(41, 81))


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_loss_after_the_last_keyframe_is_reported_and_read_past(tmp_path, codec):
    packets, starts, numbers = transport_stream(tmp_path / "a.ts", codec)
    (tmp_path / "b.ts").write_bytes(np.delete(packets, slice(starts[43], starts[48]), axis=0))
    with pytest.warns(InputWarning, match="lost data"):
        view = open_view(tmp_path / "b.ts")
    survivors = np.sort(np.delete(numbers, slice(43, 48)))
    np.testing.assert_allclose(view.timestamps, (survivors - 1) / 25, atol=1e-6)
    assert len(all_numbers(view)) == 75


def test_reading_goes_on_after_a_wild_stamp_and_a_long_stretch_of_rubbish(tmp_path):
    packets, starts, _ = transport_stream(tmp_path / "a.ts", "libx264")
    pes_header(packets[starts[20]])[[10, 15]] = 0x10
    rubbish = np.zeros((1000, TS_PACKET), np.uint8)
    (tmp_path / "b.ts").write_bytes(np.insert(packets, [starts[40]], rubbish, axis=0))
    view = open_view(tmp_path / "b.ts")
    np.testing.assert_allclose(view.timestamps, np.arange(80) / 25)
    assert all_numbers(view) == list(range(1, 81))


@pytest.mark.parametrize("rate", [1, 5, Fraction(25, 2), 12, 15, Fraction(30000, 1001), 120])
@pytest.mark.parametrize(
    ("name", "settings"), [("a.h264", {}), ("a.hevc", {"codec": "libx265", "options": X265})]
)
def test_a_bare_stream_has_the_rate_in_its_headers(tmp_path, rate, name, settings):
    view = open_view(write_video(tmp_path / name, numbered_frames(6), rate, **settings))
    assert view.frame_rate == rate
    np.testing.assert_allclose(view.timestamps, np.arange(6) / float(rate))


def test_fps_times_bare_mjpeg(tmp_path):
    path = write_video(tmp_path / "a.mjpeg", numbered_frames(6), codec="mjpeg", pix_fmt="yuvj420p")
    assert open_scene([path], fps=4).views[0].frame_rate == 4


@pytest.mark.parametrize(("rate", "expected"), [(1, [1, 1]), ([2], [2, 2]), ([0.5, 25], [0.5, 25])])
def test_rate_re_times_videos_and_folders(tmp_path, rate, expected):
    frames = numbered_frames(6)
    sources = [write_video(tmp_path / "a.mp4", frames), write_images(tmp_path / "b", frames)]
    for view, own in zip(open_scene(sources, rate=rate).views, expected, strict=True):
        assert view.frame_rate == own
        np.testing.assert_allclose(view.timestamps, np.arange(6) / own)
        assert all_numbers(view) == [1, 2, 3, 4, 5, 6]


def test_rate_options_are_refused_or_reported_when_they_cannot_work(tmp_path):
    video = write_video(tmp_path / "a.mp4", numbered_frames(3))
    folder = write_images(tmp_path / "b", numbered_frames(3))
    with pytest.warns(InputWarning, match="--fps has no effect.*--rate re-times"):
        assert open_scene([video], fps=1).tick_rate == 25
    with pytest.warns(InputWarning, match="--fps has no effect.*overrules"):
        assert open_scene([folder], fps=1, rate=2).tick_rate == 2
    with pytest.warns(InputWarning, match="--rate has no effect"):
        open_scene([video], rate=25)
    open_scene([video, folder], fps=1)
    with pytest.raises(InputError, match="3 values for 2"):
        open_scene([video, folder], rate=[1, 2, 3])
    for rate in (0, -1, float("nan"), float("inf")):
        with pytest.raises(InputError, match="--rate is"):
            open_scene([video], rate=rate)
