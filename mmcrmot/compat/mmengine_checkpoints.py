"""Let MMEngine read its own checkpoints under torch's weights-only loading.

They hold log buffers and NumPy values besides tensors. Exactly those types are allowed; there is
no fallback to unrestricted pickle.
"""

from typing import Any

from mmcrmot.compat.on_import import when_imported


def _allow_stored_types(_module: Any) -> None:
    import argparse

    import numpy as np
    import torch
    from mmengine.logging import HistoryBuffer

    def history_statistic(owner: Any, name: str) -> Any:
        # A HistoryBuffer pickles its statistics as getattr(HistoryBuffer, name). The real getattr
        # would let a file reach any object.
        if owner is not HistoryBuffer or name not in ("min", "max", "current", "mean"):
            raise TypeError(f"a checkpoint may not look up the attribute {name!r}")
        return getattr(HistoryBuffer, name)

    rebuild_array = np.empty(0).__reduce__()[0]
    rebuild_scalar = np.float64(0).__reduce__()[0]
    allowed: list[Any] = [
        argparse.Namespace,
        HistoryBuffer,
        (history_statistic, "builtins.getattr"),
        np.ndarray,
        np.dtype,
        rebuild_array,
        rebuild_scalar,
        # The names in files written under NumPy 1.
        (rebuild_array, "numpy.core.multiarray._reconstruct"),
        (rebuild_scalar, "numpy.core.multiarray.scalar"),
        *(type(np.dtype(code)) for code in "?bBhHiIlLqQefd"),
    ]
    torch.serialization.add_safe_globals(allowed)


def install() -> None:
    when_imported("mmengine.runner.checkpoint", _allow_stored_types)
