"""CenterNet's detection head."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.models.heads.cell_head import CellHead
from mmcrmot.registry import MODELS

_PRIOR_LOGIT = -2.19  # an untrained heatmap says 0.1 everywhere


@dataclass(frozen=True)
class Peaks:
    """Local maxima of a batch of heatmaps, image by image, in order of falling score.

    Attributes:
        images: (N,) position of the image in the batch.
        cells: (N, 2) column and row.
        scores: (N,) from 0 to 1.
    """

    images: Tensor
    cells: Tensor
    scores: Tensor


@MODELS.register_module()
class CenterHead(nn.Module):
    """A heatmap of people's centres, and at each centre its offset in the cell and the box.

    Args:
        in_channels: filled in by the detector.
        loss: config of the loss of the three outputs. It is built only for training.
        initial_edge: what an untrained head says of the distance to each edge, in cells. A short
            schedule cannot afford to learn the usual size of a person from zero.
    """

    def __init__(
        self, in_channels: int, loss: dict, hidden_channels: int = 256, initial_edge: float = 0.0
    ) -> None:
        super().__init__()
        self.loss_config = loss
        self.heatmap = CellHead(in_channels, 1, hidden_channels, _PRIOR_LOGIT)
        #: Distances from the centre to the left, top, right and bottom edge, in cells.
        self.edges = CellHead(in_channels, 4, hidden_channels, initial_edge)
        self.offset = CellHead(in_channels, 2, hidden_channels)

    def find_peaks(self, features: Tensor, min_score: float, limit: int) -> Peaks:
        """The `limit` best peaks of each image, of those that score above `min_score`."""
        heat = self.heatmap.dense(features).float().sigmoid()
        heat = heat * (heat == F.max_pool2d(heat, 3, stride=1, padding=1))
        scores, positions = heat.flatten(1).topk(min(limit, heat[0].numel()))
        images, ranks = (scores > min_score).nonzero(as_tuple=True)
        positions, width = positions[images, ranks], heat.shape[-1]
        cells = torch.stack([positions % width, positions // width], dim=1)
        return Peaks(images, cells, scores[images, ranks])


def decode_boxes(cells: Tensor, offsets: Tensor, edges: Tensor) -> Tensor:
    """(N, 4) corners, in cells. A negative distance counts as none."""
    centres, edges = cells + offsets, edges.clamp(min=0)
    return torch.cat([centres - edges[:, :2], centres + edges[:, 2:]], dim=1)
