"""Small pieces that several parts of the network use."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

_RARE_OBJECT_BIAS = -math.log(99)  # a score of 0.01


@dataclass(frozen=True)
class LayerSize:
    """The sizes that all transformer layers of a network share."""

    width: int = 256
    heads: int = 8
    hidden: int = 1024

    def attention_cfg(self, dropout: float = 0.0) -> dict:
        """Arguments of mmcv's `MultiheadAttention`."""
        return {
            "embed_dims": self.width,
            "num_heads": self.heads,
            "attn_drop": dropout,
            "proj_drop": dropout,
            "dropout_layer": None,
            "batch_first": True,
        }

    def deformable_cfg(self, levels: int) -> dict:
        """Arguments of mmcv's `MultiScaleDeformableAttention`."""
        return {
            "embed_dims": self.width,
            "num_heads": self.heads,
            "num_levels": levels,
            "dropout": 0.0,
            "batch_first": True,
        }

    def ffn_cfg(self, dropout: float = 0.0) -> dict:
        """Arguments of mmcv's `FFN`."""
        return {"embed_dims": self.width, "feedforward_channels": self.hidden, "ffn_drop": dropout}


def sine_code(turns: Tensor, width: int) -> Tensor:
    """(..., width) sines and cosines, alternating, of positions given as fractions of a turn."""
    periods = 10000 ** (torch.arange(0, width, 2, device=turns.device) / width)
    angles = 2 * math.pi * turns[..., None] / periods
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)


def hide_padding(padding: Tensor, heads: int) -> Tensor:
    """The (B * heads, N, N) attention mask for a (B, N) mask of padded queries.

    A padded query still sees itself, because a query that sees nothing becomes NaN.
    """
    others = ~torch.eye(padding.shape[1], dtype=torch.bool, device=padding.device)
    return (padding[:, None] & others).repeat_interleave(heads, dim=0)


def logit(fractions: Tensor) -> Tensor:
    from mmdet.models.layers import inverse_sigmoid

    return inverse_sigmoid(fractions)


def init_matrices(module: nn.Module) -> None:
    for parameter in module.parameters():
        if parameter.dim() > 1:
            nn.init.xavier_uniform_(parameter)


class ScoreHead(nn.Linear):
    """Embeddings (..., D) to float32 logits (...)."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1)
        nn.init.constant_(self.bias, _RARE_OBJECT_BIAS)

    def forward(self, embeddings: Tensor) -> Tensor:
        return super().forward(embeddings).squeeze(-1).float()


class BoxHead(nn.Module):
    """Moves a reference box (..., 4), or makes a box around a reference point (..., 2)."""

    def __init__(self, width: int, size_logit: float = 0.0) -> None:
        from mmdet.models.layers import MLP

        super().__init__()
        self.mlp = MLP(width, width, 4, num_layers=3)
        last = self.mlp.layers[-1]
        nn.init.zeros_(last.weight)
        last.bias.data = torch.tensor([0, 0, size_logit, size_logit])

    def forward(self, embeddings: Tensor, references: Tensor) -> Tensor:
        start = nn.functional.pad(logit(references), (0, 4 - references.shape[-1]))
        return (self.mlp(embeddings).float() + start).sigmoid()
