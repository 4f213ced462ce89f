"""Fit a frame into a network's input without stretching it."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmcrmot.structures.boxes import box_centres

PADDING_COLOUR = (128, 128, 128)


@dataclass(frozen=True)
class Letterbox:
    """The frame is scaled to fit and centred. Sizes are (width, height) in pixels."""

    frame_size: tuple[int, int]
    input_size: tuple[int, int]

    @property
    def scale(self) -> float:
        return float(np.min(np.divide(self.input_size, self.frame_size)))

    @property
    def _scaled_size(self) -> np.ndarray:
        return np.maximum(np.rint(np.multiply(self.frame_size, self.scale)), 1).astype(int)

    @property
    def _slack(self) -> np.ndarray:
        return self.input_size - self._scaled_size

    def fit(self, image: np.ndarray) -> np.ndarray:
        """An (H, W, 3) uint8 frame at the input's size."""
        scaled = cv2.resize(image, self._scaled_size.tolist(), interpolation=cv2.INTER_AREA)
        left, top = (self._slack // 2).tolist()
        right, bottom = (self._slack - (left, top)).tolist()
        return cv2.copyMakeBorder(
            scaled, top, bottom, left, right, cv2.BORDER_CONSTANT, value=PADDING_COLOUR
        )

    def to_input(self, boxes: np.ndarray) -> np.ndarray:
        """(N, 4) corners in the frame's pixels to the input's."""
        return boxes * self.scale + np.tile(self._slack / 2, 2)

    def to_frame(self, boxes: np.ndarray) -> np.ndarray:
        """The way back. It maps centre to centre, as CenterNet does, so it undoes `to_input` to
        within a quarter of an input pixel."""
        centred = boxes - np.tile(self.input_size, 2) / 2
        return centred / self.scale + np.tile(self.frame_size, 2) / 2


def centres_on_map(boxes: np.ndarray, width: int, height: int) -> np.ndarray:
    """The centres of boxes, in cells; one that is off the map moves to its nearest cell."""
    return np.clip(box_centres(boxes), 0, (width - 1, height - 1))
