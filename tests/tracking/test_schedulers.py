from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from mmcrmot.structures import Detections, Observation, Scene, View
from mmcrmot.tracking.schedulers import EveryFrame, FixedRate


def random_scene(seed):
    random = np.random.default_rng(seed)
    views = []
    for _ in range(random.integers(1, 4)):
        rate = Fraction(random.choice([2, 7, 15, 25, 29.97, 60])).limit_denominator(1001)
        gaps = random.uniform(0.2, 1.8, random.integers(1, 200)) if seed % 2 else np.ones(90)
        times = (np.cumsum(gaps) - gaps[0]) / float(rate)
        views.append(View(Path("view"), 64, 48, rate, times, offset=random.uniform(0, seed % 3)))
    return Scene(tuple(views))


def frames_looked_at(scheduler, scene):
    looked, latest = [[] for _ in scene.views], []
    while steps := scheduler.next_steps(scene, latest):
        latest = [Observation(step, Detections.concat([])) for step in steps]
        for step in steps:
            for view, frame in step.frames.items():
                looked[view].append(frame)
    return looked


@pytest.mark.parametrize("seed", range(12))
def test_every_frame_is_seen_once(seed):
    scene = random_scene(seed)
    expected = [list(range(1, len(view) + 1)) for view in scene.views]
    assert frames_looked_at(EveryFrame(), scene) == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_fixed_rate_spans_each_view_evenly(seed):
    scene = random_scene(seed)
    for view, frames in zip(scene.views, frames_looked_at(FixedRate(5), scene), strict=True):
        assert frames == sorted(set(frames)) and (frames[0], frames[-1]) == (1, len(view))
        assert len(frames) <= 5.1 * (view.times[-1] - view.times[0]) + 4
        assert np.diff(view.times_of(np.array(frames))).max(initial=0) < 0.6 + 2 / view.frame_rate
