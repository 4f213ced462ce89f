"""A neck that is cheap enough to train on a CPU."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.registry import MODELS


@MODELS.register_module()
class TopDownNeck(nn.Module):
    """Adds each level of a pyramid to the next finer one, and returns the finest.

    The costly 3x3 convolutions run before each up-sampling, so none runs on the finest level.
    """

    def __init__(self, in_channels: Sequence[int], channels: int = 64) -> None:
        from torchvision.ops import Conv2dNormActivation

        super().__init__()
        self.channels = channels
        self.laterals = nn.ModuleList(
            Conv2dNormActivation(width, channels, 1, activation_layer=None) for width in in_channels
        )
        self.mixers = nn.ModuleList(
            Conv2dNormActivation(channels, channels) for _ in in_channels[1:]
        )

    def forward(self, pyramid: Sequence[Tensor]) -> Tensor:
        merged = self.laterals[-1](pyramid[-1])
        for level in reversed(range(len(self.mixers))):
            finer = self.laterals[level](pyramid[level])
            coarse = self.mixers[level](merged)
            merged = finer + F.interpolate(coarse, finer.shape[2:], mode="bilinear")
        return merged.relu()
