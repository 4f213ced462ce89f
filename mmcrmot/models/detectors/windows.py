"""The parts of a frame to detect in: what changed, and where people were."""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from mmcrmot.ops.lighting import exposure_gain
from mmcrmot.ops.resizing import shrunk
from mmcrmot.structures.boxes import elementwise_iou, intersection_areas, xywh_to_xyxy

_CHANGE = 20  # levels of 255 in any colour; in good light, compression noise stays below
_PATIENCE = 3  # sampled frames for which a place is kept after its person was last found


class Whereabouts:
    """The (N, 4) `boxes` of the people found in one view's last few sampled frames."""

    def __init__(self) -> None:
        self.boxes = np.empty((0, 4))
        self._ages = np.empty(0)

    def note(self, boxes: np.ndarray) -> None:
        found_again = (elementwise_iou(self.boxes[:, None], boxes[None]) > 0.1).any(1)
        kept = ~found_again & (self._ages + 1 < _PATIENCE)
        self.boxes = np.concatenate([boxes, self.boxes[kept]])
        self._ages = np.concatenate([np.zeros(len(boxes)), self._ages[kept] + 1])


def thumbnail(image: np.ndarray, scale: float) -> np.ndarray:
    """The image made small for `changes`. It is never enlarged."""
    size = [max(round(side * min(scale, 1)), 1) for side in image.shape[1::-1]]
    return shrunk(image, size)


def changes(before: np.ndarray, after: np.ndarray, image: np.ndarray) -> np.ndarray:
    """(N, 4) boxes in `image` where its thumbnail `after` differs, but for specks and lines."""
    red, green, blue = cv2.split(cv2.absdiff(before, after))
    least = _CHANGE / exposure_gain(image)
    changed = (cv2.max(cv2.max(red, green), blue) > least).astype(np.uint8)
    changed = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    changed = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((7, 3), np.uint8))
    patches = cv2.connectedComponentsWithStats(changed)[2][1:]
    boxes = xywh_to_xyxy(patches[patches[:, cv2.CC_STAT_HEIGHT] > 4, :4])
    return boxes * np.tile(np.divide(image.shape[1::-1], after.shape[1::-1]), 2)


def grown(boxes: np.ndarray, margins: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Integer boxes with a margin each, cut to the image. One that lies outside has no area."""
    corners = np.rint(boxes + margins[:, None] * (-1, -1, 1, 1)).astype(int)
    return np.clip(corners, 0, image.shape[1::-1] * 2)


def merged(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Disjoint boxes that cover these, and for each given box the one that holds it."""
    owners = np.arange(len(boxes))
    while True:
        count, groups = connected_components(intersection_areas(boxes[:, None], boxes[None]) > 0)
        if count == len(boxes):
            return boxes, owners
        members = [boxes[groups == group] for group in range(count)]
        boxes = np.array([[*each[:, :2].min(0), *each[:, 2:].max(0)] for each in members])
        owners = groups[owners]
