"""Exact access to any frame of a video file."""

import itertools
import warnings
from collections.abc import Iterable, Iterator

import av
import numpy as np
from av.codec.context import Flags
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.video import hardware
from mmcrmot.io.video.container import decode, open_container, read_packets, stream_of
from mmcrmot.io.video.frame_table import index_video
from mmcrmot.io.video.stamps import MISSING
from mmcrmot.structures import View

# A seek empties the decoder's pipeline, which costs about as much as decoding this many frames.
_SEEK_COST = 12


class VideoDecoder:
    """Decodes forwards, and seeks when a frame lies behind or a keyframe saves work.

    Positions count the file's frames from 0, in display order.

    It has two shortcuts: it skips unwanted frames that no other refers to, and it decodes on the
    `gpu` of that number. At the first sign of damage it gives up both, so they change no picture.
    """

    def __init__(self, view: View, gpu: int | None = None) -> None:
        self.path = view.source
        self.index = index_video(view.source, view.stream)
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._latest: tuple[int, av.VideoFrame] | None = None
        self._wanted = 0
        self._warned = False
        self._planned: set[int] = set()
        self._last_planned = 0
        pts = self.index.pts
        is_sound = pts is not None and not self.index.damaged and bool(np.diff(pts).all())
        # An HEVC picture that is marked as unreferenced may still serve a higher temporal layer.
        self._skips = is_sound and self.index.codec == "h264"
        serves = gpu is not None and is_sound and hardware.serves(gpu, self.path, self.index)
        self._gpu = gpu if serves else None
        self._converter = VideoReformatter()

    def plan(self, positions: Iterable[int]) -> None:
        """Name the frames that are read next. The decoder runs a few ahead of the one it gives."""
        self._planned = set(positions)
        self._last_planned = max(self._planned, default=0)

    def read(self, position: int) -> av.VideoFrame:
        """The picture as stored. A damaged frame is replaced by a neighbour, with a warning."""
        self._move_to(position)
        if (self._skips or self._gpu is not None) and not self._is_intact(position):
            self._skips, self._gpu = False, None
            self.close()
            self._move_to(position)
        if self._latest is None or position - self._latest[0] > self.index.rate:
            readable = self._latest[0] + 1 if self._latest else position
            raise InputError(
                f"{self.path} is damaged: only {readable} of {self.index.length} frames can be read"
            )
        if self._latest[0] != position and not self._warned:
            self._warned = True
            message = (
                f"{self.path} is damaged at frame {position + 1} of {self.index.length}; "
                "a neighbouring frame stands in for each one that cannot be read"
            )
            warnings.warn(message, InputWarning, stacklevel=2)
        frame = self._latest[1]
        return frame if self._gpu is None else hardware.planar(frame, self._converter)

    def close(self) -> None:
        self._frames, self._latest = iter(()), None
        if self._container is not None:
            self._container.close()
            self._container = None

    def _move_to(self, position: int) -> None:
        going_back, self._wanted = position < self._wanted, position
        keyframe = self._keyframe_before(position)
        if self._latest is None or going_back or self._worth_seeking(keyframe, self._latest[0]):
            self._restart(keyframe)
        while self._latest is None or self._latest[0] < position:
            following = next(self._frames, None)
            if following is None:
                break
            self._latest = following

    def _is_intact(self, position: int) -> bool:
        if self._latest is None or self._latest[0] != position:
            return False
        # An interlaced frame may come in two packets, of which one could have been skipped.
        return not (self._latest[1].is_corrupt or self._latest[1].interlaced_frame)

    def _skipping(
        self, stream: av.VideoStream, packets: Iterator[av.Packet], pts: np.ndarray
    ) -> Iterator[av.Packet]:
        """The packets. Before each, the decoder is told whether its picture is wanted."""
        for packet in packets:
            position = self._wanted if packet.pts is None else int(pts.searchsorted(packet.pts))
            is_wanted = position == self._wanted or position in self._planned
            is_passed = not is_wanted and position < max(self._wanted, self._last_planned)
            stream.codec_context.skip_frame = "NONREF" if is_passed else "DEFAULT"
            yield packet

    def _keyframe_before(self, position: int) -> int:
        """Which of the index's keyframes to start from; 0 stands for the start of the file."""
        if self.index.pts is None:
            return 0
        after = np.searchsorted(self.index.keyframes["pts"], self.index.pts[position], "right")
        return max(int(after) - 1, 0)

    def _worth_seeking(self, keyframe: int, current: int) -> bool:
        return keyframe > self._keyframe_before(min(current + _SEEK_COST, self.index.length - 1))

    def _restart(self, keyframe: int) -> None:
        # Some "keyframes" only begin a gradual refresh, and the first whole picture comes later.
        for step in itertools.count():
            start = max(keyframe - (2**step - 1), 0)
            self._frames = self._decode_from(start)
            self._latest = next(self._frames, None)
            if not start or (self._latest and self._latest[0] <= self._wanted):
                return

    def _decode_from(self, keyframe: int) -> Iterator[tuple[int, av.VideoFrame]]:
        if not keyframe:
            container = self._reopen()
            packets = read_packets(container, self._stream(container))
        else:
            pts, dts = self.index.keyframes[keyframe].item()[:2]
            container = self._container or self._reopen()
            found = _seek(container, self._stream(container), pts, dts)
            if found is None:  # walk there from the start, which still decodes nothing
                container = self._reopen()
                everything = read_packets(container, self._stream(container))
                found = itertools.dropwhile(lambda packet: packet.pts != pts, everything)
            packets = found
        stream = self._stream(container)
        if self._skips and self.index.pts is not None:
            packets = self._skipping(stream, packets, self.index.pts)
        return _positioned(stream, packets, self.index.pts)

    def _reopen(self) -> InputContainer:
        self.close()
        accelerator = None if self._gpu is None else hardware.accelerator(self._gpu)
        self._container = open_container(self.path, accelerator)
        decoder = self._stream(self._container).codec_context
        decoder.thread_type = "AUTO"
        decoder.thread_count = 2  # each holds pictures, and a scene has many decoders
        if decoder.name == "hevc" and self.index.pts is not None:
            # Else one lost picture costs all that refer to it, up to the next keyframe.
            decoder.flags |= Flags.output_corrupt
        return self._container

    def _stream(self, container: InputContainer) -> av.VideoStream:
        return stream_of(container, self.index.stream)


def _seek(
    container: InputContainer, stream: av.VideoStream, pts: int, dts: int
) -> Iterator[av.Packet] | None:
    """Packets from exactly this keyframe on; None if the demuxer cannot land at or before it."""
    if container.format.name == "mpeg":  # most of its stamps are guessed, and differ after a seek
        return None
    try:
        container.seek(dts if 0 <= dts < pts else pts, stream=stream)
    except av.FFmpegError:
        return None
    packets = read_packets(container, stream)
    for packet in packets:
        if packet.pts == pts:
            return itertools.chain([packet], packets)
        if packet.is_keyframe and (packet.pts or 0) > pts:
            break
    return None


def _positioned(
    stream: av.VideoStream, packets: Iterator[av.Packet], pts: np.ndarray | None
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decoded frames with their positions: found by stamp in `pts`, or else counted."""
    frames = (
        frame for packet in itertools.chain(packets, [None]) for frame in decode(stream, packet)
    )
    if pts is None:
        yield from enumerate(frames)
        return
    latest = -1
    for frame in frames:
        stamp = MISSING if frame.pts is None else frame.pts
        position = int(np.searchsorted(pts, stamp))
        known = position < len(pts) and pts[position] == stamp
        # With no stamp of its own, or the same as the latest frame, it can only be the next.
        if not known or (latest >= 0 and stamp == pts[latest]):
            position = latest + 1
            if not 0 < position < len(pts) or pts[position] != pts[latest]:
                continue
        latest = position
        yield position, frame
