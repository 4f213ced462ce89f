"""Videos of all views side by side, with a caption and the chosen people outlined."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from mmcrmot.io.atomic import atomic_path
from mmcrmot.io.video.frames import FrameReader, aspect_ratio
from mmcrmot.progress import progress
from mmcrmot.structures import Scene, Tracks, View
from mmcrmot.visualization.boxes import paint_boxes, tag_height
from mmcrmot.visualization.colours import BACKGROUND, TEXT
from mmcrmot.visualization.layout import Layout, Tile, arrange, render_header
from mmcrmot.visualization.surfaces import Tag, YuvSurface
from mmcrmot.visualization.timeline import Timeline

# A fixed thread count bounds each encoder's memory, and keeps the output repeatable.
ENCODER_OPTIONS = {"preset": "veryfast", "crf": "21", "threads": "4"}
# Encoders that run at once share one decode. They hold about 130 bytes per pixel.
_PIXELS_PER_PASS = 9_000_000
_JOBS_PER_PASS = 16
_BT709, _BT601 = 1, 6  # as FFmpeg tags them in frames and streams


@dataclass(frozen=True, eq=False)
class MosaicJob:
    """One video to write: its file, the text above the views, and the rows to outline."""

    path: Path
    caption: str
    tracks: Tracks


def write_mosaics(scene: Scene, jobs: Sequence[MosaicJob]) -> None:
    """Write each job as an H.264 MP4 that plays in a browser. A file appears whole or not at all.

    Jobs share a decode of the views, in as few passes as about 1 GB of encoders allows.
    """
    if not jobs:
        return
    layout = layout_of(scene)
    timeline = Timeline(scene)
    at_once = min(_PIXELS_PER_PASS // (layout.width * layout.height), _JOBS_PER_PASS)
    with progress("Writing videos", len(timeline) * len(jobs)) as advance:
        for start in range(0, len(jobs), at_once):
            _write_pass(scene, jobs[start : start + at_once], layout, timeline, advance)


def _write_pass(
    scene: Scene,
    jobs: Sequence[MosaicJob],
    layout: Layout,
    timeline: Timeline,
    advance: Callable[[int], object],
) -> None:
    with ExitStack() as stack:
        readers = [stack.enter_context(FrameReader(view)) for view in scene.views]
        matrix = _colour_matrix(readers[0])
        feeds = [
            _pictures(reader, index, layout.tiles[index], timeline, matrix)
            for index, reader in enumerate(readers)
        ]
        canvases = [_Canvas(job, scene, layout, matrix) for job in jobs]
        encoders = [
            stack.enter_context(_encoder(job.path, canvas.frame, scene.tick_rate, timeline))
            for job, canvas in zip(jobs, canvases, strict=True)
        ]
        for position, pictures in enumerate(zip(*feeds, strict=True)):
            for canvas, encode in zip(canvases, encoders, strict=True):
                for picture in filter(None, pictures):
                    canvas.update(picture)
                encode(position)
            advance(len(jobs))


def layout_of(scene: Scene) -> Layout:
    return arrange([(aspect_ratio(view) * view.height, view.height) for view in scene.views])


def _colour_matrix(reader: FrameReader) -> Colorspace:
    """That of the first view, so that most footage needs no conversion."""
    frame, _ = reader.read_stored(reader.view.first_frame)
    return Colorspace.ITU709 if frame.colorspace == _BT709 else Colorspace.ITU601


@dataclass(frozen=True, eq=False)
class _Picture:
    """A view's frame, upright and at the size of its tile. `number` is None while it is stopped."""

    view: int
    number: int | None
    label: str
    surface: YuvSurface


def _pictures(
    reader: FrameReader, index: int, tile: Tile, timeline: Timeline, matrix: Colorspace
) -> Iterator[_Picture | None]:
    """A view's picture for each frame of the mosaic; None where it has not changed."""
    view, converter = reader.view, VideoReformatter()
    shown = view.first_frame - 1, False
    numbers, pauses = timeline.frames_of(index)
    for number, stopped in zip(map(int, numbers), map(bool, pauses), strict=True):
        if (number, stopped) == shown:
            yield None
            continue
        shown = number, stopped
        stored, orientation = reader.read_stored(number)
        size = orientation.size(tile.width, tile.height)
        scaled = YuvSurface.convert(stored, size, matrix, converter)
        surface = YuvSurface(tuple(map(orientation.upright, scaled.planes)), matrix)
        label = f"View {index + 1}"
        if stopped:
            label += " (ended)" if number == view.last_frame else " (not recording)"
            yield _Picture(index, None, label, surface.dimmed())
        else:
            if timeline.skips:  # the player's own clock is then not the scene's
                label += f"  {timedelta(seconds=int(view.times_of(number)))}"
            yield _Picture(index, number, label, surface)


class _Canvas:
    """One job's current frame. Only the tiles whose picture changes are painted again."""

    def __init__(self, job: MosaicJob, scene: Scene, layout: Layout, matrix: Colorspace) -> None:
        header = render_header(
            job.caption, np.unique(job.tracks.tracklets().ids).tolist(), layout.width
        )
        top = len(header)
        self.frame = av.VideoFrame(layout.width, top + layout.height, "yuv420p")
        self.frame.colorspace = _BT709 if matrix == Colorspace.ITU709 else _BT601
        self.frame.color_range = ColorRange.MPEG
        surface = YuvSurface.over(self.frame, matrix)
        surface.fill(BACKGROUND)
        surface.paste(0, 0, YuvSurface.from_rgb(header, matrix))
        self._tiles = [
            surface.region(t.left, top + t.top, t.left + t.width, top + t.top + t.height)
            for t in layout.tiles
        ]
        self._boxes = [
            _BoxFeed(job.tracks, index, view, tile)
            for index, (view, tile) in enumerate(zip(scene.views, layout.tiles, strict=True))
        ]

    def update(self, picture: _Picture) -> None:
        tile = self._tiles[picture.view]
        tile.paste(0, 0, picture.surface)
        tile.stamp(0, 0, Tag(picture.label, tag_height(tile) + 4, BACKGROUND, TEXT))
        if picture.number is not None:
            paint_boxes(tile, *self._boxes[picture.view].at(picture.number))


class _BoxFeed:
    """One view's boxes in its tile's pixels, read a window of time at once."""

    def __init__(self, tracks: Tracks, index: int, view: View, tile: Tile) -> None:
        self._windows = (part.in_view(index).sorted() for part in tracks.parts())
        self._scale = (tile.width / view.width, tile.height / view.height) * 2
        self._rows: Tracks | None = Tracks.empty()

    def at(self, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Boxes and ids. Frames must not decrease."""
        while self._rows is not None and not (self._rows.frames[-1:] >= frame).any():
            self._rows = next(self._windows, None)
        rows = Tracks.empty() if self._rows is None else self._rows
        own = slice(*rows.frames.searchsorted((frame, frame + 1)))
        return rows.boxes[own] * self._scale, rows.ids[own]


@contextmanager
def _encoder(
    path: Path, frame: av.VideoFrame, rate: Fraction, timeline: Timeline
) -> Iterator[Callable[[int], None]]:
    """Yield a function that appends `frame`, as it then is, at a position of the timeline."""
    with (
        atomic_path(path) as partial,
        av.open(
            str(partial.absolute()), "w", "mp4", container_options={"movflags": "+faststart"}
        ) as container,
    ):
        stream = container.add_stream("libx264", rate, ENCODER_OPTIONS)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "yuv420p"
        codec.colorspace, codec.color_range = frame.colorspace, frame.color_range
        codec.time_base = frame.time_base = timeline.time_base
        codec.thread_type = "FRAME"

        def encode(position: int) -> None:
            start, end = timeline.stamps[position : position + 2].tolist()
            frame.pts, frame.duration = start, end - start
            container.mux(stream.encode(frame))

        yield encode
        container.mux(stream.encode(None))
