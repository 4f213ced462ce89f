"""Lets DETR work on inputs much smaller than those it was trained on."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from mmcrmot.models.detectors.collage import STRIDE


class CornerPositions(nn.Module):
    """Numbers an input's cells as if it were the top left corner of a larger picture.

    DETR spreads its positions over whatever it is given, but has learned how far apart cells lie.
    On a small input it therefore misplaces and repeats boxes.

    Args:
        positions: DETR's own sine embedding.
        canvas: the least width and height of that picture. Boxes come out as shares of its sides.
    """

    def __init__(self, positions: nn.Module, canvas: Sequence[int]) -> None:
        super().__init__()
        self.positions = positions
        self.least_columns, self.least_rows = (side // STRIDE for side in canvas)

    def forward(self, shape: Any, device: torch.device, dtype: torch.dtype, mask: Tensor) -> Tensor:
        count, rows, columns = mask.shape
        # An export would keep the branch that `max` took, so the canvas is drawn as a padding mask.
        down = _covered(rows, self.least_rows, device)
        across = _covered(columns, self.least_columns, device)
        whole = (down[:, None] & across).expand(count, -1, -1)
        positions = self.positions(shape=shape, device=device, dtype=dtype, mask=whole)
        return positions[:, :, :rows, :columns]


def _covered(length: int, least: int, device: torch.device) -> Tensor:
    """(length + least,) flags, of which the first max(length, least) are set."""
    cells = torch.arange(length + least, device=device)
    return (cells < length) | (cells < least)
