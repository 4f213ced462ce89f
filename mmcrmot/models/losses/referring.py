"""Drawing each person's fused feature towards the sentences that describe them."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch
from mmengine.structures import BaseDataElement, InstanceData
from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.errors import InputError
from mmcrmot.models.losses.base import HeadLoss, LossSetup
from mmcrmot.models.losses.frozen_features import CropFeatures
from mmcrmot.registry import MODELS


class _SimilarityLoss(HeadLoss):
    """A loss on the products of people's fused features with those of `sentences`."""

    def __init__(
        self, setup: LossSetup, sentences: list[str], crops_per_identity: int | None
    ) -> None:
        super().__init__(setup)
        self.labels = setup.dataset.people
        if not self.labels.fits.any():
            raise InputError(
                "no sentence describes anybody in the training frames; add them to queries.json"
            )
        setup.scorer.check_texts(self.labels.sentences)
        self.sentences = sentences
        self.crops = CropFeatures(setup, crops_per_identity)

    @cached_property
    def _text_features(self) -> Tensor:
        # On first use, because the scorer's weights are loaded after the loss is built.
        return self.crops.scorer.text_features(self.sentences).float()

    def prepare_batch(self, samples: Sequence[BaseDataElement], people: InstanceData) -> None:
        originals = dict(sample.original for sample in samples if "original" in sample)
        self.crops.complete(people.rows, originals)

    def similarities(self, outputs: Tensor, people: InstanceData) -> Tensor:
        """(people, sentences)."""
        texts = self._text_features
        images = self.crops[people.rows].to(outputs.device) if len(outputs) else texts[:0]
        return self.crops.scorer.fuse(images, outputs) @ texts.T


@MODELS.register_module()
class ReferringLoss(_SimilarityLoss):
    """CRTracker's: cross-entropy over the training sentences and a last, empty one.

    A person's class is the first sentence listed for them, else the empty one.

    Args:
        sum_over_images: sum the mean of each image, as the release does. Otherwise take the mean
            over all people, as the paper does.
        crops_per_identity: see `CropFeatures`.
    """

    def __init__(
        self,
        setup: LossSetup,
        sum_over_images: bool = False,
        crops_per_identity: int | None = None,
    ) -> None:
        super().__init__(setup, [*setup.dataset.people.sentences, ""], crops_per_identity)
        self.sum_over_images = sum_over_images

    def forward(self, outputs: Tensor, people: InstanceData) -> Tensor:
        first = self.labels.first_sentences[self.labels.identities[people.rows]]
        classes = torch.tensor(first % len(self.sentences), device=outputs.device)  # none is -1
        losses = F.cross_entropy(self.similarities(outputs, people), classes, reduction="none")
        if self.sum_over_images:
            return (losses / people.images.bincount()[people.images]).sum()
        return losses.sum() / max(len(losses), 1)


@MODELS.register_module()
class MultiLabelReferringLoss(_SimilarityLoss):
    """Judges every pair of a person and a sentence of their scene on its own, and takes the mean.

    A pair's logit is its similarity less a learned threshold, over a learned temperature. The pairs
    that fit weigh as much as the many that do not.

    Args:
        temperature, threshold: their initial values, on the scale of the similarities.
        crops_per_identity: see `CropFeatures`.
    """

    def __init__(
        self,
        setup: LossSetup,
        temperature: float,
        threshold: float,
        crops_per_identity: int | None = None,
    ) -> None:
        super().__init__(setup, setup.dataset.people.sentences, crops_per_identity)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(temperature)))
        self.threshold = nn.Parameter(torch.tensor(float(threshold)))

    def forward(self, outputs: Tensor, people: InstanceData) -> Tensor:
        identities = self.labels.identities[people.rows]
        fits, judged = (
            torch.tensor(table[identities], device=outputs.device)
            for table in (self.labels.fits, self.labels.judged)
        )
        logits = (self.similarities(outputs, people) - self.threshold) / self.log_temperature.exp()
        sides = (F.softplus(-logits[fits]), F.softplus(logits[judged & ~fits]))
        return torch.stack([side.sum() / max(len(side), 1) for side in sides]).mean()
