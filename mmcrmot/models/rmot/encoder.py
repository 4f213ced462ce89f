"""Early fusion of a frame with sentences, and the deformable encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from mmdet.models.layers import DeformableDetrTransformerEncoderLayer, SinePositionalEncoding
from torch import Tensor, nn

from mmcrmot.models.rmot.attention import DeformableAttention
from mmcrmot.models.rmot.layers import LayerSize, init_matrices
from mmcrmot.models.rmot.text import Sentences


@dataclass(frozen=True, eq=False)
class Memory:
    """A frame as each of B sentences sees it.

    Attributes:
        cells: (B, cells, D), the levels flattened row by row, one after another.
        shapes: (levels, 2) heights and widths, on the CPU.
    """

    cells: Tensor
    shapes: Tensor


class FusionEncoder(nn.Module):
    """Lets every cell of every level attend to the words, then to cells around it."""

    def __init__(self, size: LayerSize, levels: int, num_layers: int = 6) -> None:
        super().__init__()
        self.fusion = nn.MultiheadAttention(size.width, size.heads, batch_first=True)
        self.positions = SinePositionalEncoding(size.width // 2, normalize=True, offset=-0.5)
        self.level_embed = nn.Parameter(torch.randn(levels, size.width))
        self.layers = nn.ModuleList()
        for _ in range(num_layers):
            layer = DeformableDetrTransformerEncoderLayer(
                size.deformable_cfg(levels), size.ffn_cfg()
            )
            init_matrices(layer)
            layer.self_attn = DeformableAttention(**size.deformable_cfg(levels))
            self.layers.append(layer)

    def forward(self, maps: Sequence[Tensor], sentences: Sentences) -> Memory:
        """`maps` holds one frame's (1, D, height, width) features by level."""
        count = len(sentences.words)
        cells = _flatten(maps).expand(count, -1, -1)
        keys = sentences.words + sentences.positions
        heard, _ = self.fusion(cells, keys, sentences.words, sentences.padding, need_weights=False)
        cells = cells + heard

        positions = _flatten(
            [
                self.positions(None, level) + embedding[:, None, None]
                for level, embedding in zip(maps, self.level_embed, strict=True)
            ]
        )
        centres = _flatten([_cell_centres(level) for level in maps])
        shapes = torch.tensor([level.shape[2:] for level in maps])
        for layer in self.layers:
            cells = layer(
                cells,
                positions.expand_as(cells),
                key_padding_mask=None,
                reference_points=centres[:, :, None].expand(count, -1, len(maps), -1),
                spatial_shapes=shapes,
            )
        return Memory(cells, shapes)


def _flatten(maps: Sequence[Tensor]) -> Tensor:
    return torch.cat([level.flatten(2).transpose(1, 2) for level in maps], dim=1)


def _cell_centres(level: Tensor) -> Tensor:
    """(1, 2, height, width) x and y, in fractions of the image."""
    y, x = ((torch.arange(count, device=level.device) + 0.5) / count for count in level.shape[2:])
    return torch.stack(torch.meshgrid(x, y, indexing="xy"))[None]
