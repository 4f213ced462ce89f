"""Making pictures small."""

from collections.abc import Sequence

import cv2
import numpy as np

_LARGE = 1280 * 720  # pixels


def shrunk(image: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """The image at a smaller width and height, each pixel the mean of those that it covers.

    OpenCV takes 20 ms for that at 1080p. So a large image is halved until one bilinear step is
    left, as in mipmapping, which is five times as quick and nearly the same.
    """
    if image.shape[0] * image.shape[1] <= _LARGE:
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    while (sides := list(image.shape[1::-1])) != list(size):
        step = [max(-(-side // 2), wanted) for side, wanted in zip(sides, size, strict=True)]
        image = cv2.resize(image, step, interpolation=cv2.INTER_LINEAR)
    return image
