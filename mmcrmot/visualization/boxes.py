"""Boxes with id tags."""

import numpy as np
from numpy.typing import ArrayLike

from mmcrmot.visualization.colours import colour_of
from mmcrmot.visualization.surfaces import RgbSurface, Surface, Tag, even


def draw_boxes(image: np.ndarray, boxes: ArrayLike, ids: ArrayLike) -> np.ndarray:
    """A copy of an (H, W, 3) uint8 RGB image with each box outlined and tagged in its id's colour.

    `boxes` is (N, 4) left, top, right, bottom, in the image's pixels; `ids` is (N,).
    """
    surface = RgbSurface(image.copy())
    paint_boxes(surface, np.asarray(boxes, np.float64).reshape(-1, 4), np.asarray(ids))
    return surface.pixels


def id_tag(identity: int, height: int) -> Tag:
    return Tag(str(identity), height, colour_of(identity))


def tag_height(surface: Surface) -> int:
    return even(max(14, max(surface.size) / 34))


def paint_boxes(surface: Surface, boxes: np.ndarray, ids: np.ndarray) -> None:
    """Draw in place. A box is cut at the edges, and left out if nothing of it remains."""
    width, height = surface.size
    line = max(2, even(max(width, height) / 240))
    limits = (width, height, width, height)
    inside = np.clip(boxes, 0, limits)
    visible = (inside[:, 2:] > inside[:, :2]).all(axis=1)
    # A thick line grows outwards, so that it does not hide a small person.
    outlines = np.clip(inside[visible] + (line - 2) * np.array([-1, -1, 1, 1]), 0, limits)
    corners = (outlines / 2).round().astype(int) * 2
    # People lower in the picture are usually nearer, so they are drawn last.
    order = np.argsort(corners[:, 3], kind="stable")
    rows = list(zip(corners[order].tolist(), ids[visible][order].tolist(), strict=True))
    for box, identity in rows:
        surface.outline(box, line, colour_of(identity))
    lettering = tag_height(surface)
    for (left, top, _, _), identity in rows:
        tag = id_tag(int(identity), lettering)
        surface.stamp(max(min(left, even(width) - tag.width), 0), max(top - tag.height, 0), tag)
