"""Images to network inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from mmcrmot.errors import InputError
from mmcrmot.ops.resizing import shrunk


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    if width * height < image.shape[0] * image.shape[1]:
        return shrunk(image, (width, height))
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC)


def checked_size(size: object, setting: str) -> tuple[int, int] | None:
    """A config's width and height, if it gives them. One number means a square."""
    match size:
        case None:
            return None
        case int(side) if side > 0:
            return side, side
        case [int(width), int(height)] if min(width, height) > 0:
            return width, height
    raise InputError(f"{setting} is a width and a height in pixels, not {size!r}")


@dataclass(frozen=True)
class Normaliser:
    """The mean and spread, per RGB channel on a scale of 0 to 1, that a network was trained on."""

    mean: Sequence[float]
    std: Sequence[float]
    bgr: bool = False  # whether the network takes the channels in reverse

    def __call__(self, images: Sequence[np.ndarray], device: torch.device) -> torch.Tensor:
        """Equally sized RGB uint8 images to a float batch (N, 3, H, W), channels last in memory."""
        return self.scale(torch.from_numpy(np.stack(images)).to(device))

    def scale(self, images: torch.Tensor) -> torch.Tensor:
        """The same for a uint8 batch (N, H, W, 3)."""
        batch = (images.flip(-1) if self.bgr else images).float()
        mean, std = (255 * batch.new_tensor(values) for values in (self.mean, self.std))
        return ((batch - mean) / std).permute(0, 3, 1, 2)
