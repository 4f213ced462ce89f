"""Linear interpolation."""

import numpy as np


def interpolate(wanted: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(W, ...) values at the `wanted` times, from (N, ...) at ascending `times`. The ends hold."""
    shares, whole = np.modf(np.interp(wanted, times, np.arange(len(times))))
    rows = whole.astype(np.int64)
    before, after = values[rows], values[np.minimum(rows + 1, len(times) - 1)]
    return before + ((after - before).T * shares).T
