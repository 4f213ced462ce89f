"""Decoding on an NVIDIA GPU, for the videos where that gives the CPU's very pictures."""

from functools import lru_cache
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel
from av.video.reformatter import VideoReformatter

from mmcrmot.errors import InputError
from mmcrmot.io.video.container import decode, open_container, read_packets, stream_of
from mmcrmot.io.video.frame_table import VideoIndex

_EXACT_CODECS = ("h264", "hevc")  # their standards fix every bit of a picture
_MIN_PIXELS = 1920 * 1080  # a CPU decodes smaller ones faster than a GPU's decoder starts
_COMPARED_FRAMES = 8


def accelerator(gpu: int) -> HWAccel:
    return HWAccel("cuda", str(gpu), allow_software_fallback=False)


def planar(frame: av.VideoFrame, converter: VideoReformatter) -> av.VideoFrame:
    """A GPU interleaves the two colour planes, and FFmpeg rounds RGB differently from those."""
    return converter.reformat(frame, format="yuv420p", threads=1)


@lru_cache(maxsize=256)
def serves(gpu: int, path: Path, index: VideoIndex) -> bool:
    """Whether the GPU is worth using for this video, and decodes its first frames exactly."""
    if index.codec not in _EXACT_CODECS or index.width * index.height < _MIN_PIXELS:
        return False
    try:
        theirs = _first_frames(path, index.stream, accelerator(gpu))
    except InputError, RuntimeError, ValueError:  # no driver, or no decoder for this profile
        return False
    ours, converter = _first_frames(path, index.stream, None), VideoReformatter()
    return len(theirs) == len(ours) and all(
        _are_same(planar(one, converter), other) for one, other in zip(theirs, ours, strict=True)
    )


def _first_frames(path: Path, number: int, hardware: HWAccel | None) -> list[av.VideoFrame]:
    with open_container(path, hardware) as container:
        stream = stream_of(container, number)
        packets = islice(read_packets(container, stream), _COMPARED_FRAMES)
        return [frame for packet in [*packets, None] for frame in decode(stream, packet)]


def _are_same(one: av.VideoFrame, other: av.VideoFrame) -> bool:
    tags = [(frame.pts, frame.color_trc, frame.color_primaries) for frame in (one, other)]
    pictures = [frame.to_ndarray(format="rgb24") for frame in (one, other)]
    return tags[0] == tags[1] and np.array_equal(pictures[0], pictures[1])
