"""APTM's Swin transformer."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from mmcrmot.models.images import Normaliser
from mmcrmot.registry import MODELS

_PATCH = 4


@MODELS.register_module()
class APTMImageEncoder(nn.Module):
    """Crops to tokens. The sizes default to Swin-B's.

    Args:
        input_size: (width, height) that crops are stretched to.
        pixel_mean, pixel_std: normalisation of RGB values between 0 and 1.
    """

    def __init__(
        self,
        input_size: Sequence[int] = (128, 384),
        width: int = 128,
        depths: Sequence[int] = (2, 2, 18, 2),
        num_heads: Sequence[int] = (4, 8, 16, 32),
        window: int = 8,
        pixel_mean: Sequence[float] = (0.27722597, 0.26065794, 0.3036557),
        pixel_std: Sequence[float] = (0.2609547, 0.2508087, 0.25293276),
    ) -> None:
        from timm.models.swin_transformer import SwinTransformer

        super().__init__()
        self.input_size = (input_size[0], input_size[1])
        self.normaliser = Normaliser(pixel_mean, pixel_std)
        short_sides = [min(input_size) // _PATCH >> stage for stage in range(len(depths))]
        self.swin = SwinTransformer(
            img_size=self.input_size[::-1],
            patch_size=_PATCH,
            num_classes=0,
            embed_dim=width,
            depths=tuple(depths),
            num_heads=tuple(num_heads),
            window_size=[(min(side, window),) * 2 for side in short_sides],
            drop_path_rate=0.0,
            weight_init="skip",
        )
        # Where one window spans the short side, timm still shifts along the long one. The
        # original Swin, which APTM was trained with, does not shift at all.
        for side, stage in zip(short_sides, self.swin.layers, strict=True):
            if side <= window:
                for block in stage.blocks:
                    block.shift_size, block.attn_mask = (0, 0), None
        self.channels: int = self.swin.num_features

    def pixels(self, crops: Sequence[np.ndarray]) -> Tensor:
        """RGB uint8 crops of any size to the network's input, (N, 3, H, W)."""
        images = [
            np.asarray(Image.fromarray(crop).resize(self.input_size, Image.Resampling.BICUBIC))
            for crop in crops
        ]
        return self.normaliser(images, self.swin.norm.weight.device)

    def forward(self, crops: Sequence[np.ndarray]) -> Tensor:
        """(N, 1 + cells, channels): the mean of the last stage's cells, then each of them."""
        cells = self.swin.forward_features(self.pixels(crops)).flatten(1, 2)
        return torch.cat([cells.mean(dim=1, keepdim=True), cells], dim=1)
