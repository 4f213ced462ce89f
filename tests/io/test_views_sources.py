import os
import re
import shlex
import socket
from dataclasses import replace
from pathlib import Path

import pytest
from av.stream import Disposition
from media import (
    all_numbers,
    numbered_frames,
    write_images,
    write_tracks_in_one_file,
    write_video,
)

from mmcrmot.errors import InputError
from mmcrmot.io.views import open_view, read_frames

FRAMES = numbered_frames(45)
SMALL = numbered_frames(45, 32, 24)


def offered_choices(source):
    """The error for a source, and the views that it names, as a shell would pass them."""
    with pytest.raises(InputError) as error:
        open_view(source)
    message = str(error.value)
    return message, [shlex.split(quoted)[0] for quoted in re.findall(r"'[^']*#[^']*'", message)]


@pytest.mark.parametrize("suffix", ["mkv", "mov", "avi"])
def test_each_of_two_video_tracks_can_be_chosen(tmp_path, suffix):
    path = write_tracks_in_one_file(tmp_path / f"my #1.{suffix}", SMALL[:4], FRAMES[10:14])
    message, choices = offered_choices(path)
    assert "2 video tracks" in message and "32x24" in message
    small, large = map(open_view, choices)
    assert (all_numbers(small), all_numbers(large)) == ([1, 2, 3, 4], [11, 12, 13, 14])
    assert (small.source, small.stream, large.stream) == (path, 0, 1)
    for wrong in ("7", "left", ""):
        assert offered_choices(f"{path}#{wrong}")[1] == choices
    # An index that names no track holds the largest.
    assert all_numbers(replace(large, stream=None)) == [11, 12, 13, 14]


@pytest.mark.parametrize(
    ("name", "other", "disposition"),
    [
        ("cover.mp4", numbered_frames(1, 128, 96), Disposition.attached_pic),
        ("unmarked_cover.mkv", numbered_frames(1, 128, 96), Disposition.default),
        ("thumbnails.mov", SMALL[:2], Disposition.default),
    ],
)
def test_cover_art_and_thumbnails_are_not_tracks(tmp_path, name, other, disposition):
    marks = Disposition.default, disposition
    view = open_view(write_tracks_in_one_file(tmp_path / name, FRAMES, other, dispositions=marks))
    assert view.stream is None and all_numbers(view) == list(range(1, 46))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("{:05d}-capture.jpg", "{:05d}-analyse.jpg"),
        ("left_{}.png", "right_{}.png"),
        ("{}.jpg", "{}.png"),
        ("{}.jpg", "{}m.jpg"),
        ("{}_cam1.png", "{}_cam2.png"),
        ("{}.jpg", "{}-150x150.jpg"),
    ],
)
def test_each_of_two_image_series_can_be_chosen(tmp_path, first, second):
    write_images(tmp_path, FRAMES[:5], first)
    write_images(tmp_path, FRAMES[10:12], second, first=3)
    message, choices = offered_choices(tmp_path)
    assert "2 image series" in message
    one, other, both = map(open_view, choices)
    assert (all_numbers(one), all_numbers(other), len(both)) == ([1, 2, 3, 4, 5], [11, 12], 7)
    assert offered_choices(f"{tmp_path}#absent")[1] == choices


@pytest.mark.parametrize(
    "names",
    [
        ["1.jpg", "2.png", "3.JPG"],
        ["1_day.jpg", "2_night.jpg", "3_day.jpg"],
        ["1_9fa3.jpg", "2_b07c.jpg", "3_11de.jpg"],
        ["120000_1.jpg", "120000_2.jpg", "120001_1.jpg"],
        ["a.jpg", "b.jpg", "c.jpg"],
    ],
)
def test_names_that_count_on_are_one_series(tmp_path, names):
    for name, frame in zip(names, FRAMES, strict=False):
        write_images(tmp_path, [frame], name)
    assert all_numbers(open_view(tmp_path)) == [1, 2, 3]


@pytest.fixture
def address():
    """That of a listener on this machine, to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:secret@{}/stream#1",
        "HTTP://{}/video.mp4?token=secret",
        "tcp://{}",
        "async:http://admin:secret@{}/a.ts",
        "concat:http://{}/a.ts|b.ts",
        "admin:secret@{}/stream",
    ],
)
def test_a_url_is_refused_without_a_connection_or_its_password(address, url, kind):
    with pytest.raises(InputError, match=r"a URL.* cannot be tracked") as error:
        open_view(kind(url.format(address)))
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{}/a.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile a.ts\nfile 'http://{}/a.ts'\n",
    ],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_opens_no_address(tmp_path, address, text, name):
    write_video(tmp_path / "a.ts", FRAMES[:3])
    (tmp_path / name).write_text(text.format(address))
    with pytest.raises(InputError, match="playlist of network addresses"):
        open_view(tmp_path / name)


def test_a_playlist_of_files_is_read_unless_one_is_a_pipe(tmp_path):
    write_video(tmp_path / "a.mp4", FRAMES[:3])
    write_video(tmp_path / "b.mp4", FRAMES[3:6])
    (tmp_path / "both.txt").write_text("ffconcat version 1.0\nfile a.mp4\nfile b.mp4\n")
    assert all_numbers(open_view(tmp_path / "both.txt")) == [1, 2, 3, 4, 5, 6]
    os.mkfifo(tmp_path / "pipe.mp4")
    (tmp_path / "endless.txt").write_text("ffconcat version 1.0\nfile a.mp4\nfile pipe.mp4\n")
    with pytest.raises(InputError, match="not an ordinary file"):
        open_view(tmp_path / "endless.txt")


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")])
def test_pipes_and_devices_are_refused_at_once(tmp_path, make):
    view = open_view(write_images(tmp_path, FRAMES[:3], "{}.png"))
    (tmp_path / "2.png").unlink()
    for name in ("video.mp4", "2.png"):
        make(tmp_path / name)
    for source in (tmp_path / "video.mp4", tmp_path):
        with pytest.raises(InputError, match="pipe, device or socket"):
            open_view(source)
    with pytest.raises(InputError, match="pipe, device or socket"):
        next(read_frames(view, [2]))
