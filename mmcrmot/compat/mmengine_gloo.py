"""Let `torchrun` start MMEngine on a machine without a GPU. MMEngine 0.10.7 always selects one."""

from typing import Any

from mmcrmot.compat.on_import import when_imported


def _skip_the_gpu(module: Any) -> None:
    upstream = module._init_dist_pytorch

    def start_processes(backend: str, init_backend: str = "torch", **options: Any) -> None:
        from mmengine.device import get_device

        if get_device() == "cpu":
            module.torch_dist.init_process_group(backend=backend, **options)
        else:
            upstream(backend, init_backend, **options)

    module._init_dist_pytorch = start_processes


def install() -> None:
    when_imported("mmengine.dist.utils", _skip_the_gpu)
