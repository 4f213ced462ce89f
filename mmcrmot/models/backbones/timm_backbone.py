"""Any convolutional network of timm as a feature pyramid."""

from collections.abc import Sequence
from typing import Any, Self

from torch import Tensor, nn

from mmcrmot.models.hub import model_folder
from mmcrmot.registry import MODELS


@MODELS.register_module()
class TimmBackbone(nn.Module):
    """
    Args:
        name: timm's name for the model, such as `dla34.in1k` or `resnet18.a1_in1k`.
        levels: which of timm's feature levels to return, finest first.
        pretrained: whether a training run starts from the hub's weights. They are fetched by
            `init_weights`, so a model that is loaded from a checkpoint needs no download.
        frozen: names of the model's first children that do not train.
    """

    def __init__(
        self, name: str, levels: Sequence[int], pretrained: bool = True, frozen: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.name, self.levels, self.pretrained, self.frozen = name, levels, pretrained, frozen
        self.network = self._create()
        self.channels: list[int] = self.network.feature_info.channels()
        self.strides: list[int] = self.network.feature_info.reduction()
        for child in frozen:
            self.network.get_submodule(child).requires_grad_(False)

    def _create(self, **options: Any) -> Any:
        import timm

        levels = tuple(self.levels)
        return timm.create_model(self.name, features_only=True, out_indices=levels, **options)

    def init_weights(self) -> None:
        if self.pretrained:
            file = model_folder(f"timm/{self.name}") / "model.safetensors"
            network = self._create(pretrained=True, pretrained_cfg_overlay={"file": str(file)})
            self.network.load_state_dict(network.state_dict())

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for child in self.frozen:
            self.network.get_submodule(child).eval()
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        """(N, 3, H, W) to one (N, channels, H / stride, W / stride) map for each level."""
        return self.network(images)
