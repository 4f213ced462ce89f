"""The up-sampling of Deep Layer Aggregation, with deformable convolutions as in CenterNet."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.models.layers.deform_conv import DeformConv
from mmcrmot.registry import MODELS


def _deformable_block(in_channels: int, channels: int) -> nn.Module:
    conv, norm = DeformConv(in_channels, channels), nn.BatchNorm2d(channels)
    return nn.Sequential(OrderedDict(conv=conv, norm=norm, relu=nn.ReLU(inplace=True)))


def _learned_upsampling(channels: int, factor: int) -> nn.Module:
    """A depthwise transposed convolution that starts out as bilinear interpolation."""
    layer = nn.ConvTranspose2d(
        channels, channels, 2 * factor, factor, factor // 2, groups=channels, bias=False
    )
    ramp = 1 - (torch.arange(2 * factor) + 0.5 - factor).abs() / factor
    with torch.no_grad():
        layer.weight.copy_(torch.outer(ramp, ramp))
    return layer


class _Merge(nn.Module):
    """Brings a deep map to the size and width of a shallower one, and mixes the two."""

    def __init__(self, deep_channels: int, channels: int, factor: int) -> None:
        super().__init__()
        self.project = _deformable_block(deep_channels, channels)
        self.upsample = _learned_upsampling(channels, factor)
        self.mix = _deformable_block(channels, channels)

    def forward(self, deep: Tensor, shallow: Tensor) -> Tensor:
        return self.mix(self.upsample(self.project(deep)) + shallow)


class _Aggregation(nn.ModuleList):
    """Merges each map after the first into the result so far, and returns every result."""

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        results = [maps[0]]
        for merge, deep in zip(self, maps[1:], strict=True):
            results.append(merge(deep, results[-1]))
        return results


@MODELS.register_module()
class DLAUp(nn.Module):
    """Merges a pyramid, whose strides double, into one map like its finest level."""

    def __init__(self, in_channels: Sequence[int]) -> None:
        super().__init__()
        self.channels = in_channels[0]
        deepest = len(in_channels) - 1
        # Each stage lifts all deeper maps by one level.
        self.stages = nn.ModuleList(
            _Aggregation(
                _Merge(in_channels[level + 1], in_channels[level], 2)
                for _ in range(deepest - level)
            )
            for level in reversed(range(deepest))
        )
        self.final = _Aggregation(
            _Merge(in_channels[level], self.channels, 2**level) for level in range(1, deepest)
        )

    def forward(self, pyramid: Sequence[Tensor]) -> Tensor:
        if any(fine.shape[3] != 2 * coarse.shape[3] for fine, coarse in pairwise(pyramid)):
            raise InputError("DLAUp needs levels whose strides double; TopDownNeck takes any")
        lifted, outputs = [pyramid[-1]], []
        for stage, level in zip(self.stages, pyramid[-2::-1], strict=True):
            lifted = stage([level, *lifted])
            outputs.append(lifted[-1])
        return self.final(outputs[::-1])[-1]
