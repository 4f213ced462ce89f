"""Let `torch.export` keep a picture's size variable in models such as RT-DETR.

transformers passes sizes through its `torch_int`, which fixes them at the example's value.
"""

from typing import Any

from mmcrmot.compat.on_import import when_imported


def _keep_symbolic_sizes(module: Any) -> None:
    upstream = module.torch_int

    def torch_int(value: Any) -> Any:
        import torch

        return value if isinstance(value, torch.SymInt) else upstream(value)

    module.torch_int = torch_int


def install() -> None:
    when_imported("transformers.utils", _keep_symbolic_sizes)
