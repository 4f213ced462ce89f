"""APTM's BERT: the lower layers read a sentence, and the upper ones compare it with a crop.

Sentences are never padded. They are laid end to end in one sequence, and a mask keeps each from
seeing the others, so a crop's keys and values are computed once for all of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from mmcrmot.registry import MODELS

# Self-attention grows with the square of a pack's length; at this length it is under 6% of a layer.
_TOKENS_PER_PACK = 256


@dataclass(frozen=True, eq=False)
class Pack:
    """Encoded sentences, end to end.

    Attributes:
        tokens: (1, L, width).
        mask: (1, 1, L, L), true where two tokens belong to the same sentence.
        starts: (sentences,) position of each [CLS].
    """

    tokens: Tensor
    mask: Tensor
    starts: Tensor

    @property
    def summaries(self) -> Tensor:
        """(sentences, width): the [CLS] tokens."""
        return self.tokens[0, self.starts]


def _bert_config(width: int, num_heads: int, **sizes: int) -> Any:
    from transformers import BertConfig

    return BertConfig(
        hidden_size=width,
        num_attention_heads=num_heads,
        intermediate_size=4 * width,
        attn_implementation="sdpa",
        **sizes,
    )


@MODELS.register_module()
class APTMTextEncoder(nn.Module):
    """Token ids to tokens. The sizes default to those of BERT-base's lower half."""

    def __init__(
        self, width: int = 768, depth: int = 6, num_heads: int = 12, vocabulary_size: int = 30522
    ) -> None:
        from transformers.models.bert.modeling_bert import BertEmbeddings, BertLayer

        super().__init__()
        config = _bert_config(width, num_heads, vocab_size=vocabulary_size)
        self.channels = width
        self.embeddings = BertEmbeddings(config)
        self.layers = nn.ModuleList(BertLayer(config) for _ in range(depth))

    def forward(self, sentences: Sequence[Sequence[int]]) -> list[Pack]:
        """Each sentence's ids start with [CLS]. The packs keep the sentences' order."""
        return [self._encode(group) for group in _groups(sentences)]

    def _encode(self, sentences: list[Sequence[int]]) -> Pack:
        columns = [
            (token, position, owner)
            for owner, ids in enumerate(sentences)
            for position, token in enumerate(ids)
        ]
        device = self.embeddings.word_embeddings.weight.device
        ids, positions, owners = torch.tensor(columns, device=device).T
        mask = (owners[:, None] == owners)[None, None]
        tokens = self.embeddings(
            input_ids=ids[None],
            token_type_ids=torch.zeros_like(ids[None]),
            position_ids=positions[None],
        )
        for layer in self.layers:
            tokens = layer(tokens, mask)
        return Pack(tokens, mask, torch.where(positions == 0)[0])


def _groups(sentences: Sequence[Sequence[int]]) -> Iterator[list[Sequence[int]]]:
    group: list[Sequence[int]] = []
    for ids in sentences:
        if group and sum(map(len, group)) + len(ids) > _TOKENS_PER_PACK:
            yield group
            group = []
        group.append(ids)
    if group:
        yield group


@MODELS.register_module()
class APTMCrossEncoder(nn.Module):
    """Judges each sentence against each crop. The sizes default to BERT-base's upper half."""

    def __init__(
        self, width: int = 768, image_width: int = 1024, depth: int = 6, num_heads: int = 12
    ) -> None:
        from transformers.models.bert.modeling_bert import BertAttention, BertLayer

        super().__init__()
        config = _bert_config(width, num_heads)
        self.layers: Any = nn.ModuleList(BertLayer(config) for _ in range(depth))
        for layer in self.layers:
            # Added here because transformers' own switch for it makes self-attention causal.
            attention = layer.crossattention = BertAttention(config, is_cross_attention=True)
            attention.self.key = nn.Linear(image_width, width)
            attention.self.value = nn.Linear(image_width, width)
        self.match_head = nn.Sequential(
            nn.Linear(width, 2 * width), nn.LayerNorm(2 * width), nn.GELU(), nn.Linear(2 * width, 2)
        )

    def forward(self, texts: Pack, image_tokens: Tensor) -> Tensor:
        """(crops, sentences, 2) logits of "differs" and "matches"."""
        return self.match_head(self.summarise(texts, image_tokens))

    def summarise(self, texts: Pack, image_tokens: Tensor) -> Tensor:
        """(crops, sentences, width): the last layer's [CLS] tokens."""
        tokens = texts.tokens  # one copy serves all crops until the first cross-attention
        for layer in self.layers:
            tokens = layer.attention(tokens, attention_mask=texts.mask)[0]
            if layer is self.layers[-1]:  # nothing reads the other tokens from here on
                tokens = tokens[:, texts.starts]
            tokens = tokens.expand(len(image_tokens), -1, -1)
            tokens = layer.crossattention(tokens, encoder_hidden_states=image_tokens)[0]
            tokens = layer.feed_forward_chunk(tokens)
        return tokens
