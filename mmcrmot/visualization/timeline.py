"""When each frame of a mosaic is shown, and which frame of each view it holds."""

from fractions import Fraction

import numpy as np

from mmcrmot.structures import Scene, View
from mmcrmot.structures.events import event_bounds

_UNITS_PER_SECOND = 90_000


class Timeline:
    """Steady at the fastest view's rate; or, if any view's rate varies, on the scene's own ticks.

    Either way every frame of every view is shown. Gaps in which no view records are skipped.

    Attributes:
        time_base: seconds per unit of `stamps`.
        stamps: (T + 1,) when each mosaic frame starts, and when the last one ends.
        skips: whether any of the scene's time is left out.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        rate = scene.tick_rate
        gaps = event_bounds(scene.tick_times, float(1 / rate))[1][:-1]
        if all(map(_is_steady, scene.views)) and not len(gaps):
            # The scene's ticks, without closing up the periods in which no view has a frame.
            elapsed = ((view.times - scene.start_time) * float(rate) for view in scene.views)
            self._slots = [np.floor(periods + 0.499).astype(np.int64) for periods in elapsed]
            count = round((scene.end_time - scene.start_time) * rate)
            self.time_base = 1 / rate
            self.stamps = np.arange(max(count, *(slots[-1] + 1 for slots in self._slots)) + 1)
            self._middles = scene.start_time + (self.stamps[:-1] + 0.5) / float(rate)
            self.skips = False
        else:
            self._slots = [
                scene.ticks_of(np.full(len(view), index), np.arange(len(view)) + view.first_frame)
                for index, view in enumerate(scene.views)
            ]
            starts = scene.tick_times
            ends = np.append(starts[1:], scene.end_time)
            recorded = np.full(len(gaps), -np.inf)
            for view, slots in zip(scene.views, self._slots, strict=True):
                latest = np.searchsorted(slots, gaps, "right") - 1
                recorded = np.maximum(recorded, np.append(_showing_until(view), -np.inf)[latest])
            self.skips = bool((recorded < ends[gaps]).any())
            ends[gaps] = np.minimum(ends[gaps], recorded)
            self._middles = (starts + ends) / 2
            self.time_base = Fraction(1, _UNITS_PER_SECOND)
            seconds = np.append(0, np.cumsum(ends - starts))
            stamps = (seconds * _UNITS_PER_SECOND).round().astype(np.int64)
            ramp = np.arange(len(stamps))  # a muxer refuses equal stamps
            self.stamps = np.maximum.accumulate(stamps - ramp) + ramp

    def __len__(self) -> int:
        return len(self.stamps) - 1

    def frames_of(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """(T,) a view's latest frame in each mosaic frame, and whether it has stopped recording.

        The number is `first_frame - 1` before the view begins.
        """
        view, slots = self._scene.views[index], self._slots[index]
        positions = np.arange(len(self))
        latest = np.searchsorted(slots, positions, "right") - 1
        stopped = (positions > slots[latest]) & (self._middles > _showing_until(view)[latest])
        return view.first_frame + latest, stopped


def _is_steady(view: View) -> bool:
    return bool(np.allclose(np.diff(view.timestamps) * float(view.frame_rate), 1, atol=1e-6))


def _showing_until(view: View) -> np.ndarray:
    """(F,) when each frame stops showing: at the next, or one period after the end of its event."""
    period = float(1 / view.frame_rate)
    lasts = event_bounds(view.times, period)[1]
    ends = np.roll(view.times, -1)
    ends[lasts] = view.times[lasts] + period
    return ends
