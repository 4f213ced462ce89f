"""Every patch for upstream packages. Each is applied when its package is first imported.

`mmengine_private.py` is no patch: `engine` subclasses it.
"""

from mmcrmot.compat import (
    hub_timeouts,
    mmcv_ops,
    mmengine_checkpoints,
    mmengine_gloo,
    mmengine_logs,
    mmengine_packages,
    opencv_libraries,
    transformers_sizes,
)


def install() -> None:
    """Arrange all patches, without importing any of the patched packages."""
    hub_timeouts.install()
    mmengine_packages.install()
    mmengine_checkpoints.install()
    mmengine_gloo.install()
    mmengine_logs.install()
    mmcv_ops.install()
    opencv_libraries.install()
    transformers_sizes.install()
