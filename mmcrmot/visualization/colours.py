"""One colour per identity."""

from functools import cache

import cv2
import numpy as np

Colour = tuple[int, int, int]

BACKGROUND: Colour = (16, 18, 24)
TEXT: Colour = (245, 246, 250)
_PALETTE_SIZE = 256


def colour_of(identity: int) -> Colour:
    """An id's RGB colour, the same in every run. Any 256 consecutive ids get different ones."""
    return _palette()[(int(identity) - 1) % _PALETTE_SIZE]


@cache
def _palette() -> list[Colour]:
    """Colours bright enough to carry dark text, each as far as possible from all before it."""
    levels = np.arange(0, 256, 17, dtype=np.uint8)
    rgb = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    lab = cv2.cvtColor(rgb[None], cv2.COLOR_RGB2Lab)[0].astype(np.int64) * (2, 5, 5)
    vivid = (lab[:, 0] > 2 * 135) & (rgb.max(axis=1) > 210) & (np.ptp(rgb, axis=1) > 100)
    rgb, lab = rgb[vivid], lab[vivid]
    chosen = [int(np.abs(rgb - np.array([255, 204, 0])).sum(axis=1).argmin())]
    distance = np.full(len(rgb), np.inf)
    while len(chosen) < _PALETTE_SIZE:
        distance = np.minimum(distance, ((lab - lab[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(distance.argmax()))
    return [(red, green, blue) for red, green, blue in rgb[chosen].tolist()]
