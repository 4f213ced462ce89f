"""Run MMDetection on mmcv-lite, which lacks the compiled `mmcv._ext` that MMDetection imports.

A stand-in takes its place. NMS, RoIAlign and deformable convolution go to torchvision, deformable
attention goes to mmcv's own PyTorch version, and any other operator raises when it is called.
A full mmcv is found first and left alone.
"""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from mmcrmot.compat.on_import import Patch, when_imported

_EXTENSION = "mmcv._ext"


def _nms(boxes: Any, scores: Any, iou_threshold: float, offset: int) -> Any:
    from torchvision.ops import nms

    return nms(boxes + boxes.new_tensor([0, 0, offset, offset]), scores, iou_threshold)


def _unavailable(name: str) -> Callable[..., Any]:
    def operator(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"the operator {name!r} needs the full, compiled mmcv package")

    return operator


class _StandIn(ModuleType):
    nms = staticmethod(_nms)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)
        return _unavailable(name)


class _StandInImporter:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == _EXTENSION else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _patch_roi_align(module: Any) -> None:
    from torchvision.ops import roi_align

    def align(
        features: Any,
        rois: Any,
        size: Any,
        scale: float = 1.0,
        sampling_ratio: int = 0,
        pool_mode: str = "avg",
        aligned: bool = True,
    ) -> Any:
        if pool_mode != "avg":
            return _unavailable("roi_align with max pooling")()
        return roi_align(features, rois, size, scale, sampling_ratio, aligned)

    module.roi_align = align


def _patch_deform_conv(module: Any) -> None:
    from torchvision.ops import deform_conv2d

    # torchvision infers the remaining arguments (the groups) from the tensors' shapes.
    def convolve(
        x: Any, offset: Any, weight: Any, stride: Any = 1, pad: Any = 0, dilation: Any = 1, *_: Any
    ) -> Any:
        return deform_conv2d(x, offset, weight, None, stride, pad, dilation)

    module.deform_conv2d = convolve


def _patch_modulated_deform_conv(module: Any) -> None:
    from torchvision.ops import deform_conv2d

    def convolve(x: Any, offset: Any, mask: Any, weight: Any, bias: Any = None, *rest: Any) -> Any:
        return deform_conv2d(x, offset, weight, bias, *rest[:3], mask=mask)

    module.modulated_deform_conv2d = convolve


def _patch_deformable_attention(module: Any) -> None:
    module.IS_CUDA_AVAILABLE = False  # the module reads this only to choose its compiled kernel


def _if_standing_in(patch: Patch) -> Patch:
    return lambda module: patch(module) if isinstance(module.ext_module, _StandIn) else None


def install() -> None:
    sys.meta_path.append(_StandInImporter())
    for name, patch in (
        ("roi_align", _patch_roi_align),
        ("deform_conv", _patch_deform_conv),
        ("modulated_deform_conv", _patch_modulated_deform_conv),
        ("multi_scale_deform_attn", _patch_deformable_attention),
    ):
        when_imported(f"mmcv.ops.{name}", _if_standing_in(patch))
