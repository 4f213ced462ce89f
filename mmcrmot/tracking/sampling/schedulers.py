"""Frame sampling: which frames the detector is run on."""

import math
from collections.abc import Sequence

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Observation, Scene, Step
from mmcrmot.structures.events import event_bounds
from mmcrmot.tracking.base import Scheduler

#: About as many frames as are worth detecting again after a crash.
SEGMENT_STEPS = 32


@TASK_UTILS.register_module()
class EveryFrame(Scheduler):
    """Every frame of every view."""

    online = True

    def next_steps(self, scene: Scene, latest: Sequence[Observation]) -> list[Step]:
        first = latest[-1].step.tick + 1 if latest else 0
        end = min(first + SEGMENT_STEPS, scene.num_ticks)
        return [scene.step_at(tick) for tick in range(first, end)]


@TASK_UTILS.register_module()
class FixedRate(Scheduler):
    """Evenly spaced frames, at most `rate` a second, and the first and last of each event."""

    def __init__(self, rate: float = 5.0) -> None:
        if not rate > 0:
            raise InputError(f"the scheduler's rate must be above 0, not {rate}")
        self.rate = rate
        self._planned: tuple[Scene, list[tuple[np.ndarray, np.ndarray]], np.ndarray] | None = None

    def next_steps(self, scene: Scene, latest: Sequence[Observation]) -> list[Step]:
        if self._planned is None or self._planned[0] is not scene:
            samples = self._samples(scene)
            self._planned = scene, samples, np.unique(np.concatenate([t for t, _ in samples]))
        _, samples, ticks = self._planned
        first = ticks.searchsorted(latest[-1].step.tick, "right") if latest else 0
        steps = []
        for tick in ticks[first : first + SEGMENT_STEPS].tolist():
            places = (
                (own, frames, min(own.searchsorted(tick), len(own) - 1)) for own, frames in samples
            )
            frames = {v: int(f[at]) for v, (own, f, at) in enumerate(places) if own[at] == tick}
            steps.append(Step(tick, float(scene.tick_times[tick]), frames))
        return steps

    def _samples(self, scene: Scene) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each view, the ticks at which it is sampled, and the frame seen at each."""
        grid = self._grid(scene)
        samples = []
        for index, view in enumerate(scene.views):
            frames = np.arange(view.first_frame, view.last_frame + 1)
            own_ticks = scene.ticks_of(np.full(len(frames), index), frames)
            inside = grid[(grid > own_ticks[0]) & (grid < own_ticks[-1])]
            # With a sample at both sides of a gap, no box is interpolated across it.
            edges = np.concatenate(event_bounds(view.times, float(1 / view.frame_rate)))
            ticks = np.union1d(inside, own_ticks[edges])
            showing = frames[np.searchsorted(own_ticks, ticks, side="right") - 1]
            numbers, first_use = np.unique(showing, return_index=True)
            samples.append((ticks[first_use], numbers))
        return samples

    def _grid(self, scene: Scene) -> np.ndarray:
        """Evenly spaced ticks. They go by time, since ticks are sparse where frames are."""
        elapsed = scene.tick_times - scene.start_time
        if scene.tick_rate < self.rate:
            # That is only a mean: a camera that idles may speed up far past it on motion.
            return np.unique(np.floor(elapsed * self.rate + 0.01), return_index=True)[1]
        # The allowance keeps a rate such as 25.002 at the stride of 25.
        stride = math.ceil(float(scene.tick_rate) / self.rate - 0.01) or 1
        periods = np.rint(elapsed * float(scene.tick_rate))
        return np.unique(periods // stride, return_index=True)[1]
