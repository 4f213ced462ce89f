"""Skipping frames and decoding on a GPU change no picture."""

import av
import numpy as np
import pytest
from media import numbered_frames, write_video

from mmcrmot.io.video import container, decoder, hardware
from mmcrmot.io.views import FrameReader, open_view, read_frames

LENGTH = 60
GROUPS = "keyint=25:scenecut=0:b-adapt=0"


def noisy_view(path, seed=0, size=(64, 48), length=LENGTH):
    noise = np.random.default_rng(seed).integers(0, 40, (length, *size[::-1], 3), np.uint8)
    options = {"x264-params": f"{GROUPS}:bframes={1 + seed % 3}:open-gop={seed % 2}"}
    return open_view(write_video(path, numbered_frames(length, *size) + noise, options=options))


@pytest.mark.parametrize("seed", range(12))
def test_any_plan_gives_the_pictures_of_a_plain_reading(tmp_path, seed):
    view = noisy_view(tmp_path / ("a.mp4", "a.mkv", "a.ts")[seed // 4], seed)
    with av.open(view.source) as source:
        plain = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)]
    rng = np.random.default_rng(seed)
    with FrameReader(view) as reader:
        for strays in (0, 0, 5):
            planned = rng.choice(LENGTH, 12, replace=False) + 1
            reader.plan(planned.tolist())
            for number in np.union1d(planned, rng.choice(LENGTH, strays) + 1).tolist():
                np.testing.assert_array_equal(reader.read(number), plain[number - 1])


def replace_decoding(monkeypatch, change):
    def decode(stream, packet):
        return [change(stream, frame) for frame in container.decode(stream, packet)]

    for module in (decoder, hardware):
        monkeypatch.setattr(module, "decode", decode)


def test_frames_that_nothing_needs_are_not_decoded(tmp_path, monkeypatch):
    view, decoded, numbers = noisy_view(tmp_path / "a.mp4", seed=2), [], range(1, LENGTH, 5)
    replace_decoding(monkeypatch, lambda _, frame: decoded.append(frame) or frame)
    with FrameReader(view) as reader:
        reader.plan(numbers)
        for number in numbers:
            reader.read(number)
    assert len(decoded) < 0.75 * LENGTH


@pytest.mark.parametrize("gpu", ["exact", "inexact", "absent"])
def test_a_gpu_decodes_only_if_it_gives_the_same_pictures(tmp_path, monkeypatch, gpu):
    view, on_gpu, used = noisy_view(tmp_path / "a.mp4"), [], []
    plain = list(read_frames(view, range(1, LENGTH + 1)))

    def open_container(path, accelerator):
        if accelerator and gpu == "absent":
            raise hardware.InputError("no driver")
        opened = container.open_container(path)
        on_gpu.extend([opened] * bool(accelerator))
        return opened

    def as_nvdec(stream, frame):
        if not any(stream.container is opened for opened in on_gpu):
            return frame
        used.append(frame)
        return frame.reformat(format="nv12" if gpu == "exact" else "gray")

    monkeypatch.setattr(hardware, "_MIN_PIXELS", 0)
    for module in (decoder, hardware):
        monkeypatch.setattr(module, "open_container", open_container)
    replace_decoding(monkeypatch, as_nvdec)
    with FrameReader(view, gpu=0) as reader:
        np.testing.assert_array_equal([reader.read(n + 1) for n in range(LENGTH)], plain)
    assert (len(used) >= LENGTH) == (gpu == "exact")


@pytest.mark.parametrize("where", ["anywhere", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_asking_for_the_real_gpu_changes_no_picture(tmp_path, where):
    view = noisy_view(tmp_path / "a.mp4", size=(1920, 1080), length=2 if where != "cuda" else 30)
    numbers = range(1, len(view) + 1, 4)
    with FrameReader(view, gpu=0) as reader:
        np.testing.assert_array_equal([*map(reader.read, numbers)], [*read_frames(view, numbers)])
