from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from mmcrmot.structures import Detections, Observation, Scene, View
from mmcrmot.tracking.sampling.schedulers import EveryFrame, FixedRate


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


@pytest.mark.parametrize("seed", range(12))
def test_each_event_is_sampled_as_a_video_of_its_own(seed):
    random = np.random.default_rng(seed)
    rate = int(random.choice([7, 12, 25, 30]))
    counts = random.integers(1, 120, random.integers(2, 6))
    starts = np.cumsum(20 + 10 ** random.uniform(0, 8, len(counts)))
    events = [start + np.arange(count) / rate for start, count in zip(starts, counts, strict=True)]
    view = View(Path("events"), 64, 48, Fraction(rate), np.concatenate(events) - starts[0])
    continuous = View(Path("continuous"), 64, 48, Fraction(25), np.arange(5000) / 25)
    scene = Scene((view, continuous)[: 1 + seed % 2])
    frames = np.array(frames_looked_at(FixedRate(5), scene)[0])
    for last, count in zip(np.cumsum(counts), counts, strict=True):
        own = frames[(frames > last - count) & (frames <= last)]
        assert (own[0], own[-1]) == (last - count + 1, last)
        assert len(own) <= 5.1 * count / rate + 3
        assert np.diff(view.times_of(own)).max(initial=0) < 0.25 + 1 / rate


def test_a_camera_that_speeds_up_on_motion_is_sampled_fully_then():
    times = np.cumsum([0] + [1] * 200 + [0.04] * 100 + [1] * 200)
    view = View(Path("view"), 64, 48, Fraction(500, 404), times)
    frames = np.array(frames_looked_at(FixedRate(5), Scene((view,)))[0])
    assert ((frames > 201) & (frames <= 301)).sum() == 20
