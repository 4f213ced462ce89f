"""Resizing and augmentation for `SceneFrames`. Each transform takes and returns its dict."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mmcrmot.registry import TRANSFORMS
from mmcrmot.structures.boxes import box_areas, box_centres, box_sizes, intersection_areas
from mmcrmot.structures.letterbox import PADDING_COLOUR, Letterbox

_BOX_KEYS = ("gt_bboxes", "ignored_bboxes")


@TRANSFORMS.register_module()
@dataclass
class LetterboxFrame:
    """Fits the frame into `input_size`, (width, height). Changes `img` and the boxes."""

    input_size: Sequence[int]

    def __call__(self, results: dict) -> dict:
        height, width = results["img"].shape[:2]
        letterbox = Letterbox((width, height), (self.input_size[0], self.input_size[1]))
        boxes = {key: letterbox.to_input(results[key]) for key in _BOX_KEYS}
        return results | boxes | {"img": letterbox.fit(results["img"])}


@TRANSFORMS.register_module()
@dataclass
class JitterColour:
    """Multiplies saturation and brightness, each by a factor from its range. Changes `img`.

    Hue stays, because sentences name colours.
    """

    saturation: Sequence[float] = (0.5, 1.5)
    brightness: Sequence[float] = (0.5, 1.5)

    def __call__(self, results: dict) -> dict:
        rng = results["rng"]
        factors = (1, rng.uniform(*self.saturation), rng.uniform(*self.brightness))
        table = np.minimum(np.arange(256)[:, None, None] * factors, 255).round().astype(np.uint8)
        hsv = cv2.LUT(cv2.cvtColor(results["img"], cv2.COLOR_RGB2HSV), table)
        return results | {"img": cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)}


@TRANSFORMS.register_module()
@dataclass
class JitterGeometry:
    """Flips, scales, turns, shears and shifts the picture. Changes `img`, the boxes and `gt_rows`.

    Args:
        scale: the range of the factor.
        rotation, shear: the most in degrees, either way.
        shift: the most as a share of the picture's sides, either way.
        flip: how likely a mirror image is.
        min_visible: a person with a smaller share of their box left in the picture is ignored.
    """

    scale: Sequence[float] = (0.5, 1.2)
    rotation: float = 5.0
    shear: float = 2.0
    shift: float = 0.1
    flip: float = 0.5
    min_visible: float = 0.25

    def __call__(self, results: dict) -> dict:
        height, width = results["img"].shape[:2]
        size, rng = np.array([width, height]), results["rng"]
        linear = self._draw_linear_map(rng)
        offset = size * (0.5 + rng.uniform(-self.shift, self.shift, 2)) - linear @ size / 2
        # OpenCV counts from the middle of the first pixel, and boxes from its corner.
        matrix = np.column_stack([linear, offset + linear.sum(axis=1) / 2 - 0.5])
        image = cv2.warpAffine(results["img"], matrix, (width, height), borderValue=PADDING_COLOUR)
        if "gt_bboxes" not in results:  # a crop
            return results | {"img": image}

        boxes, ignored = (_move_boxes(results[key], linear, offset) for key in _BOX_KEYS)
        visible = intersection_areas(boxes, np.array([0, 0, width, height])) / box_areas(boxes)
        kept = visible >= self.min_visible
        return results | {
            "img": image,
            "gt_bboxes": boxes[kept],
            "gt_rows": results["gt_rows"][kept],
            "ignored_bboxes": np.concatenate([ignored, boxes[~kept]]),
        }

    def _draw_linear_map(self, rng: np.random.Generator) -> np.ndarray:
        angle = np.radians(rng.uniform(-self.rotation, self.rotation))
        slants = np.tan(np.radians(rng.uniform(-self.shear, self.shear, 2)))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        slant = np.array([[1, slants[0]], [slants[1], 1]])
        mirror = np.diag([-1 if rng.random() < self.flip else 1, 1])
        return rng.uniform(self.scale[0], self.scale[1]) * slant @ turn @ mirror


def _move_boxes(boxes: np.ndarray, linear: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The boxes around the moved ellipses. Moving the corners would leave a person much slack."""
    centres = box_centres(boxes) @ linear.T + offset
    radii = np.sqrt((box_sizes(boxes) / 2) ** 2 @ (linear**2).T)
    return np.concatenate([centres - radii, centres + radii], axis=1)
