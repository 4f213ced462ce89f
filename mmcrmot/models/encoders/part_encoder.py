"""SigLIP's view of each part of a body, for the price of one pass.

A whole crop's embedding knows which colours are present, but hardly which garment has which.
Pooling only the patches of one part ties them together.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.io.digests import value_digest
from mmcrmot.models import hub
from mmcrmot.models.encoders.dual_encoder import DualEncoder
from mmcrmot.models.images import resize
from mmcrmot.models.runtime.base import Forward, Network, unit_rows
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.registry import MODELS

#: Left, top, right and bottom, as shares of an upright person's box.
PARTS = {
    "whole": (0.0, 0.0, 1.0, 1.0),
    "head": (0.15, 0.0, 0.85, 0.15),
    "torso": (0.2, 0.15, 0.8, 0.45),
    "legs": (0.2, 0.57, 0.8, 0.85),
    "feet": (0.0, 0.85, 1.0, 1.0),
}


class _PartTower(nn.Module):
    def __init__(self, model: str) -> None:
        from transformers import AutoModel

        super().__init__()
        self.vision = hub.load_network(AutoModel, model).vision_model
        if not hasattr(self.vision, "head"):
            raise InputError(f"{model} has no attention pooling; the scorer needs a SigLIP model")
        self.normaliser = hub.load_normaliser(model)
        self.side = self.vision.config.image_size // self.vision.config.patch_size

    def forward(self, images: Tensor) -> tuple[Tensor]:
        patches = self.vision(pixel_values=self.normaliser.scale(images)).last_hidden_state
        grid = patches.unflatten(1, (self.side, self.side))
        pooled = []
        for shares in PARTS.values():
            left, top, right, bottom = (round(share * self.side) for share in shares)
            top, left = min(top, self.side - 1), min(left, self.side - 1)
            part = grid[:, top : max(bottom, top + 1), left : max(right, left + 1)]
            pooled.append(self.vision.head(part.flatten(1, 2)))
        return (torch.stack(pooled, dim=1),)


@MODELS.register_module()
class PartEncoder(DualEncoder):
    """A SigLIP or SigLIP2 model of fixed resolution."""

    @cached_property
    def _part_forward(self) -> Forward:
        network = Network(
            self.model,
            f"parts-{value_digest(PARTS)[:8]}",
            lambda: _PartTower(self.model),
            lambda: sample_pictures(self._image_size),
        )
        return self.backend.load(network, self.device)

    def encode_parts(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """RGB uint8 crops to (N, parts, D) unit vectors, in the order of `PARTS`."""
        (features,) = self._part_forward(np.stack([resize(c, *self._image_size) for c in crops]))
        return unit_rows(features.reshape(-1, features.shape[-1])).reshape(features.shape)
