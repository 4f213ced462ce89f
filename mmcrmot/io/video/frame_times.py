"""When each frame was recorded, judged from the stamps that a recorder gave them."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from mmcrmot.structures.events import event_bounds

_ROUNDING = 0.001  # seconds; Matroska rounds its stamps to milliseconds
_BURST_STEP, _COARSEST_TICK, _BURST_SPAN = 0.005, 0.01, 0.5  # seconds
_SYSTEM_TICK = 0.0162  # seconds; between a tick of Windows' clock and a frame at 60 a second
_BURST_SPEED = 3  # how many times too close its stamps lie, at least
_HABITUAL_SHARE = 0.4  # of all steps; frames that come in pairs make it a half
_LONE_BURST_FRAMES = 4
_SHORTEST_PERIOD = 1e-4  # seconds


def frame_times(
    stamps: np.ndarray, tick: float, stated: Sequence[Fraction]
) -> tuple[Fraction, np.ndarray] | None:
    """The mean rate while recording, and increasing seconds since the first frame.

    Args:
        stamps: (F,) in ticks, never decreasing.
        tick: in seconds.
        stated: the rates that the file claims, the most trusted first; at least one.

    Returns None if the stamps tell nothing of time.
    """
    seconds = (stamps - stamps[0]) * tick
    if len(seconds) == 1:
        return stated[0], seconds
    if seconds[-1] < _SHORTEST_PERIOD * (len(seconds) - 1):
        return None
    # Wider steps than a burst's usual ones count only where the recorder makes a habit of them.
    starts = _burst_starts(seconds, _SYSTEM_TICK)
    if not _is_habitual(len(seconds), len(starts)):
        limit = max(_BURST_STEP, 1.5 * tick if tick <= _COARSEST_TICK else 0)
        starts = _burst_starts(seconds, limit)
    habitual = _is_habitual(len(seconds), len(starts))
    if 1 < len(starts) < len(seconds):
        seconds = _spread(seconds, starts)
    steps = np.diff(seconds)
    if (steps <= 0).any():
        return None

    firsts, lasts = event_bounds(seconds, np.quantile(steps, 0.1, method="lower"))
    mean = (lasts - firsts).sum() / (seconds[lasts] - seconds[firsts]).sum()
    measured = Fraction(mean).limit_denominator(10_000)
    rates = list(stated)
    if habitual or len(firsts) > 1:  # the rates that such a file states may be far off
        rates += [Fraction(max(round(mean), 1)), measured]
    event_first = np.repeat(firsts, lasts - firsts + 1)
    # A burst's stamp places its frames only to within one period.
    for tolerance in (_ROUNDING, 1 / mean) if habitual else (_ROUNDING,):
        for rate in rates:
            even = seconds[event_first] + (np.arange(len(seconds)) - event_first) / float(rate)
            if np.abs(seconds - even).max() <= tolerance:
                return rate, even
    return measured, seconds


def _is_habitual(frames: int, bursts: int) -> bool:
    return frames - bursts >= _HABITUAL_SHARE * (frames - 1)


def _burst_starts(seconds: np.ndarray, limit: float) -> np.ndarray:
    """The first frame of each run that was stamped all at once. Other frames are runs of one."""
    steps = np.diff(seconds)
    starts = np.flatnonzero(np.append(True, steps > limit))
    sizes = np.diff(starts, append=len(seconds))
    spans = seconds[starts + sizes - 1] - seconds[starts]
    pauses = np.r_[0, steps[starts[1:] - 1], 0]
    room = spans + np.maximum(pauses[:-1], pauses[1:])
    # Unlike the frames of a high-speed camera, a burst is brief and leaves time unused.
    burst = (spans <= _BURST_SPAN) & (room * (sizes - 1) >= _BURST_SPEED * spans * sizes)
    if not _is_habitual(len(seconds), len(seconds) - (sizes[burst] - 1).sum()):
        burst &= sizes >= _LONE_BURST_FRAMES  # a variable rate has the odd short step
    opens = np.repeat(~burst, sizes)
    opens[starts] = True
    opens[1:] &= steps > 0
    return np.flatnonzero(opens)


def _spread(seconds: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each burst's frames spaced evenly over the time that they stand for.

    That follows the stamp if the recorder's clock is coarse, and precedes it if frames were held
    up and stamped on arrival. The reading that gives the steadier rate is taken.
    """
    count = len(seconds)
    mirrored = count - np.append(starts[1:], count)[::-1]
    forwards = _spread_forwards(seconds, starts)
    backwards = -_spread_forwards(-seconds[::-1], mirrored)[::-1]
    spread = backwards if _unsteadiness(backwards) < _unsteadiness(forwards) - 0.01 else forwards
    return spread - spread[0]


def _unsteadiness(seconds: np.ndarray) -> float:
    logs = np.log(np.maximum(np.diff(seconds), _SHORTEST_PERIOD))
    return float(np.abs(logs - np.median(logs)).sum())


def _spread_forwards(seconds: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sizes = np.diff(starts, append=len(seconds))
    begins = seconds[starts]
    room = np.diff(begins, append=np.inf)
    # A low quantile, because gaps and incomplete bursts only ever add room.
    period = np.quantile(room[:-1] / sizes[:-1], 0.25, method="lower")
    usual_room = np.quantile(room[:-1], 0.5, method="lower")
    closes = room > 1.5 * np.maximum(sizes * period, usual_room)
    periods = np.where(closes, period, room / sizes)
    if _is_habitual(len(seconds), len(starts)):
        # Recording starts part of the way through its first burst.
        partial = np.append(True, closes[:-1]) & ~closes & (room > (sizes + 0.5) * period)
        begins = np.where(partial, begins + room - sizes * period, begins)
        periods[partial] = period
    ranks = np.arange(len(seconds)) - np.repeat(starts, sizes)
    return np.repeat(begins, sizes) + ranks * np.repeat(periods, sizes)
