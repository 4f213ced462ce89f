"""Events: the stretches in which a camera records, such as each time that motion triggers it."""

import numpy as np

_MIN_GAP_SECONDS, _MIN_GAP_PERIODS = 2.0, 10


def event_bounds(times: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """The positions in `times` of each event's first and last frame.

    `period` is the seconds between frames while recording. A shorter pause than a gap is only a
    variable rate.
    """
    gaps = np.flatnonzero(np.diff(times) > max(_MIN_GAP_SECONDS, _MIN_GAP_PERIODS * period))
    return np.append(0, gaps + 1), np.append(gaps, len(times) - 1)
