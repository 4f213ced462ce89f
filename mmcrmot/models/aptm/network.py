"""APTM's three encoders and its shared image-text space."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from mmcrmot.errors import InputWarning
from mmcrmot.models import hub
from mmcrmot.models.aptm.text_encoders import Pack
from mmcrmot.registry import MODELS


@MODELS.register_module()
class APTM(nn.Module):
    """Always frozen and in evaluation mode. Its weights come with the model's checkpoint.

    Args:
        image_encoder, text_encoder, cross_encoder: their configs.
        tokenizer: a hub model or folder with BERT's uncased vocabulary.
        channels: size of the shared space.
    """

    def __init__(
        self,
        image_encoder: dict,
        text_encoder: dict,
        cross_encoder: dict,
        tokenizer: str = "google-bert/bert-base-uncased",
        channels: int = 256,
    ) -> None:
        super().__init__()
        self.image_encoder = MODELS.build(image_encoder)
        self.text_encoder = MODELS.build(text_encoder)
        widths = {"width": self.text_encoder.channels, "image_width": self.image_encoder.channels}
        self.cross_encoder = MODELS.build(cross_encoder, default_args=widths)
        self.image_projection = nn.Linear(self.image_encoder.channels, channels)
        self.text_projection = nn.Linear(self.text_encoder.channels, channels)
        self.tokenizer_name = tokenizer
        self._has_weights = False
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any) -> None:
        self._has_weights |= any(key.startswith(prefix) for key in state_dict)
        super()._load_from_state_dict(state_dict, prefix, *args)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import BertTokenizer

        return hub.load_pretrained(BertTokenizer, self.tokenizer_name)

    def tokenise(self, text: str) -> list[int]:
        """Ids as APTM was trained on them: [CLS] first, and no final stop or [SEP]."""
        prompt = text.strip().removesuffix(".").lower()
        words = self._tokenizer(prompt, add_special_tokens=False, verbose=False).input_ids
        return [self._tokenizer.cls_token_id, *words]

    def encode_images(self, crops: Sequence[np.ndarray]) -> Tensor:
        """RGB uint8 crops to (N, tokens, width)."""
        if not self._has_weights:
            warnings.warn(
                "APTM has random weights, so its scores mean nothing; load a converted checkpoint "
                "(for training, set load_from)",
                InputWarning,
                stacklevel=2,
            )
        return self.image_encoder(crops)

    def encode_texts(self, texts: Sequence[str]) -> list[Pack]:
        return self.text_encoder([self.tokenise(text) for text in texts])

    def image_features(self, image_tokens: Tensor) -> Tensor:
        """(N, channels) unit vectors."""
        return normalize(self.image_projection(image_tokens[:, 0]).float())

    def text_features(self, packs: Sequence[Pack]) -> Tensor:
        """(sentences, channels) unit vectors."""
        summaries = torch.cat([pack.summaries for pack in packs])
        return normalize(self.text_projection(summaries).float())

    def match_logits(self, packs: Sequence[Pack], image_tokens: Tensor) -> Tensor:
        """(crops, sentences) raw logits of "matches"."""
        return torch.cat([self.cross_encoder(pack, image_tokens)[..., 1] for pack in packs], dim=1)
