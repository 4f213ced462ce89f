"""A trained Re-ID model as the tracker's embedder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from mmcrmot.config import load_config
from mmcrmot.errors import InputError
from mmcrmot.io.digests import files_digest, value_digest
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.reid.model import ReIDModel
from mmcrmot.models.runtime.base import Forward, Network
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.models.runtime.torch_backend import TorchBackend
from mmcrmot.models.weights import load_weights
from mmcrmot.pipeline.keys import code_digest
from mmcrmot.registry import MODELS


@MODELS.register_module()
class ReIDEmbedder(Embedder):
    """
    Args:
        config: the config that was trained: a file, or a shipped config's name.
        checkpoint: a file that `tools/train.py` wrote for it.
    """

    def __init__(self, config: str, checkpoint: str) -> None:
        super().__init__()
        settings, path = load_config(config).get("model"), Path(checkpoint).expanduser()
        model = settings and MODELS.build(settings)
        if not isinstance(model, ReIDModel):
            raise InputError(f"{config} is not a Re-ID config, such as reid_resnet18")
        load_weights(model, path)
        # Not a child module, or the tracker's own checkpoint would have to hold these weights.
        self._network = Network(
            checkpoint,
            "Re-ID",
            lambda: _Embedding(model),
            lambda: sample_pictures(model.input_size),
        )
        self._pixels = model.pixels
        self._backend = TorchBackend()
        code = [code_digest(part) for part in (model, model.backbone, model.head)]
        self._digest = value_digest(repr(settings), files_digest([path]), code)

    def fingerprint(self) -> str:
        return self._digest + self._backend.tag(self.device)

    @cached_property
    def _forward(self) -> Forward:
        return self._backend.load(self._network, self.device)

    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        (embeddings,) = self._forward(self._pixels(crops))
        return embeddings


class _Embedding(nn.Module):
    def __init__(self, model: ReIDModel) -> None:
        super().__init__()
        self.model = model.eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        return (self.model.embed(pixels),)
