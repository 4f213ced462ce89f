"""What a video file holds, learnt from its packets and its first picture."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.pictures import DEFAULT_RATE, check_frame_size
from mmcrmot.structures import View

# FFmpeg would show text files as pictures of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_MISSING = np.iinfo(np.int64).min
_PACKET = np.dtype([("pts", np.int64), ("dts", np.int64), ("key", bool), ("shown", bool)])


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
        width, height: stored size in pixels.
        pixel_aspect: displayed width over height of one stored pixel.
        orientation: how to turn its pictures upright.
        length: frames that can be read.
        declared_length: frames that the file should hold; more than `length` if it is cut off.
        rate: mean frames per second.
        timestamps: (F,) seconds since the first frame; None if the file carries no usable times.
        pts: (F,) each frame's stamp in the stream's time base. None if the stamps do not tell
            frames apart; those are counted from the start instead.
        keyframes: (K,) packets that decoding can start from, by increasing stamp.
    """

    stream: int
    width: int
    height: int
    pixel_aspect: float
    orientation: Orientation
    length: int
    declared_length: int
    rate: Fraction
    timestamps: np.ndarray | None
    pts: np.ndarray | None
    keyframes: np.ndarray


def open_video(path: Path, rate: Fraction | None) -> View:
    """The file as a view. `rate` times only a stream that carries no times of its own."""
    index = index_video(path)
    if index.declared_length > index.length:
        message = (
            f"{path} is cut off: only {index.length} of {index.declared_length} frames can be read"
        )
        warnings.warn(message, InputWarning, stacklevel=2)
    width, height = index.orientation.size(index.width, index.height)
    if index.timestamps is not None:
        return View(path, width, height, index.rate, index.timestamps)
    rate = rate or index.rate
    return View(path, width, height, rate, np.arange(index.length) / float(rate))


def index_video(path: Path) -> VideoIndex:
    """Index a file, or recall its index if the file has not changed."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not status.st_size:
        raise InputError(f"{path} is empty")
    return _build_index(path, (status.st_ino, status.st_size, status.st_mtime_ns))


def open_container(path: Path) -> InputContainer:
    try:
        # Absolute, so that FFmpeg does not take "12:30.mp4" for an address.
        return av.open(str(path.absolute()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except av.FFmpegError:
        raise InputError(
            f"{path} is not a video, or is cut off before its index: no frame can be read"
        ) from None


def read_packets(container: InputContainer, *streams: av.VideoStream) -> Iterator[av.Packet]:
    """Packets that hold data, up to the end of the file or the point where it breaks off."""
    try:
        for packet in container.demux(streams):
            if packet.is_corrupt and (packet.pos or 0) + packet.size >= (container.size or 0):
                return  # half a packet, which would cost the decoder the frames that it holds
            if packet.size:
                yield packet
    except av.InvalidDataError, av.EOFError:
        return


def decode(stream: av.VideoStream, packet: av.Packet | None) -> list[av.VideoFrame]:
    """The frames that a packet releases, none if it is damaged. None drains the decoder."""
    try:
        return stream.decode(packet)
    except av.FFmpegError:
        return []


@lru_cache(maxsize=256)
def _build_index(path: Path, version: tuple[int, ...]) -> VideoIndex:
    with open_container(path) as container:
        stream = _picture_stream(container, path)
        check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
        packets, first, missing_seconds = _scan(container, stream)
        if first is None:
            raise InputError(f"{path} is damaged, or its codec is unknown: no frame can be read")

        packets = packets[packets["key"].argmax() :]
        pts = _frame_stamps(packets, stream, first, cut_off=missing_seconds > 0)
        stamps = pts if pts is not None else packets["dts"][packets["shown"]]
        if pts is None and missing_seconds > 0:  # the last few may follow frames that are lost
            stamps = stamps[: max(len(stamps) - stream.video_delay, 1)]
        rate, timestamps = _timing(stamps, stream)
        declared_length = len(stamps)
        if missing_seconds > 0:
            estimate = int(packets["shown"].sum()) + max(round(missing_seconds * rate), 1)
            declared_length = max(stream.frames, 0) or estimate
        return VideoIndex(
            stream=stream.index,
            width=first.width,
            height=first.height,
            pixel_aspect=float(stream.sample_aspect_ratio or 1),
            orientation=Orientation.of(first),
            length=len(stamps),
            declared_length=declared_length,
            rate=rate,
            timestamps=timestamps,
            pts=pts,
            keyframes=np.sort(packets[packets["key"]], order="pts"),
        )


def _picture_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """The largest video stream that is not cover art."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context is not None and not stream.disposition & Disposition.attached_pic
    ]
    if not streams or container.format.name in _TEXT_FORMATS:
        raise InputError(f"{path} is not a video")
    return max(streams, key=lambda stream: stream.codec_context.width * stream.codec_context.height)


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
        stamps = (_MISSING if stamp is None else stamp for stamp in (packet.pts, packet.dts))
        rows.append((*stamps, packet.is_keyframe, not packet.is_discard))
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
    return np.array(rows, _PACKET), frames[0] if frames else None, missing


def _frame_stamps(
    packets: np.ndarray, stream: av.VideoStream, first: av.VideoFrame, cut_off: bool
) -> np.ndarray | None:
    """The stamp of each frame in display order, if stamps can be trusted to identify frames."""
    stamps = packets["pts"][packets["shown"]]
    pts = np.unique(stamps)
    dts = packets["dts"][packets["dts"] != _MISSING]
    # AVI stores no display order, so for reordered H.264 FFmpeg makes up stamps in stored order.
    made_up = stream.container.format.name == "avi" and stream.codec_context.has_b_frames
    restarts = (np.diff(dts) < 0).any()
    if made_up or restarts or len(pts) < len(stamps) or _MISSING in pts or first.pts not in pts:
        return None
    if cut_off and len(dts) and len(pts) > 1:
        # Frames stored early may have lost the ones to be shown before them: stop at that hole.
        steps = np.diff(pts)
        holes = (pts[1:] > dts[-1]) & (steps > 1.5 * np.median(steps))
        pts = pts[: holes.argmax() + 1] if holes.any() else pts
    return pts[pts >= first.pts]


def _timing(stamps: np.ndarray, stream: av.VideoStream) -> tuple[Fraction, np.ndarray | None]:
    """The mean rate, and seconds since the first frame."""
    stated = (stream.guessed_rate, stream.average_rate)
    rates = [Fraction(rate.numerator, rate.denominator) for rate in stated if rate]
    nominal = rates[0] if rates else DEFAULT_RATE
    if not stream.time_base or _MISSING in stamps or (np.diff(stamps) <= 0).any():
        return nominal, None
    seconds = (stamps - stamps[0]) * float(stream.time_base)
    for rate in [*reversed(rates), nominal]:
        even = np.arange(len(stamps)) / float(rate)
        if np.abs(seconds - even).max() <= 0.001:  # Matroska rounds its stamps to milliseconds
            return rate, even
    return Fraction((len(stamps) - 1) / seconds[-1]).limit_denominator(10_000), seconds
