"""When each frame of a mosaic is shown, and which frame of each view it holds."""

from fractions import Fraction

import numpy as np

from mmcrmot.structures import Scene, View

_UNITS_PER_SECOND = 90_000


class Timeline:
    """Steady at the fastest view's rate; or, if any view's rate varies, on the scene's own ticks.

    Either way every frame of every view is shown.

    Attributes:
        time_base: seconds per unit of `stamps`.
        stamps: (T + 1,) when each mosaic frame starts, and when the last one ends.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        rate = scene.tick_rate
        if all(map(_is_steady, scene.views)):
            # The scene's ticks, without closing up the periods in which no view has a frame.
            elapsed = ((view.times - scene.start_time) * float(rate) for view in scene.views)
            self._slots = [np.floor(periods + 0.499).astype(np.int64) for periods in elapsed]
            count = round((scene.end_time - scene.start_time) * rate)
            self.time_base = 1 / rate
            self.stamps = np.arange(max(count, *(slots[-1] + 1 for slots in self._slots)) + 1)
        else:
            self._slots = [
                scene.ticks_of(np.full(len(view), index), np.arange(len(view)) + view.first_frame)
                for index, view in enumerate(scene.views)
            ]
            self.time_base = Fraction(1, _UNITS_PER_SECOND)
            seconds = np.append(scene.tick_times, scene.end_time) - scene.start_time
            stamps = (seconds * _UNITS_PER_SECOND).round().astype(np.int64)
            ramp = np.arange(len(stamps))  # a muxer refuses equal stamps
            self.stamps = np.maximum.accumulate(stamps - ramp) + ramp

    def __len__(self) -> int:
        return len(self.stamps) - 1

    def frames_of(self, index: int) -> np.ndarray:
        """(T,) a view's frame number in each mosaic frame.

        It is `first_frame - 1` before the view begins and `last_frame + 1` once it is over.
        """
        view, slots = self._scene.views[index], self._slots[index]
        positions = np.arange(len(self))
        frames = view.first_frame - 1 + np.searchsorted(slots, positions, "right")
        middles = (self.stamps[:-1] + self.stamps[1:]) / 2 * float(self.time_base)
        end = view.times[-1] + float(1 / view.frame_rate) - self._scene.start_time
        return frames + ((positions > slots[-1]) & (middles > end))


def _is_steady(view: View) -> bool:
    return bool(np.allclose(np.diff(view.timestamps) * float(view.frame_rate), 1, atol=1e-6))
