"""TempRMOT's temporal module and its parts. All of them work on padded batches of queries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.models.rmot.layers import (
    BoxHead,
    LayerSize,
    ScoreHead,
    hide_padding,
    init_matrices,
    sine_code,
)
from mmcrmot.models.rmot.queries import Prediction, Queries
from mmcrmot.registry import MODELS


def _decoder_layers(size: LayerSize, count: int, dropout: float) -> nn.ModuleList:
    from mmdet.models.layers import DetrTransformerDecoderLayer

    return nn.ModuleList(
        DetrTransformerDecoderLayer(
            size.attention_cfg(dropout), size.attention_cfg(dropout), size.ffn_cfg(dropout)
        )
        for _ in range(count)
    )


@MODELS.register_module()
class QueryMemory(nn.Module):
    """Keeps each query's embeddings of the last frames, the current one included.

    No weight depends on the number of frames, so training and testing each have their own.
    """

    def __init__(self, train_length: int = 4, test_length: int = 8) -> None:
        super().__init__()
        if min(train_length, test_length) < 2:
            raise InputError("a query memory holds at least 2 frames; raise its lengths")
        self.train_length = train_length
        self.test_length = test_length

    @property
    def length(self) -> int:
        return self.train_length if self.training else self.test_length

    def push(self, queries: Queries, embeddings: Tensor) -> Queries:
        """Forget the oldest frame and add the current one."""
        return replace(
            queries,
            memory=torch.cat([queries.memory[:, :, 1:], embeddings[:, :, None]], dim=2),
            remembered=nn.functional.pad(queries.remembered[:, :, 1:], (0, 1), value=True),
        )

    def revise(self, queries: Queries, embeddings: Tensor) -> Queries:
        """Replace the current frame's entry. Later frames send no gradient into it."""
        newest = embeddings.detach()[:, :, None]
        return replace(queries, memory=torch.cat([queries.memory[:, :, :-1], newest], dim=2))


@MODELS.register_module()
class TemporalDecoder(nn.Module):
    """Each query, alone, attends to its own memory."""

    def __init__(self, size: LayerSize, num_layers: int = 3, dropout: float = 0.1) -> None:
        super().__init__()
        self.time_embed = nn.Sequential(
            nn.Linear(size.width, size.width), nn.ReLU(), nn.Linear(size.width, size.width)
        )
        self.layers = _decoder_layers(size, num_layers, dropout)
        init_matrices(self)

    def forward(self, embeddings: Tensor, queries: Queries) -> Tensor:
        memory = queries.memory.flatten(0, 1)
        _, length, width = memory.shape
        ages = torch.linspace(0, 1, length, device=memory.device)
        times = self.time_embed(sine_code(ages, width)).expand_as(memory)
        current = embeddings.reshape(-1, 1, width)
        for layer in self.layers:
            current = layer(
                current,
                key=memory,
                value=memory,
                query_pos=times[:, -1:],
                key_pos=times,
                key_padding_mask=~queries.remembered.flatten(0, 1),
            )
        return current.view_as(embeddings)


@MODELS.register_module()
class ObjectDecoder(nn.Module):
    """The queries of a frame attend to each other."""

    def __init__(self, size: LayerSize, num_layers: int = 3, dropout: float = 0.1) -> None:
        super().__init__()
        self.heads = size.heads
        self.layers = _decoder_layers(size, num_layers, dropout)
        init_matrices(self)

    def forward(self, embeddings: Tensor, queries: Queries, padding: Tensor) -> Tensor:
        mask = hide_padding(padding, self.heads)
        current = embeddings
        for layer in self.layers:
            current = layer(
                current,
                key=embeddings,
                value=embeddings,
                query_pos=queries.positions,
                key_pos=queries.positions,
                self_attn_mask=mask,
                cross_attn_mask=mask,
            )
        return current


@MODELS.register_module()
class Refinement(nn.Module):
    """Moves the decoder's boxes, and replaces those of its scores that are named in `scores`."""

    def __init__(self, size: LayerSize, scores: Sequence[str] = ("logits", "refer_logits")) -> None:
        super().__init__()
        if not set(scores) <= {"logits", "refer_logits"}:
            raise InputError(f"a refinement's scores are 'logits' or 'refer_logits', not {scores}")
        self.score_heads = nn.ModuleDict({name: ScoreHead(size.width) for name in scores})
        self.box_head = BoxHead(size.width)
        init_matrices(self)
        nn.init.zeros_(self.box_head.mlp.layers[-1].weight)  # boxes start out unmoved

    def forward(self, prediction: Prediction) -> Prediction:
        scores = {name: head(prediction.embeddings) for name, head in self.score_heads.items()}
        boxes = self.box_head(prediction.embeddings, prediction.boxes)
        return replace(prediction, boxes=boxes, **scores)


@MODELS.register_module()
class TemporalModule(nn.Module):
    """Runs the parts that are given, in the order of the arguments.

    Without a refinement, the new embeddings act only through the next frame's track queries.
    """

    def __init__(
        self,
        size: LayerSize,
        memory: dict | None = None,
        temporal_decoder: dict | None = None,
        object_decoder: dict | None = None,
        refinement: dict | None = None,
    ) -> None:
        super().__init__()
        if (memory is None) != (temporal_decoder is None):
            raise InputError("the temporal decoder reads the query memory: set both, or neither")

        def build(part: dict | None) -> Any:
            return None if part is None else MODELS.build(part, default_args={"size": size})

        self.memory = None if memory is None else MODELS.build(memory)
        self.temporal_decoder = build(temporal_decoder)
        self.object_decoder = build(object_decoder)
        self.refinement = build(refinement)

    @property
    def memory_length(self) -> int:
        return self.memory.length if self.memory else 0

    @property
    def refined(self) -> tuple[str, ...]:
        """The fields of a prediction that the refinement replaces."""
        return ("boxes", *self.refinement.score_heads) if self.refinement else ()

    def forward(
        self, queries: Queries, padding: Tensor, prediction: Prediction
    ) -> tuple[Queries, Prediction]:
        embeddings = prediction.embeddings
        if self.memory and self.temporal_decoder:
            queries = self.memory.push(queries, embeddings)
            embeddings = self.temporal_decoder(embeddings, queries)
        if self.object_decoder:
            embeddings = self.object_decoder(embeddings, queries, padding)
        if self.memory:
            queries = self.memory.revise(queries, embeddings)
        prediction = replace(prediction, embeddings=embeddings)
        return queries, self.refinement(prediction) if self.refinement else prediction
