"""Several windows of a frame, each at its own scale, as one network input."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmcrmot.models.images import resize
from mmcrmot.structures.boxes import box_areas, box_sizes, intersection_areas

STRIDE = 32  # networks see their input in cells of this side
_GAP = 8
_MIN_SIDE = 5 * STRIDE  # detectors were not trained on strips or on tiny pictures
_MAX_ASPECT = 3
_FLAT = 5  # levels of 255
_MIN_INSIDE = 0.7  # a box with less of its area in one tile spans unrelated things


@dataclass(frozen=True, eq=False)
class Collage:
    """
    Attributes:
        size: the input's width and height.
        windows: (N, 4) integer boxes in the frame.
        tiles: (N, 4) integer boxes in the input, where the windows go.
    """

    size: tuple[int, int]
    windows: np.ndarray
    tiles: np.ndarray

    @classmethod
    def of_frame(cls, width: int, height: int, scale: float) -> Collage:
        """The whole frame, stretched a little to fill whole cells."""
        across, down = (max(round(side * scale / STRIDE), 1) * STRIDE for side in (width, height))
        window, tile = np.array([[[0, 0, width, height]], [[0, 0, across, down]]])
        return cls((across, down), window, tile)

    @classmethod
    def of_windows(
        cls, windows: np.ndarray, scales: np.ndarray, max_tallness: float = _MAX_ASPECT
    ) -> Collage:
        """At least one window, packed on shelves into as small an input as that allows.

        Its height is at most `max_tallness` times its width.
        """
        sizes = np.ceil(box_sizes(windows) * scales[:, None]).astype(int)
        narrowest = _whole_cells(sizes[:, 0].max())
        widest = _whole_cells((sizes[:, 0] + _GAP).sum())
        options = []
        for width in range(narrowest, widest + 1, STRIDE):
            tiles = _shelve(sizes, width)
            height = _whole_cells(max(tiles[:, 3].max(), width / _MAX_ASPECT))
            size = max(width, _whole_cells(height / max_tallness)), height
            options.append(cls(size, windows, tiles))
        return min(options, key=lambda collage: (collage.pixels, -collage.size[0]))

    @property
    def pixels(self) -> int:
        return self.size[0] * self.size[1]

    def paint(self, image: np.ndarray) -> np.ndarray:
        # Not grey: DETR takes that for padding, and measures its boxes against the rest.
        canvas = np.zeros((self.size[1], self.size[0], 3), np.uint8)
        for window, tile in zip(self.windows, self.tiles, strict=True):
            _view(canvas, tile)[:] = resize(_view(image, window), *box_sizes(tile).tolist())
        return canvas

    def to_frame(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Boxes (N, 4) in the input's pixels to the frame's, and a mask of the sound ones."""
        shared = intersection_areas(boxes[:, None], self.tiles[None])
        owners = shared.argmax(1)
        tiles, windows = self.tiles[owners], self.windows[owners]
        sound = shared.max(1) >= _MIN_INSIDE * box_areas(boxes)
        if box_areas(self.tiles[0]) == self.pixels:  # nothing lies beside the tile
            sound[:] = True
        else:
            boxes = np.clip(boxes, np.tile(tiles[:, :2], 2), np.tile(tiles[:, 2:], 2))
        zoom = np.tile(box_sizes(windows) / box_sizes(tiles), 2)
        return (boxes - np.tile(tiles[:, :2], 2)) * zoom + np.tile(windows[:, :2], 2), sound


class CloseUp(Collage):
    """Its tiles end in black where they would end in a flat colour, such as a grey wall.

    DETR takes that for padding too, and a small box that it shifts misses its person.
    """

    def paint(self, image: np.ndarray) -> np.ndarray:
        canvas = super().paint(image)
        for tile in self.tiles:
            pixels = _view(canvas, tile)
            corner = pixels[-1, -1].astype(float)
            varied = cv2.inRange(pixels, corner - _FLAT, corner + _FLAT) == 0
            left, top, width, height = cv2.boundingRect(varied.view(np.uint8))
            pixels[top + height :] = pixels[:, left + width :] = 0
        return canvas


def _view(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    return image[box[1] : box[3], box[0] : box[2]]


def _whole_cells(length: float) -> int:
    return max(int(np.ceil(length / STRIDE)) * STRIDE, _MIN_SIDE)


def _shelve(sizes: np.ndarray, width: int) -> np.ndarray:
    """Tiles of these (N, 2) sizes, tallest first, each on the first shelf that has room."""
    corners = np.zeros_like(sizes)
    shelves: list[list[int]] = []  # where the next tile of each would go
    bottom = 0
    for row in np.argsort(-sizes[:, 1], kind="stable"):
        shelf = next((s for s in shelves if s[0] + sizes[row, 0] <= width), None)
        if shelf is None:
            shelves.append(shelf := [0, bottom])
            bottom += sizes[row, 1] + _GAP
        corners[row] = shelf
        shelf[0] += sizes[row, 0] + _GAP
    return np.hstack([corners, corners + sizes])
