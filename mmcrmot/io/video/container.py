"""Opening a video file: its tracks, its packets, and their pictures."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition

from mmcrmot.errors import InputError

_OPTIONS = {"protocol_whitelist": "file"}  # also binds whatever a playlist in the file names
_RESYNC_BYTES = 2**16  # how far FFmpeg looks for a transport stream's next packet at one go
# FFmpeg would show text files as pictures of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_NO_TRACK = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_FRAMES_PER_THUMBNAIL = 20


def open_container(path: Path, hardware: HWAccel | None = None) -> InputContainer:
    try:
        # Absolute, so that FFmpeg does not take "12:30.mp4" for an address.
        return av.open(str(path.absolute()), container_options=_OPTIONS, hwaccel=hardware)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except av.FFmpegError:
        raise InputError(
            f"{path} is not a video, or is cut off before its index: no frame can be read"
        ) from None


def video_tracks(container: InputContainer, path: Path) -> dict[int, tuple[int, int]]:
    """The width and height of each video stream, by number, but for cover art and thumbnails."""
    sizes = {
        stream.index: (stream.codec_context.width, stream.codec_context.height)
        for stream in container.streams.video
        if stream.codec_context is not None and not stream.disposition & _NO_TRACK
    }
    if not sizes or container.format.name in _TEXT_FORMATS:
        raise InputError(f"{path} is not a video")
    if len(sizes) == 1:
        return sizes
    # Not every format can mark them, so they are also known by having few pictures.
    with open_container(path) as again:
        counts = Counter(packet.stream_index for packet in read_packets(again))
    longest = max(sizes, key=counts.__getitem__)

    def is_track(number: int) -> bool:
        few = counts[number] * _FRAMES_PER_THUMBNAIL <= counts[longest]
        return counts[number] > 1 and not (few and sizes[number] < sizes[longest])

    return {number: size for number, size in sizes.items() if number == longest or is_track(number)}


def stream_of(container: InputContainer, number: int) -> av.VideoStream:
    return next(stream for stream in container.streams.video if stream.index == number)


def read_packets(container: InputContainer, *streams: av.VideoStream) -> Iterator[av.Packet]:
    """Packets that hold data, up to the end of the file or the point where it breaks off."""
    size = container.size or 0
    for _ in range(1 + (size // _RESYNC_BYTES if container.format.name == "mpegts" else 0)):
        try:
            for packet in container.demux(streams):
                if packet.is_corrupt and (packet.pos or 0) + packet.size >= size:
                    return  # half a packet, which would cost the decoder the frames that it holds
                if packet.size:
                    yield packet
        except av.InvalidDataError, av.BlockingIOError:
            continue
        except av.EOFError:
            pass
        return


def decode(stream: av.VideoStream, packet: av.Packet | None) -> list[av.VideoFrame]:
    """The frames that a packet releases, none if it is damaged. None drains the decoder."""
    try:
        return stream.decode(packet)
    except av.FFmpegError:
        return []
