"""Frames to the network's input."""

from collections.abc import Sequence

import mmcv
import numpy as np
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from mmcrmot.models.images import Normaliser
from mmcrmot.registry import MODELS
from mmcrmot.structures.clips import scaled_size


@MODELS.register_module()
class ClipPreprocessor(BaseDataPreprocessor):
    """Normalises training clips, and resizes and normalises frames at test time.

    Args:
        short_side, long_side: a test frame is scaled until one of its sides reaches its limit.
        backend: who scales it, bilinearly. The releases test with "cv2" but train with "pillow",
            which also smooths as it shrinks. That matters where frames shrink a lot.
        mean, std: per RGB channel, on a scale of 0 to 1.
    """

    def __init__(
        self,
        short_side: int = 800,
        long_side: int = 1536,
        backend: str = "cv2",
        mean: Sequence[float] = (0.485, 0.456, 0.406),
        std: Sequence[float] = (0.229, 0.224, 0.225),
    ) -> None:
        super().__init__()
        self.short_side = short_side
        self.long_side = long_side
        self.backend = backend
        self.normalise = Normaliser(mean, std)

    def forward(self, data: dict, training: bool = False) -> dict:
        """Each clip, (T, H, W, 3) uint8 RGB, becomes (T, 3, H, W). Clips keep their own sizes."""
        return {
            "inputs": [self.normalise(clip, self.device) for clip in data["inputs"]],
            "data_samples": self.cast_data(data["data_samples"]),
        }

    def test_frame(self, image: np.ndarray) -> Tensor:
        """(H, W, 3) uint8 RGB to (3, height, width)."""
        return self.to_input(self.resize(image))

    def resize(self, image: np.ndarray) -> np.ndarray:
        """The part of `test_frame` that needs no device."""
        size = scaled_size(image.shape[1], image.shape[0], self.short_side, self.long_side)
        return mmcv.imresize(image, size, backend=self.backend)

    def to_input(self, resized: np.ndarray) -> Tensor:
        return self.normalise([resized], self.device)[0]
