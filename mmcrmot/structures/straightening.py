"""Between a view's own pixels and its true picture: square pixels, and people upright."""

from dataclasses import replace

import cv2
import numpy as np

from mmcrmot.structures.detections import Detections
from mmcrmot.structures.scene import Scene, View
from mmcrmot.structures.tracks import Tracks, group_rows

_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def turned(image: np.ndarray, turn: int) -> np.ndarray:
    """The image after this many quarter turns anticlockwise."""
    return cv2.rotate(image, _ROTATIONS[turn % 4]) if turn % 4 else image


def straight_image(view: View, image: np.ndarray) -> np.ndarray:
    """A frame of the view as its true picture."""
    if (size := _stretched_size(view)) != (view.width, view.height):
        image = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
    return turned(image, view.turn)


def straight_scene(scene: Scene) -> Scene:
    """The scene with the sizes of its true pictures. Frames cannot be read through it."""
    if all(map(is_straight, scene.views)):
        return scene
    views = []
    for view in scene.views:
        width, height = _stretched_size(view)[:: -1 if view.turn % 2 else 1]
        views.append(replace(view, width=width, height=height, pixel_aspect=1.0, turn=0))
    return Scene(tuple(views))


def straight_rows[Rows: (Detections, Tracks)](scene: Scene, rows: Rows) -> Rows:
    """Boxes from their views' own pixels to the true pictures'."""
    return _mapped(scene, rows, back=False)


def stored_rows[Rows: (Detections, Tracks)](scene: Scene, rows: Rows) -> Rows:
    """The reverse of `straight_rows`."""
    return _mapped(scene, rows, back=True)


def is_straight(view: View) -> bool:
    return view.pixel_aspect == 1 and not view.turn


def _stretched_size(view: View) -> tuple[int, int]:
    """The squeezed side grows, so that no detail is lost."""
    aspect = view.pixel_aspect
    return round(view.width * max(aspect, 1)), round(view.height / min(aspect, 1))


def _mapped[Rows: (Detections, Tracks)](scene: Scene, rows: Rows, back: bool) -> Rows:
    if all(map(is_straight, scene.views)):
        return rows
    boxes = rows.boxes.copy()
    for number, own in group_rows(rows.views):
        view = scene.views[number]
        size = _stretched_size(view)
        zoom = np.tile(np.divide(size, (view.width, view.height)), 2)
        if back:
            size = size[::-1] if view.turn % 2 else size
            boxes[own] = _turned_boxes(boxes[own], *size, -view.turn) / zoom
        else:
            boxes[own] = _turned_boxes(boxes[own] * zoom, *size, view.turn)
    return replace(rows, boxes=boxes)


def _turned_boxes(boxes: np.ndarray, width: int, height: int, turn: int) -> np.ndarray:
    for _ in range(turn % 4):
        left, top, right, bottom = boxes.T
        boxes, width, height = np.c_[top, width - right, bottom, width - left], height, width
    return boxes
