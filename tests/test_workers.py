import signal
import threading
import time
from copy import deepcopy
from functools import partial

import blobs  # noqa: F401
import numpy as np
import pytest
import toy
from tiny_hub import write_detr

from mmcrmot.config import load_config
from mmcrmot.engine.building import build_model
from mmcrmot.errors import InputError
from mmcrmot.index.store import Index
from mmcrmot.io.views import open_scene
from mmcrmot.models.embedders.colour import ColourEmbedder
from mmcrmot.registry import MODELS, TASK_UTILS
from mmcrmot.structures import Detections
from mmcrmot.tracking.sampling.schedulers import EveryFrame
from mmcrmot.workers import check_stopped, on_device_thread, run_in_workers

CALLS = []


def endless():
    while True:
        check_stopped()
        time.sleep(0.001)


def test_jobs_overlap_and_their_calls_run_on_the_calling_thread():
    together = threading.Barrier(3, timeout=60)

    def job(number):
        together.wait()
        return number, on_device_thread(threading.get_ident)

    results = run_in_workers([partial(job, number) for number in range(3)], 3)
    assert results == [(number, threading.get_ident()) for number in range(3)]


def test_the_first_jobs_error_is_raised_even_if_a_later_one_fails_sooner():
    failed, before = threading.Event(), threading.active_count()

    def slow():
        failed.wait(60)
        time.sleep(0.05)
        on_device_thread(int, "first")

    def quick():
        failed.set()
        raise InputError("second")

    with pytest.raises(ValueError, match="first"):
        run_in_workers([slow, quick, endless, endless], 3)
    assert threading.active_count() == before


def test_ctrl_c_in_a_network_stops_every_worker():
    before = threading.active_count()
    # The handler is called directly, since a background job ignores the signal.
    interrupted = partial(on_device_thread, signal.default_int_handler, signal.SIGINT, None)
    with pytest.raises(KeyboardInterrupt):
        run_in_workers([endless, interrupted, endless], 2)
    assert threading.active_count() == before


def watched(kind, method, registry):
    """A user's class that notes the thread of each call."""

    def call(self, *arguments):
        CALLS.append((method, threading.get_ident(), arguments))
        return getattr(kind, method)(self, *arguments)

    registry.register_module(module=type(f"Watched{kind.__name__}", (kind,), {method: call}))
    return dict(_delete_=True, type=f"Watched{kind.__name__}")


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return open_scene(toy.write_scene(tmp_path_factory.mktemp("scene"), frames=36, views=3))


def detections(scene, folder, **settings):
    options = {f"model.{name}": value for name, value in deepcopy(settings).items()}
    model = build_model(load_config("zero_shot", options).model, None)
    index = model.build_index(Index(folder), scene, {})
    seen = list(index.observations())
    return Detections.concat(each.detections for each in seen).columns(), index.evidence()


def test_users_stages_stay_on_one_thread_and_see_one_view_at_a_time(scene, tmp_path):
    stages = dict(
        scheduler=watched(EveryFrame, "next_steps", TASK_UTILS),
        detector=watched(toy.ToyDetector, "detect", MODELS),
        embedder=watched(ColourEmbedder, "embed", MODELS),
        scorer=watched(toy.ToyScorer, "crop", MODELS),
    )
    detections(scene.clip(1, 6), tmp_path, parallel_views=3, frames_per_batch=4, **stages)
    methods = "next_steps", "detect", "embed", "crop"
    assert {call[:2] for call in CALLS} == {(name, threading.get_ident()) for name in methods}
    batches = [arguments[0] for method, _, arguments in CALLS if method == "detect"]
    assert [(b[0].view, len(b)) for b in batches] == [(v, n) for v in range(3) for n in (4, 2)]


def test_views_at_once_give_what_they_give_in_turn(scene, tmp_path, monkeypatch):
    """The focus remembers each view's frames until its segment ends."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("mmcrmot.tracking.sampling.schedulers.SEGMENT_STEPS", 4)
    detector = dict(model=write_detr(tmp_path / "detr"), backend=dict(type="BlobBackend"))
    detector |= dict(input_pixels=320 * 240, canvas=None, finds_turns=False)
    stages = dict(detector=detector, scorer=dict(_delete_=True, type="ToyScorer"))
    in_turn = detections(scene, tmp_path / "1", parallel_views=1, **stages)
    at_once = detections(scene, tmp_path / "3", parallel_views=3, crops_per_batch=3, **stages)
    assert set(in_turn[0]["views"]) == {0, 1, 2} and in_turn[1]
    np.testing.assert_equal(at_once, in_turn)


@pytest.mark.parametrize("name", ["frames_per_batch", "crops_per_batch", "parallel_views"])
@pytest.mark.parametrize("value", [0, 1.5, "two"])
def test_a_bad_count_gets_one_line(name, value):
    config = load_config("zero_shot", {f"model.{name}": value})
    with pytest.raises(InputError, match=f"model.{name} is a whole number"):
        build_model(config.model, None)
