"""Appearance from a pretrained image network."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from torch import nn

from mmcrmot.models import hub
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.images import resize
from mmcrmot.models.runtime.base import Forward, Network, PixelModule, unit_rows
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.models.runtime.torch_backend import build_backend
from mmcrmot.registry import MODELS


@MODELS.register_module()
class NetworkEmbedder(Embedder):
    """The pooled features of a transformers or timm image model.

    Args:
        model: a hub name, such as "facebook/dinov2-small" or "timm/resnet18.a1_in1k", or a folder.
        size: the width and height that crops are resized to.
        backend: what runs the network; by default PyTorch.
    """

    def __init__(
        self, model: str, size: Sequence[int] = (56, 112), backend: dict | None = None
    ) -> None:
        super().__init__()
        self.model = model
        self.size = size
        self.backend = build_backend(backend)

    def fingerprint(self) -> str:
        return hub.model_fingerprint(self.model) + self.backend.tag(self.device)

    def _load(self) -> nn.Module:
        from transformers import AutoModel

        return PixelModule(hub.load_network(AutoModel, self.model), self.model, ("pooler_output",))

    @cached_property
    def _forward(self) -> Forward:
        part = f"features at {tuple(self.size)}"
        network = Network(self.model, part, self._load, lambda: sample_pictures(self.size))
        return self.backend.load(network, self.device)

    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        (features,) = self._forward(np.stack([resize(crop, *self.size) for crop in crops]))
        return unit_rows(features.reshape(len(crops), -1))
