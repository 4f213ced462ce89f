"""The colours of a crop by name, counted from its pixels.

A network guesses colours from the context, and may see yellow where there is none. Pixels cannot
tell a coat from a wall, but they make other mistakes, and blur does not trouble them.
"""

import cv2
import numpy as np
from scipy.special import softmax

from mmcrmot.language.english import COLOUR_NAMES
from mmcrmot.models.encoders.part_encoder import PARTS, cells

#: Typical RGB values of cloth in daylight.
_SWATCHES = {
    "black": [(15, 15, 15), (35, 35, 38)],
    "white": [(245, 245, 245), (210, 210, 210)],
    "gray": [(90, 90, 90), (120, 120, 120), (150, 150, 150)],
    "red": [(200, 30, 35), (160, 35, 45)],
    "pink": [(240, 160, 180), (225, 80, 140), (200, 150, 155)],
    "orange": [(240, 120, 30), (200, 95, 40)],
    "yellow": [(240, 215, 50), (195, 175, 55), (235, 225, 140)],
    "green": [(40, 150, 70), (100, 115, 60), (40, 130, 120)],
    "blue": [(40, 80, 180), (65, 90, 130), (50, 130, 200)],
    "purple": [(115, 55, 145), (70, 45, 85), (170, 140, 200)],
    "brown": [(110, 70, 45), (65, 45, 35)],
    "beige": [(205, 185, 150), (150, 130, 100)],
    "light blue": [(150, 185, 225), (120, 140, 165)],
    "dark blue": [(25, 35, 70), (40, 52, 72)],
    "light green": [(160, 215, 160)],
    "dark green": [(30, 65, 45), (60, 65, 40)],
    "light gray": [(180, 180, 180)],
    "dark gray": [(60, 60, 62)],
    "dark red": [(100, 25, 35), (65, 22, 28)],
}
_WIDTH, _HEIGHT = 20, 40


def colour_shares(crop: np.ndarray) -> np.ndarray:
    """An RGB uint8 crop to (parts, names): the share of each part's pixels that has each name."""
    pixels = _perceived(cv2.resize(crop, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA))
    by_name = [_SWATCHES[name] for name in COLOUR_NAMES]
    swatches = _perceived(np.concatenate(by_name)[None])
    likeness = softmax(-np.square(pixels[:, :, None] - swatches).sum(-1) / 2, axis=-1)
    starts = np.cumsum([0, *map(len, by_name)])[:-1]
    named = np.add.reduceat(likeness, starts, axis=-1)
    return np.array(
        [
            named[cells(top, bottom, _HEIGHT), cells(left, right, _WIDTH)].mean((0, 1))
            for left, top, right, bottom in PARTS.values()
        ]
    )


def _perceived(image: np.ndarray) -> np.ndarray:
    """Lab, scaled so that a step of 1 begins to matter. Vivid colours differ by hue alone."""
    lab = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2LAB)
    chroma = np.linalg.norm(lab[..., 1:], axis=-1, keepdims=True) + 1e-6
    return np.dstack([lab[..., :1] / 11, lab[..., 1:] / chroma * 2.6 * np.arcsinh(chroma / 12)])
