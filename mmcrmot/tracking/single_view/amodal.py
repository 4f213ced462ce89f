"""Amodal completion: a box on the visible part of someone is grown to where their body must be.

A view's clear boxes teach how tall and wide its targets are in each row of the picture. Only what
a nearer box hides is added, so a child, or someone seated in plain sight, keeps their box.
"""

import numpy as np

from mmcrmot.structures import View
from mmcrmot.structures.boxes import box_areas, box_sizes, intersection_areas
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.cross_view.geometry.ground_plane import GroundPlane
from mmcrmot.tracking.world import NOISE

_MIN_CLEAR_BOXES = 30
_MAX_ERROR = 0.3  # of a height that is told from the head's row, as a share of it
_SHORT = 0.85  # of the expected height; a taller box is a whole person
_HIDDEN = 0.4  # of the part to be added


def completed(view: View, frames: np.ndarray, boxes: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """One view's (N, 4) boxes, whole. `clear` masks the sure ones that overlap few others."""
    widths, heights = box_sizes(boxes).T
    # A box that ends where a nearer one begins overlaps nothing, but may be only a part.
    underfoot = _below(boxes, boxes[:, 3] + (1 - _SHORT) * heights)
    clear = clear & (_hidden(frames, boxes, underfoot) < _HIDDEN)
    if clear.sum() < _MIN_CLEAR_BOXES:
        return boxes
    _, slope, level = GroundPlane.fit(boxes[clear], view.width, view.height).slopes
    offset = level * max(view.width, view.height) - slope * view.height / 2
    errors = (slope * boxes[clear, 3] + offset) / heights[clear] - 1
    # A few people show less spread than there is.
    spread = max(1.48 * np.median(np.abs(errors)), NOISE.stature)
    # From a camera at head height, all heads are in one row, near or far.
    if spread >= _MAX_ERROR * abs(1 - slope):
        return boxes
    expected = (slope * boxes[:, 1] + offset) / (1 - slope)
    below = _below(boxes, boxes[:, 1] + expected)
    partial = (heights < _SHORT * expected) & (_hidden(frames, boxes, below) >= _HIDDEN)
    whole = boxes.copy()
    whole[partial, 3] = np.maximum(np.minimum(below[:, 3], view.height), boxes[:, 3])[partial]
    shape = np.median(widths[clear] / heights[clear])
    lacking = np.maximum(shape * box_sizes(whole)[:, 1] - widths, 0) * partial
    return whole + lacking[:, None] * (-0.5, 0, 0.5, 0)


def _below(boxes: np.ndarray, bottoms: np.ndarray) -> np.ndarray:
    return np.column_stack([boxes[:, 0], boxes[:, 3], boxes[:, 2], bottoms])


def _hidden(frames: np.ndarray, boxes: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """The share of each box's region that nearer boxes cover: those that end lower."""
    covered = np.empty(len(boxes))
    for _, rows in group_rows(frames):
        nearer = boxes[rows, 3] > boxes[rows, 3, None]
        covered[rows] = (intersection_areas(regions[rows, None], boxes[rows]) * nearer).sum(1)
    return covered / np.maximum(box_areas(regions), 1)
