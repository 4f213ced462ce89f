"""From a crop's feature map to one vector."""

from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.registry import MODELS


@MODELS.register_module()
class StripePooling(nn.Module):
    """The means of horizontal stripes, side by side, so that a top is not mixed with trousers."""

    def __init__(self, in_channels: int, stripes: int = 1) -> None:
        super().__init__()
        self.stripes = stripes
        self.channels = in_channels * stripes

    def forward(self, maps: Tensor) -> Tensor:
        """(N, in_channels, H, W) to (N, channels)."""
        return F.adaptive_avg_pool2d(maps, (self.stripes, 1)).flatten(1)
