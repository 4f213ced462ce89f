"""Telling people apart."""

import math

import torch
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.models.losses.base import HeadLoss, LossSetup
from mmcrmot.registry import MODELS


@MODELS.register_module()
class IdentityLoss(HeadLoss):
    """The mean cross-entropy of a linear classifier on the unit embeddings.

    Args:
        across_views: a class is a person. Otherwise it is a person in one view.
    """

    def __init__(self, setup: LossSetup, across_views: bool) -> None:
        super().__init__(setup)
        people = setup.dataset.people
        self.classes = people.identities if across_views else people.view_identities
        self.classifier = nn.Linear(setup.channels, int(self.classes.max()) + 1)
        # AdaCos's fixed scale. With under three people it would not be positive.
        self.scale = math.sqrt(2) * math.log(max(people.num_identities - 1, 2))

    def forward(self, outputs: Tensor, people: InstanceData) -> Tensor:
        logits = self.classifier(self.scale * F.normalize(outputs))
        classes = torch.tensor(self.classes[people.rows], device=outputs.device)
        return F.cross_entropy(logits, classes, reduction="sum") / max(len(outputs), 1)
