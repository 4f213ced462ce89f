"""Undoing poor light, in which white passes for gray and black for blue."""

import cv2
import numpy as np

from mmcrmot.ops.resizing import shrunk

_HIGHLIGHTS = 230  # of 255; a well exposed frame has some pixels this bright
_MAX_GAIN = 4
_CLIPPED = 245  # a pixel this bright has lost its colour
_EDGE_TRUST = 3.0  # edges show a cast's direction, but only about a third of its strength


def exposure_gain(image: np.ndarray) -> float:
    """The factor that would bring an underexposed frame to a normal level; 1 for any other."""
    red, green, blue = np.moveaxis(image[::8, ::8], -1, 0)  # `max` is slow along a short axis
    highlights = np.percentile(np.maximum(np.maximum(red, green), blue), 99)
    return float(np.clip(_HIGHLIGHTS / max(highlights, 1), 1, _MAX_GAIN))


def neutral_gains(image: np.ndarray) -> np.ndarray:
    """A factor for each RGB channel that mends the frame's exposure and its colour cast.

    Coloured light tints both the bright surfaces and the contrasts at edges. A lawn or a red floor
    tints only the surfaces, so a cast counts only as far as the edges confirm it.
    """
    small = shrunk(image, (160, 120)).astype(np.float32)
    sound = cv2.erode(cv2.inRange(small, (0, 0, 0), (_CLIPPED - 1,) * 3), np.ones((3, 3)))
    contrasts = cv2.magnitude(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1))

    def totals(values: np.ndarray) -> np.ndarray:
        return cv2.countNonZero(sound) * np.array(cv2.mean(values, sound)[:3])

    by_surfaces = _tint(totals(np.square(np.square(small))) ** 0.25)
    by_edges = _EDGE_TRUST * _tint(totals(contrasts))
    cast = np.clip(by_surfaces, np.minimum(by_edges, 0), np.maximum(by_edges, 0))
    return exposure_gain(image) * np.exp(-cast)


def scaled(image: np.ndarray, gains: np.ndarray | float) -> np.ndarray:
    """An RGB uint8 image times one factor, or one for each channel."""
    levels = np.arange(256, dtype=np.uint8)[:, None, None] * np.float32(gains)
    return cv2.LUT(image, np.clip(np.rint(levels), 0, 255).astype(np.uint8))


def _tint(totals: np.ndarray) -> np.ndarray:
    levels = np.log(totals + 1)
    return levels - levels.mean()
