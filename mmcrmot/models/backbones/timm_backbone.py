"""Any network of timm as a feature pyramid."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self

from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.models import hub
from mmcrmot.models.data_only import check_data_only
from mmcrmot.models.runtime.base import refusing_size
from mmcrmot.registry import MODELS

# By timm's module, the argument that frees a transformer from the size that it was trained at.
_ANY_SIZE = {
    "swin_transformer": {"strict_img_size": False},
    "swin_transformer_v2": {"strict_img_size": False},
    "vision_transformer": {"dynamic_img_size": True},
}


@MODELS.register_module()
class TimmBackbone(nn.Module):
    """
    Args:
        name: timm's name for the model, such as `dla34.in1k`, or a folder that timm saved.
        levels: which of timm's feature levels to return, finest first.
        pretrained: whether a training run starts from the model's weights. They are fetched by
            `init_weights`, so a model that is loaded from a checkpoint needs no download.
        frozen: names of the model's first children that do not train.
        arguments: passed to `timm.create_model`, such as `drop_path_rate` or `img_size`.
    """

    def __init__(
        self,
        name: str,
        levels: Sequence[int],
        pretrained: bool = True,
        frozen: Sequence[str] = (),
        **arguments: Any,
    ) -> None:
        super().__init__()
        self.name, self.levels, self.pretrained, self.frozen = name, levels, pretrained, frozen
        self._is_folder = os.path.isdir(name) and os.path.isfile(f"{name}/config.json")
        self._architecture, self._arguments = name, arguments
        if self._is_folder:
            check_data_only(name, hub.model_folder(name))
            saved = json.loads(hub.model_file(name, "config.json").read_bytes())
            self._architecture = saved.get("architecture", name)
            self._arguments = saved.get("model_args", {}) | arguments
        self.network = self._create()
        self.channels: list[int] = self.network.feature_info.channels()
        self.strides: list[int] = self.network.feature_info.reduction()
        self._is_channels_last = getattr(self.network, "output_fmt", None) == "NHWC"
        for child in frozen:
            if child not in dict(self.network.named_modules()):
                children = ", ".join(dict(self.network.named_children()))
                raise InputError(f"{name} has no {child!r} to freeze; its parts are {children}")
            self.network.get_submodule(child).requires_grad_(False)

    def _create(self, **options: Any) -> Any:
        import timm

        if not timm.is_model(self._architecture):
            raise InputError(f"timm has no model {self.name!r}; see timm.list_models()")
        family = timm.models.model_entrypoint(self._architecture).__module__.rpartition(".")[2]
        options |= _ANY_SIZE.get(family, {}) | self._arguments | {"features_only": True}
        create = partial(timm.create_model, self._architecture, **options)
        try:
            with suppress(AssertionError, IndexError):
                network = create(out_indices=tuple(self.levels))
                if len(network.feature_info.channels()) == len(self.levels):
                    return network
            every = enumerate(create().feature_info.info)
        except (AssertionError, IndexError, RuntimeError, TypeError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"timm cannot make a pyramid of {self.name}: {cause}") from error
        levels = ", ".join(f"{at} (stride {level['reduction']})" for at, level in every)
        raise InputError(f"{self.name} cannot give the levels {self.levels}; it has {levels}")

    def init_weights(self) -> None:
        if self.pretrained:
            weights = {"file": str(hub.model_file(self._source(), "model.safetensors"))}
            network = self._create(pretrained=True, pretrained_cfg_overlay=weights)
            self.network.load_state_dict(network.state_dict())

    def _source(self) -> str:
        """A name without a tag means timm's default weights."""
        import timm

        if self._is_folder:
            return self.name
        published = timm.models.get_pretrained_cfg(self.name)
        if not (published and published.hf_hub_id):
            raise InputError(f"timm has no weights for {self.name}; set pretrained=False")
        return published.hf_hub_id

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for child in self.frozen:
            self.network.get_submodule(child).eval()
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        """(N, 3, H, W) to one (N, channels, H / stride, W / stride) map for each level."""
        with refusing_size(self.name, images, "input_size, or the backbone's img_size,"):
            maps = self.network(images)
        if self._is_channels_last:
            maps = [level.permute(0, 3, 1, 2) for level in maps]
        return list(map(partial(_with_border, images), maps, self.strides, strict=True))


def _with_border(images: Tensor, level: Tensor, stride: int) -> Tensor:
    """Unpadded convolutions, as in Inception, lose cells all round."""
    rows, columns = (max(images.shape[at] // stride - level.shape[at], 0) for at in (2, 3))
    if not (rows or columns):
        return level
    border = (columns // 2, columns - columns // 2, rows // 2, rows - rows // 2)
    return nn.functional.pad(level, border, mode="replicate")
