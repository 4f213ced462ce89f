"""Things to draw on. Mosaics stay in YUV, which saves two colour conversions a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image

from mmcrmot.threads import scaler_threads
from mmcrmot.visualization.colours import BACKGROUND, Colour
from mmcrmot.visualization.lettering import draw_text, text_width


def even(value: float) -> int:
    """The nearest even number: two by two pixels share their colour in 4:2:0 video."""
    return 2 * round(value / 2)


@dataclass(frozen=True)
class Tag:
    """A short text on a coloured rectangle of even size."""

    text: str
    height: int
    fill: Colour
    ink: Colour = BACKGROUND

    def render(self) -> np.ndarray:
        """(height, W, 3) RGB, shared between calls."""
        return _render(self)

    @property
    def width(self) -> int:
        return self.render().shape[1]


@lru_cache(maxsize=4096)
def _render(tag: Tag) -> np.ndarray:
    size = round(tag.height * 0.72)
    length = text_width(tag.text, size)
    image = Image.new("RGB", (even(max(length + tag.height / 2, tag.height)), tag.height), tag.fill)
    baseline = round(tag.height / 2 + size * 0.365)  # centres the capitals
    draw_text(image, round((image.width - length) / 2), baseline, tag.text, size, tag.ink)
    return np.asarray(image)


class Surface(Protocol):
    """Coordinates are even and not negative; whatever passes the right or bottom edge is cut."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""

    def outline(self, box: Sequence[int], line: int, colour: Colour) -> None:
        """Draw a border `line` pixels thick inside left, top, right, bottom."""

    def stamp(self, left: int, top: int, tag: Tag) -> None: ...


@dataclass(frozen=True, eq=False)
class RgbSurface:
    pixels: np.ndarray

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def outline(self, box: Sequence[int], line: int, colour: Colour) -> None:
        _outline(self.pixels, box, line, colour)

    def stamp(self, left: int, top: int, tag: Tag) -> None:
        _paste(self.pixels, left, top, tag.render())


@dataclass(frozen=True, eq=False)
class YuvSurface:
    """Limited-range Y, U and V planes, the last two at half size, under a colour `matrix`."""

    planes: tuple[np.ndarray, ...]
    matrix: Colorspace

    @classmethod
    def over(cls, frame: av.VideoFrame, matrix: Colorspace) -> YuvSurface:
        """A surface that shares the memory of a yuv420p frame."""
        planes = (
            np.asarray(plane, np.uint8).reshape(-1, plane.line_size)[:, : plane.width]
            for plane in frame.planes
        )
        return cls(tuple(planes), matrix)

    @classmethod
    def convert(
        cls,
        frame: av.VideoFrame,
        size: tuple[int, int],
        matrix: Colorspace,
        converter: VideoReformatter,
    ) -> YuvSurface:
        """Any frame at an even size. It may share the frame's memory."""
        converted = converter.reformat(
            frame,
            *size,
            "yuv420p",
            dst_colorspace=matrix,
            dst_color_range=ColorRange.MPEG,
            interpolation="BICUBIC",
            threads=scaler_threads(),
        )
        return cls.over(converted, matrix)

    @classmethod
    def from_rgb(cls, pixels: np.ndarray, matrix: Colorspace) -> YuvSurface:
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        return cls.convert(frame, (frame.width, frame.height), matrix, VideoReformatter())

    @property
    def size(self) -> tuple[int, int]:
        return self.planes[0].shape[1], self.planes[0].shape[0]

    def region(self, left: int, top: int, right: int, bottom: int) -> YuvSurface:
        """A part, sharing its memory."""
        luma, *chroma = self.planes
        halves = (plane[top // 2 : bottom // 2, left // 2 : right // 2] for plane in chroma)
        return YuvSurface((luma[top:bottom, left:right], *halves), self.matrix)

    def fill(self, colour: Colour) -> None:
        for plane, value in zip(self.planes, _yuv_colour(colour, self.matrix), strict=True):
            plane[:] = value

    def outline(self, box: Sequence[int], line: int, colour: Colour) -> None:
        y, u, v = _yuv_colour(colour, self.matrix)
        half = [edge // 2 for edge in box]
        _outline(self.planes[0], box, line, y)
        _outline(self.planes[1], half, line // 2, u)
        _outline(self.planes[2], half, line // 2, v)

    def stamp(self, left: int, top: int, tag: Tag) -> None:
        self.paste(left, top, _yuv_tag(tag, self.matrix))

    def paste(self, left: int, top: int, other: YuvSurface) -> None:
        for plane, source, step in zip(self.planes, other.planes, (1, 2, 2), strict=True):
            _paste(plane, left // step, top // step, source)

    def dimmed(self) -> YuvSurface:
        """A dark grey copy."""
        luma, *chroma = self.planes
        return YuvSurface((luma // 4 + 12, *(np.full_like(c, 128) for c in chroma)), self.matrix)


def _outline(target: np.ndarray, box: Sequence[int], line: int, value: Colour | int) -> None:
    left, top, right, bottom = box
    for inset in range(line):  # OpenCV's thick lines are slower, and have round corners
        far = right - 1 - inset, bottom - 1 - inset
        cv2.rectangle(target, (left + inset, top + inset), far, value)


def _paste(target: np.ndarray, left: int, top: int, source: np.ndarray) -> None:
    part = target[top : top + source.shape[0], left : left + source.shape[1]]
    part[:] = source[: part.shape[0], : part.shape[1]]


@lru_cache(maxsize=1024)
def _yuv_colour(colour: Colour, matrix: Colorspace) -> list[int]:
    swatch = YuvSurface.from_rgb(np.full((8, 8, 3), colour, np.uint8), matrix)
    return [int(plane[0, 0]) for plane in swatch.planes]


@lru_cache(maxsize=4096)
def _yuv_tag(tag: Tag, matrix: Colorspace) -> YuvSurface:
    return YuvSurface.from_rgb(tag.render(), matrix)
