"""Occlusion and truncation: how well a box's crop shows its own person."""

import numpy as np

from mmcrmot.structures.boxes import box_areas, intersection_areas

_EDGE = 0.006  # of the frame's size
_MIN_QUALITY = 0.05  # of a wholly occluded box


def visibility(boxes: np.ndarray, occluders: np.ndarray | float = 1.0) -> np.ndarray:
    """The share of each of a frame's boxes that no other overlaps. `occluders` masks the others."""
    shared = intersection_areas(boxes[:, None], boxes[None]) * occluders
    np.fill_diagonal(shared, 0)
    return np.clip(1 - shared.sum(1) / np.maximum(box_areas(boxes), 1e-9), 0, 1)


def truncated_sides(boxes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """(N, 4) whether each side touches the edge of a `frame` of this width and height."""
    return np.hstack([boxes[:, :2] < _EDGE * frame, boxes[:, 2:] > (1 - _EDGE) * frame])


def crop_quality(
    visible: np.ndarray, truncated: np.ndarray, low_score: np.ndarray | bool = False
) -> np.ndarray:
    """About 1 for a whole person alone, from `visibility` and `truncated_sides`."""
    return (_MIN_QUALITY + visible**3) / (1 + truncated.sum(1)) / (1 + low_score)
