"""Heads that can be evaluated at single cells of a feature map."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.registry import MODELS


def cut_patches(features: Tensor, images: Tensor, cells: Tensor) -> Tensor:
    """The 3x3 neighbourhoods of cells, with zeros outside the map.

    Args:
        features: (B, C, H, W).
        images: (N,) position of each cell's image in the batch.
        cells: (N, 2) column and row.

    Returns:
        (N, C, 3, 3).
    """
    _, channels, height, width = features.shape
    steps = torch.arange(-1, 2, device=features.device)
    xs = cells[:, 0, None, None] + steps
    ys = cells[:, 1, None, None] + steps[:, None]
    inside = (xs >= 0) & (xs < width) & (ys >= 0) & (ys < height)
    positions = ((images[:, None, None] * height + ys) * width + xs) * inside
    # Unlike indexing, `index_select` sums its gradient in a fixed order on the CPU.
    values = features.permute(0, 2, 3, 1).reshape(-1, channels).index_select(0, positions.flatten())
    return (values.view(-1, 3, 3, channels) * inside[..., None]).permute(0, 3, 1, 2)


class CellHead(nn.Module):
    """A 3x3 convolution, a ReLU and a 1x1 convolution.

    Most outputs matter only where a person is, which is a few cells in tens of thousands.
    """

    def __init__(
        self, in_channels: int, channels: int, hidden_channels: int, initial_bias: float = 0.0
    ) -> None:
        super().__init__()
        self.channels = channels
        self.hidden = nn.Conv2d(in_channels, hidden_channels, 3, padding=1)
        self.output = nn.Conv2d(hidden_channels, channels, 1)
        self.hidden.get_parameter("bias").data.zero_()
        self.output.get_parameter("bias").data.fill_(initial_bias)

    def forward(self, patches: Tensor) -> Tensor:
        """(N, C, 3, 3) patches to the (N, channels) outputs at their centres."""
        hidden = F.linear(patches.flatten(1), self.hidden.weight.flatten(1), self.hidden.bias)
        return F.linear(hidden.relu(), self.output.weight.flatten(1), self.output.bias)

    def dense(self, features: Tensor) -> Tensor:
        """(B, C, H, W) to the (B, channels, H, W) outputs at every cell."""
        return self.output(self.hidden(features).relu_())


@MODELS.register_module()
class ReIDHead(CellHead):
    """Gives each detection an embedding.

    Args:
        in_channels: filled in by the detector.
        name: what the embedding is called in `Detections.embeddings` and in the training log.
        channels: its length.
        loss: config of the `HeadLoss` that trains it. It is built only for training.
    """

    def __init__(
        self, in_channels: int, name: str, channels: int, loss: dict, hidden_channels: int = 256
    ) -> None:
        super().__init__(in_channels, channels, hidden_channels)
        self.name = name
        self.loss_config = loss
