"""Box arithmetic. Boxes are arrays (..., 4) of left, top, right, bottom in pixels."""

import numpy as np


def xywh_to_xyxy(boxes: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)


def xyxy_to_xywh(boxes: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[..., :2], box_sizes(boxes)], axis=-1)


def box_sizes(boxes: np.ndarray) -> np.ndarray:
    """Widths and heights, (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def box_centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def box_areas(boxes: np.ndarray) -> np.ndarray:
    sizes = box_sizes(boxes)
    return sizes[..., 0] * sizes[..., 1]


def intersection_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Broadcasts: pass `first[:, None]` and `second[None]` for all pairs."""
    starts = np.maximum(first[..., :2], second[..., :2])
    ends = np.minimum(first[..., 2:], second[..., 2:])
    sizes = np.maximum(ends - starts, 0)
    return sizes[..., 0] * sizes[..., 1]


def elementwise_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, 0 where a box has no area. Broadcasts like `intersection_areas`."""
    shared = intersection_areas(first, second)
    union = box_areas(first) + box_areas(second) - shared
    return np.divide(shared, union, out=np.zeros(np.shape(shared)), where=shared > 0)


def crop_box(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A copy of the part of a box inside the image; at least its nearest pixel."""
    height, width = image.shape[:2]
    left, top = np.clip(np.rint(box[:2]), 0, (width - 1, height - 1)).astype(int)
    right, bottom = np.clip(np.rint(box[2:]), (left + 1, top + 1), (width, height)).astype(int)
    return image[top:bottom, left:right].copy()
