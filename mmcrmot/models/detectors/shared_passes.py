"""One pass of a network for several classes that are tracked in turn."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch

from mmcrmot.models.detectors.networks import Candidates, DetectionNetwork

_REMEMBERED = 20_000  # passes, of about 2 kB each


def one_network_each(
    network: DetectionNetwork, classes: Sequence[str], floor: float
) -> list[DetectionNetwork]:
    """What one of them has seen costs the others nothing. Boxes up to the score `floor` go."""
    whole, passes = network.with_classes(classes), dict[bytes, list[Candidates]]()
    return [_OneClass(whole, column, floor, passes) for column in range(len(classes))]


class _OneClass(DetectionNetwork):
    def __init__(
        self,
        whole: DetectionNetwork,
        column: int,
        floor: float,
        passes: dict[bytes, list[Candidates]],
    ) -> None:
        super().__init__(whole.model, [whole.classes[column]], whole.backend)
        self.canvas = whole.canvas
        self._whole, self._column, self._floor, self._passes = whole, column, floor, passes

    def find(self, images: np.ndarray, device: torch.device) -> list[Candidates]:
        key = hashlib.sha256(images.tobytes()).digest() + repr(images.shape).encode()
        if (found := self._passes.get(key)) is None:
            found = list(map(self._likely, self._whole.find(images, device)))
            if len(self._passes) < _REMEMBERED:
                self._passes[key] = found
        return [Candidates(boxes, scores[:, [self._column]]) for boxes, scores in found]

    def _likely(self, found: Candidates) -> Candidates:
        kept = found.scores.max(1) > self._floor
        return Candidates(found.boxes[kept], found.scores[kept])
