"""Appearance from a pretrained image network."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mmcrmot.models import hub
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.encoders.image_tower import ImageTower
from mmcrmot.models.images import checked_size, resize
from mmcrmot.models.runtime.base import Forward, Network, unit_rows
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.models.runtime.settings import image_format
from mmcrmot.models.runtime.torch_backend import build_backend
from mmcrmot.registry import MODELS


@MODELS.register_module()
class NetworkEmbedder(Embedder):
    """The pooled features of a transformers or timm image model.

    Args:
        model: a hub name, such as "facebook/dinov2-small" or "timm/resnet18.a1_in1k", or a folder.
        size: the width and height that crops are resized to; by default the model's own.
        backend: what runs the network; by default PyTorch.
    """

    def __init__(
        self, model: str, size: Sequence[int] | None = None, backend: dict | None = None
    ) -> None:
        super().__init__()
        self.model = model
        self._given_size = checked_size(size, "the embedder's size")
        self.backend = build_backend(backend)

    def fingerprint(self) -> str:
        # The first release had one default size for all models.
        size = "" if self._given_size else str(self.size)
        return hub.model_fingerprint(self.model) + size + self.backend.tag(self.device)

    @cached_property
    def size(self) -> tuple[int, int]:
        return self._given_size or image_format(self.model).size

    @cached_property
    def _forward(self) -> Forward:
        network = Network(
            self.model,
            f"pooled features at {self.size}",
            lambda: ImageTower(self.model, self.size),
            lambda: sample_pictures(self.size),
        )
        return self.backend.load(network, self.device)

    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        (features,) = self._forward(np.stack([resize(crop, *self.size) for crop in crops]))
        return unit_rows(features)
