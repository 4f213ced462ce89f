"""Models such as SigLIP and CLIP, which put pictures and sentences in one space."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.io.cache import ensure_cached
from mmcrmot.io.digests import value_digest
from mmcrmot.models import hub
from mmcrmot.models.encoders.image_tower import ImageTower
from mmcrmot.models.images import resize
from mmcrmot.models.runtime.base import Forward, Network, unit_rows
from mmcrmot.models.runtime.samples import SAMPLE_SENTENCES, sample_pictures
from mmcrmot.models.runtime.settings import image_format, model_settings
from mmcrmot.models.runtime.torch_backend import build_backend
from mmcrmot.models.stage import Stage
from mmcrmot.paths import cache_dir
from mmcrmot.progress import progress
from mmcrmot.registry import MODELS

_TEXTS_PER_BATCH = 16


class _TextTower(nn.Module):
    def __init__(self, model: str) -> None:
        from transformers import AutoModel

        super().__init__()
        self.network = hub.load_network(AutoModel, model)
        del self.network.vision_model

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        return (self.network.get_text_features(input_ids=tokens).pooler_output,)


@MODELS.register_module()
class DualEncoder(Stage):
    """A frozen hub model or folder. Each half loads when first used, and stays out of checkpoints.

    Args:
        model: a hub name or a folder.
        backend: what runs both halves; by default PyTorch.
    """

    def __init__(self, model: str, backend: dict | None = None) -> None:
        super().__init__()
        self.model = model
        self.backend = build_backend(backend)

    def fingerprint(self) -> str:
        """The same on every device, so that an index can be asked wherever it is taken."""
        return hub.model_fingerprint(self.model) + self.backend.settings_tag

    @cached_property
    def _settings(self) -> dict[str, Any]:
        settings = model_settings(self.model)
        if not {"text_config", "vision_config"} <= settings.keys():
            raise InputError(
                f"{self.model} does not match pictures with sentences; a scorer's encoder is a "
                "model such as SigLIP or CLIP"
            )
        return settings

    @cached_property
    def _tokenize(self) -> Callable[[str], list[int]]:
        """It pads to the full length. Most tokenizers load without importing transformers."""
        length, folder = self._max_tokens, hub.model_folder(self.model)
        try:
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            pad = json.loads((folder / "tokenizer_config.json").read_bytes())["pad_token"]
            pad_id = tokenizer.token_to_id(pad["content"] if isinstance(pad, dict) else pad)
            tokenizer.enable_padding(pad_id=pad_id, length=length)
        except Exception:  # tokenizers raises nothing narrower
            from transformers import AutoTokenizer

            other = hub.load_pretrained(AutoTokenizer, self.model)
            if other.pad_token is None:
                raise InputError(f"the tokenizer of {self.model} has no pad_token") from None
            return partial(other.encode, padding="max_length", max_length=length, verbose=False)
        tokenizer.no_truncation()
        return lambda text: tokenizer.encode(text).ids

    @property
    def _max_tokens(self) -> int:
        return self._settings["text_config"]["max_position_embeddings"]

    @cached_property
    def _image_size(self) -> tuple[int, int]:
        side = self._settings["vision_config"].get("image_size")
        return (side, side) if side else image_format(self.model).size

    @cached_property
    def _image_forward(self) -> Forward:
        network = Network(
            self.model,
            "images",
            lambda: ImageTower(self.model, self._image_size),
            lambda: sample_pictures(self._image_size),
        )
        return self.backend.load(network, self.device)

    @cached_property
    def _text_forward(self) -> Forward:
        network = Network(
            self.model,
            "texts",
            lambda: _TextTower(self.model),
            lambda: [np.array(self._tokens(text)[: self._max_tokens]) for text in SAMPLE_SENTENCES],
        )
        return self.backend.load(network, self.device)

    def _tokens(self, text: str) -> list[int]:
        # These models were trained on lower-case text, padded to their full length.
        return self._tokenize(text.lower())

    def check_texts(self, texts: Sequence[str]) -> None:
        for text in texts:
            if (count := len(self._tokens(text))) > self._max_tokens:
                raise InputError(
                    f'the sentence "{text[:40]}..." has {count} tokens, but {self.model} reads '
                    f"at most {self._max_tokens}; shorten it"
                )

    def encode_images(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """RGB uint8 crops, each squashed to the model's square, to (N, D) unit vectors."""
        (features,) = self._image_forward(np.stack([resize(c, *self._image_size) for c in crops]))
        return unit_rows(features)

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """At least one sentence to (N, D) unit vectors."""
        self.check_texts(texts)
        forward, tokens = self._text_forward, np.array([self._tokens(text) for text in texts])
        features = []
        slow = len(texts) > 2 * _TEXTS_PER_BATCH
        with progress("Reading phrases", len(texts) * slow, "phrase") as advance:
            for start in range(0, len(texts), _TEXTS_PER_BATCH):
                features += forward(tokens[start : start + _TEXTS_PER_BATCH])
                advance(len(features[-1]))
        return unit_rows(np.concatenate(features))

    def encode_fixed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """`encode_texts` for the library's own phrase lists, cached on disk across runs."""
        arithmetic = hub.cache_key(self.model) + self.backend.tag(self.device)
        path = cache_dir() / "phrases" / f"{value_digest(arithmetic, texts)}.npy"
        ensure_cached([path], lambda folder: np.save(folder / path.name, self.encode_texts(texts)))
        return np.load(path)
