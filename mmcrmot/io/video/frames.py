"""Reading a view's frames."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from mmcrmot.errors import InputError
from mmcrmot.io.video.decoder import VideoDecoder
from mmcrmot.io.video.frame_table import Orientation
from mmcrmot.io.video.image_folder import read_image
from mmcrmot.io.video.tone_mapping import needs_tone_mapping, tone_mapped
from mmcrmot.structures import View
from mmcrmot.structures.scene import MAX_STRETCH
from mmcrmot.structures.straightening import is_straight, straight_image
from mmcrmot.threads import scaler_threads


def aspect_ratio(view: View) -> float:
    """Width over height on a screen, which allows for video whose pixels are not square."""
    return with_pixel_aspect(view).pixel_aspect * view.width / view.height


def with_pixel_aspect(view: View) -> View:
    """The view with the sample aspect ratio that its file states, unless that is absurd."""
    if view.images:
        return view
    index = VideoDecoder(view).index
    aspect = 1 / index.pixel_aspect if index.orientation.transpose else index.pixel_aspect
    return replace(view, pixel_aspect=aspect if 1 / MAX_STRETCH <= aspect <= MAX_STRETCH else 1.0)


def conversions(view: View) -> str:
    """Names what is done to a view's frames before they are analysed; empty for most footage."""
    hdr = not view.images and VideoDecoder(view).index.is_tone_mapped
    straightened = f"{view.pixel_aspect:.4f}, {view.turn}"
    return "tone-mapped " * hdr + straightened * (not is_straight(view))


class FrameReader:
    """Reads any frame of a view, cheaply while the numbers increase.

    A reader belongs to one thread of one process, so make it inside a data loader's worker.
    `gpu` is the number of a CUDA device that may do the decoding.
    """

    def __init__(self, view: View, gpu: int | None = None) -> None:
        self.view = view
        self._decoder = None if view.images else VideoDecoder(view, gpu)
        self._converter = VideoReformatter()
        self._hdr_converter = VideoReformatter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._decoder:
            self._decoder.close()

    def plan(self, numbers: Iterable[int]) -> None:
        """Name the frames that are read next, which saves decoding some of those in between."""
        if self._decoder:
            self._decoder.plan(number - 1 for number in numbers)

    def read(self, number: int) -> np.ndarray:
        """Upright RGB, (H, W, 3) uint8. The array is the caller's to keep or change."""
        if self._decoder is None:
            return self._read_image(number)
        stored, orientation = self.read_stored(number)
        # Naming the size keeps it constant in a stream that changes resolution.
        width, height = orientation.size(self.view.width, self.view.height)
        rgb = self._converter.reformat(stored, width, height, "rgb24", threads=scaler_threads())
        pixels = rgb.to_ndarray()
        return orientation.upright(pixels.copy() if rgb is stored else pixels)

    def read_stored(
        self, number: int, size: tuple[int, int] | None = None
    ) -> tuple[av.VideoFrame, Orientation]:
        """The picture in any SDR pixel format, not to be changed, and how to turn it upright.

        `size` is the upright width and height at which it will be shown. HDR is scaled to that
        before it is tone-mapped, which saves time; other pictures keep their size.
        """
        if self._decoder is None:
            return av.VideoFrame.from_ndarray(self._read_image(number), "rgb24"), Orientation()
        self._check(number)
        if number > self._decoder.index.length:
            raise InputError(f"{self.view.source} has become shorter since it was opened")
        stored, orientation = self._decoder.read(number - 1), self._decoder.index.orientation
        if needs_tone_mapping(stored):
            size = size or (self.view.width, self.view.height)
            stored = tone_mapped(stored, orientation.size(*size), self._hdr_converter)
        return stored, orientation

    def _read_image(self, number: int) -> np.ndarray:
        self._check(number)
        view = self.view
        path = view.source / view.images[number - view.first_frame]
        image = read_image(path)
        if image.shape[:2] != (view.height, view.width):
            raise InputError(
                f"{path} is {image.shape[1]}x{image.shape[0]}, but the other frames of its view "
                f"are {view.width}x{view.height}"
            )
        return image

    def _check(self, number: int) -> None:
        view = self.view
        if not view.first_frame <= number <= view.last_frame:
            raise InputError(
                f"{view.source} has frames {view.first_frame} to {view.last_frame}, not {number}"
            )


def read_straight(reader: FrameReader, number: int) -> np.ndarray:
    """A frame with square pixels, and its people upright."""
    return straight_image(reader.view, reader.read(number))


def read_frames(view: View, numbers: Iterable[int]) -> Iterator[np.ndarray]:
    """Stream upright RGB frames, (H, W, 3) uint8, for increasing frame numbers."""
    with FrameReader(view) as reader:
        yield from map(reader.read, numbers)
