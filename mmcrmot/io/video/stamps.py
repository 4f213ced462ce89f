"""The stamps of a video's frames, from those of its packets."""

from bisect import bisect, insort

import numpy as np

MISSING = np.iinfo(np.int64).min
PACKET = np.dtype(
    [("pts", np.int64), ("dts", np.int64), ("key", bool), ("shown", bool), ("corrupt", bool)]
)
# In periods: how far from where it is stored a frame may be shown, the nearest first.
_REORDERINGS = sorted(range(-16, 17), key=abs)


def without_wild_stamps(packets: np.ndarray) -> np.ndarray:
    """The packets, with no stamps on any one that is out of order between its two neighbours."""
    stamped = np.flatnonzero(packets["dts"] != MISSING)
    dts = packets["dts"][stamped]
    before, own, after = dts[:-2], dts[1:-1], dts[2:]
    wild = stamped[1:-1][(before <= after) & ((own < before) | (own > after))]
    packets = packets.copy()
    packets["pts"][wild] = packets["dts"][wild] = MISSING
    return packets


def count_damaged(packets: np.ndarray) -> int:
    """How many packets are incomplete. Those before a keyframe may only mark where files join."""
    key = np.r_[packets["key"], False, False]
    return int((packets["corrupt"] & ~key[1:-1] & ~key[2:]).sum())


def frame_stamps(
    packets: np.ndarray, first: int | None, cut_off: bool
) -> tuple[np.ndarray, np.ndarray] | None:
    """For each frame in display order, its stamp and the stamp that it is found by.

    The two differ for a frame whose packet has none: its stamp is a guess, and it is found as the
    one that follows a stamped frame. `first` is the stamp of the first frame that decodes.

    Returns None if stamps cannot be trusted to identify frames.
    """
    dts = packets["dts"][packets["dts"] != MISSING]
    shown = packets[packets["shown"]]
    unstamped = shown["pts"] == MISSING
    pts = np.sort(shown["pts"][~unstamped])
    restarts = (np.diff(dts) < 0).any()
    if restarts or first not in pts or (shown["dts"][unstamped] != MISSING).any():
        return None
    stamps = _with_guesses(shown, pts) if unstamped.any() else pts
    if stamps is None:
        return None
    if cut_off and len(dts) and len(stamps) > 1:
        # Frames stored early may have lost the ones to be shown before them: stop at that hole.
        steps = np.diff(stamps)
        holes = (stamps[1:] > dts[-1]) & (steps > 1.5 * np.median(steps))
        stamps = stamps[: holes.argmax() + 1] if holes.any() else stamps
    stamps = stamps[stamps >= first]
    return stamps, pts[np.searchsorted(pts, stamps, "right") - 1]


def _with_guesses(packets: np.ndarray, pts: np.ndarray) -> np.ndarray | None:
    """The sorted stamps, and for each packet without one the nearest period that is vacant."""
    stamped = np.flatnonzero(packets["dts"] != MISSING)
    if len(stamped) < 2:
        return None
    dts = packets["dts"][stamped]
    period = float(np.median(np.diff(dts) / np.diff(stamped)))
    delay = round(float(np.median(packets["pts"][stamped] - dts)) / period) if period else 0
    taken = pts.tolist()
    for position in np.flatnonzero(packets["pts"] == MISSING).tolist():
        latest = max(int(np.searchsorted(stamped, position)) - 1, 0)
        expected = dts[latest] + (position - stamped[latest] + delay) * period
        guesses = [round(expected + shift * period) for shift in _REORDERINGS]
        for guess in sorted(guesses, key=taken[-1].__lt__):  # past the end is always vacant
            at = bisect(taken, guess)
            if at and all(abs(guess - other) >= period / 2 for other in taken[at - 1 : at + 1]):
                insort(taken, guess)
                break
    return np.array(taken)
