"""The detect queries, and the deformable decoder with its heads."""

import torch
from mmcv.cnn.bricks.transformer import MultiheadAttention
from mmdet.models.layers import DeformableDetrTransformerDecoderLayer
from torch import Tensor, nn

from mmcrmot.models.rmot.attention import DeformableAttention
from mmcrmot.models.rmot.encoder import Memory
from mmcrmot.models.rmot.layers import BoxHead, LayerSize, ScoreHead, hide_padding, init_matrices
from mmcrmot.models.rmot.queries import Prediction, Queries

_FIRST_SIZE_LOGIT = -2.0  # boxes start at an eighth of the image, as in Deformable DETR


class TrackAttention(nn.Module):
    """Self-attention among the track queries only, which follow the first `start` queries."""

    def __init__(self, size: LayerSize, start: int) -> None:
        super().__init__()
        self.start = start
        self.attention = MultiheadAttention(**size.attention_cfg())
        self.norm = nn.LayerNorm(size.width)

    def forward(self, contents: Tensor, positions: Tensor, mask: Tensor) -> Tensor:
        start = self.start
        if contents.shape[1] == start:
            return contents
        tracks = self.attention(
            contents[:, start:], query_pos=positions[:, start:], attn_mask=mask[:, start:, start:]
        )
        return torch.cat([contents[:, :start], self.norm(tracks)], dim=1)


class QueryDecoder(nn.Module):
    """Each layer refines every query's box, and scores it as an object and against the sentence.

    Args:
        num_queries: how many detect queries look for new objects in every frame.
        track_attention: whether each layer starts with a `TrackAttention`. Only for weights that
            were trained with one.
    """

    def __init__(
        self,
        size: LayerSize,
        levels: int,
        num_layers: int = 6,
        num_queries: int = 300,
        track_attention: bool = False,
    ) -> None:
        super().__init__()
        self.heads = size.heads
        self.query_embed = nn.Embedding(num_queries, 2 * size.width)
        self.reference_points = nn.Linear(size.width, 2)
        nn.init.xavier_uniform_(self.reference_points.weight)
        nn.init.zeros_(self.reference_points.bias)
        self.layers = nn.ModuleList()
        for _ in range(num_layers):
            layer = DeformableDetrTransformerDecoderLayer(
                size.attention_cfg(), size.deformable_cfg(levels), size.ffn_cfg()
            )
            init_matrices(layer)
            layer.cross_attn = DeformableAttention(**size.deformable_cfg(levels))
            self.layers.append(layer)
        self.track_attentions = nn.ModuleList(
            TrackAttention(size, num_queries) for _ in range(num_layers if track_attention else 0)
        )
        self.object_heads = nn.ModuleList(ScoreHead(size.width) for _ in range(num_layers))
        self.refer_heads = nn.ModuleList(ScoreHead(size.width) for _ in range(num_layers))
        self.box_heads = nn.ModuleList(
            BoxHead(size.width, 0.0 if depth else _FIRST_SIZE_LOGIT) for depth in range(num_layers)
        )

    def detect_queries(self, memory_length: int) -> Queries:
        positions, contents = self.query_embed.weight.chunk(2, dim=1)
        references = self.reference_points(positions).float()
        return Queries.fresh(positions, contents, references, memory_length)

    def forward(self, queries: Queries, padding: Tensor, memory: Memory) -> list[Prediction]:
        """A batch of queries with its (B, N) padding mask, to each layer's batched prediction."""
        mask = hide_padding(padding, self.heads)
        levels = len(memory.shapes)
        embeddings, references = queries.contents, queries.references.sigmoid()
        predictions = []
        for depth, layer in enumerate(self.layers):
            if self.track_attentions:
                embeddings = self.track_attentions[depth](embeddings, queries.positions, mask)
            embeddings = layer(
                embeddings,
                value=memory.cells,
                query_pos=queries.positions,
                self_attn_mask=mask,
                reference_points=references[:, :, None].expand(-1, -1, levels, -1),
                spatial_shapes=memory.shapes,
            )
            boxes = self.box_heads[depth](embeddings, references)
            logits = self.object_heads[depth](embeddings)
            predictions.append(
                Prediction(embeddings, logits, boxes, self.refer_heads[depth](embeddings))
            )
            references = boxes.detach()
        return predictions
