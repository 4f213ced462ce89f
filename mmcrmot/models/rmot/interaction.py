"""Query interaction: how a frame's survivors become the next frame's track queries."""

from dataclasses import replace

import torch
from mmcv.cnn.bricks.transformer import FFN, MultiheadAttention
from torch import nn

from mmcrmot.models.rmot.layers import LayerSize, init_matrices, logit
from mmcrmot.models.rmot.queries import Prediction, Queries


class QueryInteraction(nn.Module):
    """The survivors attend to each other, and each updates its position, content and reference.

    Args:
        update_above: if set, only queries with a higher score change. The others still take part.
    """

    def __init__(self, size: LayerSize, update_above: float | None = None) -> None:
        super().__init__()
        self.update_above = update_above
        self.attention = MultiheadAttention(**size.attention_cfg())
        self.attention_norm = nn.LayerNorm(size.width)
        self.ffn = FFN(**size.ffn_cfg())
        self.ffn_norm = nn.LayerNorm(size.width)
        self.position_ffn = FFN(**size.ffn_cfg())
        self.position_norm = nn.LayerNorm(size.width)
        self.content_ffn = FFN(**size.ffn_cfg())
        self.content_norm = nn.LayerNorm(size.width)
        init_matrices(self)

    def forward(self, queries: Queries, prediction: Prediction) -> Queries:
        if not len(queries):
            return queries
        news = self.attention(prediction.embeddings[None], query_pos=queries.positions[None])[0]
        news = self.ffn_norm(self.ffn(self.attention_norm(news)))
        updates = {
            "positions": self.position_norm(self.position_ffn(news, identity=queries.positions)),
            "contents": self.content_norm(self.content_ffn(news, identity=queries.contents)),
            "references": logit(prediction.boxes[:, :2].detach()),
        }
        if self.update_above is not None:
            sure = prediction.scores[:, None] > self.update_above
            updates = {
                name: torch.where(sure, update, getattr(queries, name))
                for name, update in updates.items()
            }
        return replace(queries, **updates)
