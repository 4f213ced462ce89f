"""One feature vector for a picture, from any image model of transformers or timm."""

from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn

from mmcrmot.models import hub
from mmcrmot.models.runtime.base import refusing_size
from mmcrmot.models.runtime.settings import image_format


class ImageTower(nn.Module):
    """RGB uint8, (N, H, W, 3), to (N, D). A dual encoder's vector is the one that meets texts.

    Args:
        size: the inputs' width and height. Learned positions are interpolated to it.
    """

    def __init__(self, model: str, size: tuple[int, int]) -> None:
        from transformers import AutoModel

        super().__init__()
        self.model = model
        self.normaliser = image_format(model).normaliser
        # A classifier's files lack the pooler that its bare model would add.
        self.network = hub.load_network(AutoModel, model, optional="pooler")
        if hasattr(self.network, "text_model"):
            del self.network.text_model
        self.config = getattr(self.network.config, "vision_config", self.network.config)
        self.config.mask_ratio = 0.0  # a masked autoencoder would hide patches at random
        self._options = self._fit_positions(*size)

    def _fit_positions(self, width: int, height: int) -> dict[str, bool]:
        if timm_model := getattr(self.network, "timm_model", None):
            own = getattr(getattr(timm_model, "patch_embed", None), "img_size", None)
            if own != (height, width) and hasattr(timm_model, "set_input_size"):
                timm_model.set_input_size(img_size=(height, width))
            return {}
        is_own = width == height == getattr(self.config, "image_size", None)
        if is_own or "interpolate_pos_encoding" not in signature(self._features).parameters:
            return {}
        return {"interpolate_pos_encoding": True}

    @property
    def _features(self) -> Any:
        return getattr(self.network, "get_image_features", self.network.forward)

    def outputs(self, images: Tensor) -> Any:
        """All that the model returns."""
        pixels = self.normaliser.scale(images)
        with refusing_size(self.model, pixels, "the embedder's size"):
            if self.config.model_type == "siglip2_vision_model":
                return self._features(**_as_patches(pixels, self.config.patch_size))
            return self._features(pixel_values=pixels, **self._options)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        outputs = self.outputs(images)
        if (pooled := outputs.get("pooler_output")) is not None:
            return (pooled.flatten(1),)
        states = outputs.last_hidden_state
        if states.ndim == 4:
            return (states.mean((2, 3)),)
        has_class_token = any("cls_token" in name for name, _ in self.network.named_parameters())
        return (states[:, 0] if has_class_token else states.mean(1),)


def _as_patches(pixels: Tensor, side: int) -> dict[str, Tensor]:
    """The inputs of SigLIP2's variable-resolution (NaFlex) models."""
    grid = pixels.unflatten(3, (-1, side)).unflatten(2, (-1, side)).permute(0, 2, 4, 3, 5, 1)
    patches = grid.flatten(3).flatten(1, 2)
    shape = torch.tensor(grid.shape[1:3], device=pixels.device)
    return {
        "pixel_values": patches,
        "pixel_attention_mask": patches.new_ones(patches.shape[:2], dtype=torch.int32),
        "spatial_shapes": shape.expand(len(pixels), 2),
    }
