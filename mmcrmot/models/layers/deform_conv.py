"""Modulated deformable convolution (DCNv2): 3x3, stride 1, one group."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TAPS = 9
# Samples are gathered and multiplied in pieces of about this many values, which stay in the cache.
_PIECE = 1 << 19


def _bilinear_reads(offsets: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The four neighbours of every tap and their weights, each (N * H * W * 9, 4).

    Neighbours are positions in the flattened input, padded by one cell before and two after.
    """
    count, _, height, width = mask.shape
    offsets, mask = offsets.permute(0, 2, 3, 1), mask.permute(0, 2, 3, 1)
    taps = torch.arange(TAPS)
    ys = offsets[..., 0::2] + (torch.arange(height)[:, None, None] + taps // 3)
    xs = offsets[..., 1::2] + (torch.arange(width)[:, None] + taps % 3)
    ys, xs = ys.nan_to_num().clamp(0, height + 1), xs.nan_to_num().clamp(0, width + 1)
    top, left = ys.int(), xs.int()

    row = width + 3
    image_starts = torch.arange(count, dtype=torch.int32).view(-1, 1, 1, 1) * (height + 3) * row
    first = image_starts + top * row + left
    neighbours = first[..., None] + first.new_tensor([0, 1, row, row + 1])

    lower = mask * (ys - top)
    upper = mask - lower
    upper_right, lower_right = upper * (xs - left), lower * (xs - left)
    weights = torch.stack([upper - upper_right, upper_right, lower - lower_right, lower_right], -1)
    return neighbours.reshape(-1, 4), weights.reshape(-1, 4)


def gathered_deform_conv(
    inputs: Tensor, offsets: Tensor, mask: Tensor, weight: Tensor, bias: Tensor | None
) -> Tensor:
    """`torchvision.ops.deform_conv2d` for the CPU, as a gather and a matrix product.

    With channels last, a bilinear sample is a weighted sum of four rows of a table, which is what
    `embedding_bag` computes with vector instructions.

    Args:
        inputs: (N, C, H, W).
        offsets: (N, 18, H, W), a (dy, dx) pair for each tap.
        mask: (N, 9, H, W).
        weight: (outputs, C, 3, 3).
        bias: (outputs,).
    """
    count, channels, height, width = inputs.shape
    table = F.pad(inputs.permute(0, 2, 3, 1), (0, 0, 1, 2, 1, 2)).reshape(-1, channels)
    kernel = weight.permute(0, 2, 3, 1).flatten(1)
    neighbours, shares = _bilinear_reads(offsets, mask)
    # Going backward, each piece would cost a gradient of the size of the whole table.
    reads = len(shares) if table.requires_grad else _PIECE // (TAPS * channels) * TAPS
    pieces = []
    for rows, row_shares in zip(neighbours.split(reads), shares.split(reads), strict=True):
        samples = F.embedding_bag(rows, table, per_sample_weights=row_shares, mode="sum")
        pieces.append(F.linear(samples.view(-1, TAPS * channels), kernel, bias))
    return torch.cat(pieces).view(count, height, width, -1).permute(0, 3, 1, 2)


class DeformConv(nn.Conv2d):
    """A 3x3 convolution that learns where each tap reads, and how much it counts."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, 3, padding=1)
        self.offsets = nn.Conv2d(in_channels, 3 * TAPS, 3, padding=1)
        for parameter in self.offsets.parameters():
            nn.init.zeros_(parameter)

    def forward(self, inputs: Tensor) -> Tensor:
        offsets, mask = self.offsets(inputs).split([2 * TAPS, TAPS], dim=1)
        if inputs.device.type == "cpu":
            return gathered_deform_conv(inputs, offsets, mask.sigmoid(), self.weight, self.bias)
        from torchvision.ops import deform_conv2d

        return deform_conv2d(
            inputs, offsets, self.weight, self.bias, padding=(1, 1), mask=mask.sigmoid()
        )
