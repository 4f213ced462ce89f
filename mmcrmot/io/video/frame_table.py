"""What a video file holds, learnt from its packets and its first picture."""

import math
import warnings
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.video.container import decode, open_container, read_packets, stream_of, video_tracks
from mmcrmot.io.video.frame_times import frame_times
from mmcrmot.io.video.limits import DEFAULT_RATE, MAX_RATE, check_frame_size
from mmcrmot.io.video.sources import check_playlist, choosing, file_status
from mmcrmot.io.video.stamps import (
    MISSING,
    PACKET,
    count_damaged,
    frame_stamps,
    without_wild_stamps,
)
from mmcrmot.io.video.tone_mapping import needs_tone_mapping
from mmcrmot.structures import View


@dataclass(frozen=True)
class Orientation:
    """How a stored picture is turned for display: transposed first, then mirrored."""

    transpose: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Orientation:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(False, a < 0, d < 0) if abs(a) >= abs(b) else cls(True, c < 0, b < 0)

    def size(self, width: int, height: int) -> tuple[int, int]:
        """The displayed size of a stored one, and the reverse."""
        return (height, width) if self.transpose else (width, height)

    def upright(self, picture: np.ndarray) -> np.ndarray:
        """(H, W, ...) as stored to a contiguous array as displayed."""
        import cv2  # several times quicker than a strided copy in NumPy

        if self.transpose:
            picture = cv2.transpose(picture)
        if self.mirror_x or self.mirror_y:
            picture = cv2.flip(picture, -1 if self.mirror_x == self.mirror_y else +self.mirror_x)
        return np.ascontiguousarray(picture)


@dataclass(frozen=True, eq=False)
class VideoIndex:
    """The frames of one video stream.

    Attributes:
        stream: its position in the file.
        tracks: the width and height of each of the file's video tracks, by position.
        codec: the name of its decoder.
        width, height: stored size in pixels.
        pixel_aspect: displayed width over height of one stored pixel.
        is_tone_mapped: whether its colours are HDR or of a wide gamut.
        orientation: how to turn its pictures upright.
        length: frames that can be read.
        declared_length: frames that the file should hold; more than `length` if it is cut off.
        damaged: how many of its packets arrived incomplete.
        rate: mean frames per second while recording.
        timestamps: (F,) seconds since the first frame; None if the file carries no usable times.
        pts: (F,) each frame's stamp in the stream's time base. A frame that has none repeats the
            one before. None if the stamps are of no use; frames are then counted from the start.
        keyframes: (K,) packets that decoding can start from, by increasing stamp.
    """

    stream: int
    tracks: dict[int, tuple[int, int]]
    codec: str
    width: int
    height: int
    pixel_aspect: float
    is_tone_mapped: bool
    orientation: Orientation
    length: int
    declared_length: int
    damaged: int
    rate: Fraction
    timestamps: np.ndarray | None
    pts: np.ndarray | None
    keyframes: np.ndarray


def open_video(path: Path, rate: Fraction | None, choice: str | None = None) -> View:
    """The file as a view. `rate` times only a stream that carries no times of its own.

    `choice` is the number of a video track, which a file that has several needs.
    """
    if choice is not None and not (choice.isdecimal() and len(choice) < 10):
        raise _choice_needed(path, index_video(path).tracks, choice)
    index = index_video(path, None if choice is None else int(choice))
    if choice is None and len(index.tracks) > 1:
        raise _choice_needed(path, index.tracks)
    if index.declared_length > index.length:
        message = (
            f"{path} is cut off: only {index.length} of {index.declared_length} frames can be read"
        )
        warnings.warn(message, InputWarning, stacklevel=2)
    elif index.damaged:
        message = f"{path} has lost data in {index.damaged} place(s); pictures there may be spoilt"
        warnings.warn(message, InputWarning, stacklevel=2)
    width, height = index.orientation.size(index.width, index.height)
    if index.timestamps is None:
        rate = rate or index.rate
        timestamps = np.arange(index.length) / float(rate)
    else:
        rate, timestamps = index.rate, index.timestamps
    stream = index.stream if len(index.tracks) > 1 else None
    return View(path, width, height, rate, timestamps, stream=stream)


def index_video(path: Path, stream: int | None = None) -> VideoIndex:
    """Index a video track, by default the largest, or recall that if the file has not changed."""
    status = file_status(path)
    if not status.st_size:
        raise InputError(f"{path} is empty")
    return _build_index(path, stream, (status.st_ino, status.st_size, status.st_mtime_ns))


def _choice_needed(
    path: Path, tracks: dict[int, tuple[int, int]], wrong: object = None
) -> InputError:
    cause = f"holds {len(tracks)} video tracks" if wrong is None else f"has no video track {wrong}"
    options = (f"{choosing(path, number)} ({w}x{h})" for number, (w, h) in tracks.items())
    return InputError(f"{path} {cause}; name one as the view: {' or '.join(options)}")


@lru_cache(maxsize=256)
def _build_index(path: Path, number: int | None, version: tuple[int, ...]) -> VideoIndex:
    check_playlist(path)
    with open_container(path) as container:
        tracks = video_tracks(container, path)
        if number is None:
            number = max(tracks, key=lambda track: math.prod(tracks[track]))
        elif number not in tracks:
            raise _choice_needed(path, tracks, number)
        check_frame_size(path, *tracks[number])
        stream = stream_of(container, number)
        packets, first, missing_seconds = _scan(container, stream)
        if first is None:
            raise InputError(f"{path} is damaged, or its codec is unknown: no frame can be read")

        packets = packets[packets["key"].argmax() :]
        if container.format.name == "mpegts":
            packets = without_wild_stamps(packets)
        stamps, pts = _stamps(packets, stream, first, cut_off=missing_seconds > 0)
        rate, timestamps = _timing(stamps, stream)
        declared_length = len(stamps)
        if missing_seconds > 0:
            estimate = int(packets["shown"].sum()) + max(round(missing_seconds * rate), 1)
            declared_length = max(stream.frames, 0) or estimate
        return VideoIndex(
            stream=number,
            tracks=tracks,
            codec=stream.codec_context.name,
            width=first.width,
            height=first.height,
            pixel_aspect=float(stream.sample_aspect_ratio or 1),
            is_tone_mapped=needs_tone_mapping(first),
            orientation=Orientation.of(first),
            length=len(stamps),
            declared_length=declared_length,
            damaged=count_damaged(packets),
            rate=rate,
            timestamps=timestamps,
            pts=pts,
            keyframes=_keyframes(packets),
        )


def _scan(
    container: InputContainer, stream: av.VideoStream
) -> tuple[np.ndarray, av.VideoFrame | None, float]:
    """The stream's packets, its first picture, and the seconds missing from the file's end."""
    rows = []
    frames: list[av.VideoFrame] = []
    start = end = 0.0
    for packet in read_packets(container):
        if packet.pts is not None:  # sound counts too: it may outlast the picture
            start = min(start, packet.pts * float(packet.time_base))
            end = max(end, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream_index != stream.index:
            continue
        stamps = (MISSING if stamp is None else stamp for stamp in (packet.pts, packet.dts))
        rows.append((*stamps, packet.is_keyframe, not packet.is_discard, packet.is_corrupt))
        frames = frames or decode(stream, packet)
    frames = frames or decode(stream, None)

    period = 1 / float(stream.guessed_rate or DEFAULT_RATE)
    stated = container.duration_estimation_method == "stream"
    declared = (container.duration or 0) / av.time_base if stated else 0.0
    if container.format.name == "avi":  # FFmpeg shortens its duration to match the file's size
        declared = stream.frames * float(stream.time_base or 0)
    missing = declared - end if end and declared - (end - start) > max(1.5 * period, 0.1) else 0.0
    lost = len(stream.index_entries) - len(rows)  # MP4 lists every packet, so even one is noticed
    if "mp4" in container.format.name and lost > 0:
        missing = max(missing, lost * period)
    return np.array(rows, PACKET), frames[0] if frames else None, missing


def _stamps(
    packets: np.ndarray, stream: av.VideoStream, first: av.VideoFrame, cut_off: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    """The stamps that time the frames, and those that identify them, if any do."""
    # AVI stores no display order, so for reordered H.264 FFmpeg makes up stamps in stored order.
    made_up = stream.container.format.name == "avi" and stream.codec_context.has_b_frames
    if not made_up and (found := frame_stamps(packets, first.pts, cut_off)):
        return found
    stamps = packets["dts"][packets["shown"]]
    if cut_off:  # the last few may follow frames that are lost
        stamps = stamps[: max(len(stamps) - stream.video_delay, 1)]
    return stamps, None


def _keyframes(packets: np.ndarray) -> np.ndarray:
    """The first, and those whose stamp is theirs alone, so that a seek can find them."""
    stamps, counts = np.unique(packets["pts"], return_counts=True)
    findable = np.isin(packets["pts"], stamps[(counts == 1) & (stamps != MISSING)])
    findable[:1] = True
    return np.sort(packets[packets["key"] & findable], order="pts")


def _timing(stamps: np.ndarray, stream: av.VideoStream) -> tuple[Fraction, np.ndarray | None]:
    """The mean rate while recording, and seconds since the first frame."""
    kind = stream.container.format
    if kind.flags & Flags.no_timestamps.value or kind.name.endswith("_pipe"):
        # A bare stream: all but the rate in its own headers is FFmpeg's guess.
        return _rates(stream.codec_context.framerate)[0], None
    if stream.time_base and MISSING not in stamps and (np.diff(stamps) >= 0).all():
        stated = _rates(stream.average_rate, stream.guessed_rate)
        if timing := frame_times(stamps, float(stream.time_base), stated):
            return timing
    return _rates(stream.guessed_rate, stream.average_rate)[0], None


def _rates(*stated: av.AVRational | None) -> list[Fraction]:
    """Those that a camera can have, or else the default."""
    rates = [Fraction(rate.numerator, rate.denominator) for rate in stated if rate]
    return [rate for rate in rates if rate <= MAX_RATE] or [DEFAULT_RATE]
