"""SigLIP-style models, which put pictures and sentences in one space."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from mmcrmot.errors import InputError
from mmcrmot.io.atomic import atomic_path
from mmcrmot.io.digests import value_digest
from mmcrmot.models import hub
from mmcrmot.models.images import Normaliser, resize
from mmcrmot.models.stage import Stage
from mmcrmot.paths import cache_dir
from mmcrmot.progress import progress
from mmcrmot.registry import MODELS

_TEXTS_PER_BATCH = 16


@MODELS.register_module()
class DualEncoder(Stage):
    """A frozen hub model or folder. It loads when first used, and stays out of checkpoints."""

    def __init__(self, model: str) -> None:
        super().__init__()
        self.model = model

    def fingerprint(self) -> str:
        return hub.model_fingerprint(self.model)

    @cached_property
    def _config(self) -> Any:
        from transformers import AutoConfig

        return hub.load_pretrained(AutoConfig, self.model)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return hub.load_pretrained(AutoTokenizer, self.model)

    @cached_property
    def _network(self) -> Any:
        from transformers import AutoModel

        return hub.load_network(AutoModel, self.model).to(self.device)

    @cached_property
    def _normalise(self) -> Normaliser:
        return hub.load_normaliser(self.model)

    def check_texts(self, texts: Sequence[str]) -> None:
        for text in texts:
            self._tokenise(text)

    def _tokenise(self, text: str) -> list[int]:
        # These models were trained on lower-case text, padded to their full length.
        limit = self._config.text_config.max_position_embeddings
        tokens = self._tokenizer(text.lower(), padding="max_length", max_length=limit).input_ids
        if len(tokens) > limit:
            raise InputError(
                f'the sentence "{text[:40]}..." has {len(tokens)} tokens, but {self.model} reads '
                f"at most {limit}; shorten it"
            )
        return tokens

    @torch.no_grad()
    def encode_images(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """RGB uint8 crops, each squashed to the model's square, to (N, D) unit vectors."""
        side = self._config.vision_config.image_size
        batch = self._normalise([resize(crop, side, side) for crop in crops], self.device)
        features = self._network.get_image_features(pixel_values=batch).pooler_output
        return normalize(features.float()).cpu().numpy()

    @torch.no_grad()
    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """At least one sentence to (N, D) unit vectors."""
        tokens = torch.tensor([self._tokenise(text) for text in texts], device=self.device)
        features = []
        slow = len(texts) > 2 * _TEXTS_PER_BATCH
        with progress("Reading phrases", len(texts) * slow, "phrase") as advance:
            for batch in tokens.split(_TEXTS_PER_BATCH):
                features.append(self._network.get_text_features(input_ids=batch).pooler_output)
                advance(len(batch))
        return normalize(torch.cat(features).float()).cpu().numpy()

    def encode_fixed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """`encode_texts` for the library's own phrase lists, cached on disk across runs."""
        path = cache_dir() / "phrases" / f"{value_digest(self.fingerprint(), texts)}.npy"
        if not path.exists():
            with atomic_path(path) as partial, partial.open("wb") as file:
                np.save(file, self.encode_texts(texts))
        return np.load(path)
