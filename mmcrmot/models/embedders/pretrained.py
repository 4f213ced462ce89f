"""Appearance from a pretrained image network."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from torch.nn.functional import normalize

from mmcrmot.models import hub
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.images import Normaliser, resize
from mmcrmot.registry import MODELS


@MODELS.register_module()
class NetworkEmbedder(Embedder):
    """The pooled features of a transformers or timm image model.

    Args:
        model: a hub name, such as "facebook/dinov2-small" or "timm/resnet18.a1_in1k", or a folder.
        size: the width and height that crops are resized to.
    """

    def __init__(self, model: str, size: Sequence[int] = (56, 112)) -> None:
        super().__init__()
        self.model = model
        self.size = size

    def fingerprint(self) -> str:
        return hub.model_fingerprint(self.model)

    @cached_property
    def _parts(self) -> tuple[Any, Normaliser]:
        from transformers import AutoModel

        network = hub.load_network(AutoModel, self.model).to(self.device)
        return network, hub.load_normaliser(self.model)

    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        network, normalise = self._parts
        batch = normalise([resize(crop, *self.size) for crop in crops], self.device)
        return normalize(network(pixel_values=batch).pooler_output.flatten(1)).cpu().numpy()
