"""Augmentation for crops of people. Each transform takes and returns a dict with `img`, `rng`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmcrmot.registry import TRANSFORMS


@TRANSFORMS.register_module()
@dataclass
class JitterWhiteBalance:
    """Multiplies red, green and blue, each by its own factor from `gain`, as cameras differ."""

    gain: Sequence[float] = (0.9, 1.1)

    def __call__(self, results: dict) -> dict:
        gains = results["rng"].uniform(*self.gain, 3).astype(np.float32)
        return results | {"img": np.minimum(results["img"] * gains, 255).astype(np.uint8)}


@TRANSFORMS.register_module()
@dataclass
class EraseRectangle:
    """Random erasing (Zhong et al., AAAI 2020): a patch of one colour stands for an occluder.

    Args:
        sides: the range of its width and of its height, as shares of the picture's.
    """

    probability: float = 0.5
    sides: Sequence[float] = (0.15, 0.6)

    def __call__(self, results: dict) -> dict:
        rng, image = results["rng"], results["img"].copy()
        if rng.random() < self.probability:
            size = np.array(image.shape[:2])
            height, width = (rng.uniform(*self.sides, 2) * size).astype(int)
            top, left = rng.integers(size - (height, width), endpoint=True)
            image[top : top + height, left : left + width] = rng.integers(256, size=3)
        return results | {"img": image}
