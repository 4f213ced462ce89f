"""The baseline of Luo et al., "Bag of Tricks and a Strong Baseline for Deep Person Re-ID", 2019."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from mmengine.model import BaseModel
from mmengine.structures import BaseDataElement
from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.errors import InputError
from mmcrmot.models.images import Normaliser, resize
from mmcrmot.registry import MODELS

if TYPE_CHECKING:
    from mmcrmot.datasets.crops import CropDataset


@MODELS.register_module()
class ReIDModel(BaseModel):
    """Backbone, head, then batch normalisation (BNNeck). Crops are compared by cosine.

    Args:
        backbone: has `channels`, and gives a list of feature maps, of which the last is used.
        head: is built with `in_channels`, has `channels`, and pools a map to (N, channels).
        input_size: the width and height that crops are resized to.
        pixel_mean, pixel_std: of the backbone's input, on a scale of 0 to 1.
        identity_loss: is built with `channels` and `num_identities`, and is called with the
            normalised features and their identities.
        metric_loss: is called with the head's features and their identities.
    """

    needs_checkpoint = True

    def __init__(
        self,
        backbone: dict,
        head: dict,
        input_size: Sequence[int],
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
        identity_loss: dict | None = None,
        metric_loss: dict | None = None,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.normaliser = Normaliser(pixel_mean, pixel_std)
        self.backbone = MODELS.build(backbone)
        self.head = MODELS.build(head, default_args={"in_channels": self.backbone.channels[-1]})
        self.neck = nn.BatchNorm1d(self.head.channels)
        self.neck.bias.requires_grad_(False)  # keeps the embeddings around the origin
        self.losses = nn.ModuleDict()
        self._identity_loss, self._metric_loss = identity_loss, metric_loss
        self.register_load_state_dict_pre_hook(_keep_fitting_losses)

    def prepare_training(self, dataset: CropDataset) -> None:
        """Build the losses, which only training needs."""
        if self._identity_loss:
            sizes = {"channels": self.head.channels, "num_identities": dataset.num_identities}
            self.losses["identity"] = MODELS.build(self._identity_loss, default_args=sizes)
        if self._metric_loss:
            self.losses["metric"] = MODELS.build(self._metric_loss)
        if not self.losses:
            raise InputError("the model needs an identity_loss, a metric_loss or both")

    def pixels(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """RGB uint8 crops of any size as one batch, (N, H, W, 3)."""
        return np.stack([resize(crop, *self.input_size) for crop in crops])

    def embed(self, pixels: Tensor) -> Tensor:
        """Such a batch to unit vectors."""
        return F.normalize(self.neck(self._features(pixels)))

    def _features(self, pixels: Tensor) -> Tensor:
        return self.head(self.backbone(self.normaliser.scale(pixels))[-1])

    def forward(
        self,
        inputs: Sequence[np.ndarray],
        data_samples: Sequence[BaseDataElement] = (),
        mode: str = "tensor",
    ) -> Any:
        """The losses, the samples with an `embedding` each, or the embeddings, by `mode`."""
        pixels = torch.from_numpy(self.pixels(inputs)).to(self.neck.weight.device)
        if mode == "loss":
            identities = torch.tensor([one.identity for one in data_samples], device=pixels.device)
            features = self._features(pixels).float()
            taken = {"identity": self.neck(features), "metric": features}
            return {
                f"loss_{name}": loss(taken[name], identities) for name, loss in self.losses.items()
            }
        if mode == "tensor":
            return self.embed(pixels)
        embeddings = self.embed(pixels).float().cpu().numpy()
        for sample, embedding in zip(data_samples, embeddings, strict=True):
            sample.embedding = embedding
        return data_samples


def _keep_fitting_losses(model: ReIDModel, weights: dict, prefix: str, *_: Any) -> None:
    """A loss's weights belong to one training set. Elsewhere they are dropped, or start afresh."""
    prefix += "losses."
    stored = {name: weights.pop(name) for name in list(weights) if name.startswith(prefix)}
    for name, fresh in model.losses.state_dict(prefix=prefix).items():
        fits = name in stored and stored[name].shape == fresh.shape
        weights[name] = stored[name] if fits else fresh
