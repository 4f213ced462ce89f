"""CenterNet's detection loss."""

from collections.abc import Mapping

import torch
from mmengine.structures import InstanceData
from torch import Tensor, nn

from mmcrmot.registry import MODELS

_MARGIN = 1e-4


def heatmap_focal_loss(logits: Tensor, target: Tensor, ignored: Tensor) -> Tensor:
    """CornerNet's focal loss, for each centre. All three are (B, H, W)."""
    heat = logits.sigmoid().clamp(_MARGIN, 1 - _MARGIN)
    centres = target == 1
    missed = (1 - heat) ** 2 * heat.log()
    spurious = (1 - target) ** 4 * heat**2 * (1 - heat).log() * ~ignored
    return -torch.where(centres, missed, spurious).sum() / centres.sum().clamp(min=1)


@MODELS.register_module()
class CenterNetLoss(nn.Module):
    """A focal loss on the heatmap, and the mean absolute errors of the edges and the offset."""

    def __init__(self, edges_weight: float = 0.1, offset_weight: float = 1.0) -> None:
        super().__init__()
        self.weights = {"edges": edges_weight, "offset": offset_weight}

    def forward(
        self, outputs: Mapping[str, Tensor], heatmaps: Tensor, ignored: Tensor, people: InstanceData
    ) -> dict[str, Tensor]:
        """`outputs` has the (B, H, W) `heatmap` logits, and `edges` and `offset` at the people."""
        terms = {"heatmap": heatmap_focal_loss(outputs["heatmap"], heatmaps, ignored)}
        for name, weight in self.weights.items():
            errors = (outputs[name] - people.get(name)).abs()
            terms[name] = weight * errors.sum() / max(errors.numel(), 1)
        return terms
