"""Sentences to word features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from mmcrmot.errors import InputError
from mmcrmot.models.hub import load_network, load_pretrained
from mmcrmot.models.rmot.layers import sine_code


@dataclass(frozen=True, eq=False)
class Sentences:
    """A batch of sentences: `words` and `positions` are (B, T, D), the `padding` mask (B, T)."""

    words: Tensor
    positions: Tensor
    padding: Tensor


class TextEncoder(nn.Module):
    """A frozen RoBERTa, always without dropout, and a trained projection.

    RoBERTa's weights are part of every checkpoint, as they are in the authors'.

    Args:
        name: a model on the Hugging Face Hub, or its folder.
        num_layers: use only the first layers.
    """

    def __init__(
        self, width: int, name: str = "FacebookAI/roberta-base", num_layers: int | None = None
    ) -> None:
        super().__init__()
        self.name = name
        self.tokenizer = load_pretrained(AutoTokenizer, name)
        config = load_pretrained(AutoConfig, name)
        config.num_hidden_layers = num_layers or config.num_hidden_layers
        self.roberta = AutoModel.from_config(config, add_pooling_layer=False)
        self.roberta.requires_grad_(False).eval()
        self.projection = nn.Linear(config.hidden_size, width)
        self.norm = nn.LayerNorm(width, eps=1e-12)

    def init_weights(self) -> None:
        pretrained = load_network(
            AutoModel, self.name, config=self.roberta.config, add_pooling_layer=False
        )
        self.roberta.load_state_dict(pretrained.state_dict())

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.roberta.eval()
        return self

    def forward(self, texts: Sequence[str]) -> Sentences:
        if not all(text.strip() for text in texts):
            raise InputError("a sentence is empty; describe what to follow")
        tokens = self.tokenizer(
            list(texts), padding=True, split_special_tokens=True, verbose=False, return_tensors="pt"
        ).to(self.norm.weight.device)
        present = tokens["attention_mask"]
        lengths = present.sum(dim=1, keepdim=True)
        limit = self.roberta.config.max_position_embeddings - 2  # positions count from 2
        if lengths.max() > limit:
            raise InputError(
                f"the sentence {texts[lengths.argmax()][:40]!r}... has {int(lengths.max())} "
                f"tokens, and {self.name} reads {limit}; shorten it"
            )
        words = self.norm(self.projection(self.roberta(**tokens).last_hidden_state))
        positions = sine_code(present.cumsum(dim=1) / (lengths + 1e-6), words.shape[-1])
        return Sentences(words, positions, present == 0)
