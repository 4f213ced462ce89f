"""Balancing the terms of a loss."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.registry import MODELS


@MODELS.register_module()
class LearnedWeights(nn.Module):
    """Sums terms. A group of them with sum L counts (exp(-w) L + w) / 2, where w is learned.

    This is the weighting by task uncertainty of Kendall, Gal and Cipolla. A term in no group is
    added as it is.

    Args:
        groups: by name, a dict of the group's `terms` and the `initial` w.
    """

    def __init__(self, groups: Mapping[str, Mapping]) -> None:
        super().__init__()
        self.groups = {name: list(group["terms"]) for name, group in groups.items()}
        self.log_variances = nn.ParameterDict(
            {name: torch.tensor(float(group["initial"])) for name, group in groups.items()}
        )

    def forward(self, terms: Mapping[str, Tensor]) -> Tensor:
        left, parts = dict(terms), []
        for group, names in self.groups.items():
            if unknown := [name for name in names if name not in left]:
                raise InputError(
                    f"the loss group {group!r} names {unknown[0]!r}, but the terms left for it are "
                    f"{', '.join(left)}"
                )
            log_variance = self.log_variances[group]
            total = sum(left.pop(name) for name in names)
            parts.append(((-log_variance).exp() * total + log_variance) / 2)
        return torch.stack([*parts, *left.values()]).sum()
