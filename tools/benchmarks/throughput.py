"""Frames a second of the zero-shot and CRTracker models, against float32 one frame at a time.

Weights are random. Every frame of four 1920x1080 views is detected, and ten people are followed.
"Whole model" is `test_step`, with decoding, association and scoring. Each is timed on its second
run.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch
from _offline import SENTENCE, Bench, compare, open_bench
from _waiting import detr_outputs
from crtracker import PEOPLE, random_models, track
from feeding import write_footage

from mmcrmot.config import load_config
from mmcrmot.engine.building import build_model
from mmcrmot.io.video import hardware
from mmcrmot.io.video.frame_table import index_video
from mmcrmot.io.views import FrameReader, open_view, read_frames
from mmcrmot.models.runtime.base import Forward, Network
from mmcrmot.structures import Frame, Scene

PLAIN, OURS, COMPILED = "float32, one frame at a time", "as shipped", "detector compiled"


def zero_shot(bench: Bench, options: dict[str, Any], variant: str) -> Any:
    """Random DETR queries all give one box. So DETR runs, and ten fixed boxes take their place."""
    config = load_config("zero_shot", options)
    for stage in (config.model.detector, config.model.scorer.encoder):
        stage.backend = {"type": "TorchBackend", "half_precision": variant != PLAIN}
    model = build_model(config.model, None)
    load = model.detector.backend.load

    def load_finding_people(network: Network, device: torch.device) -> Forward:
        compiled = replace(network, load=lambda: bench.compile(network.load()))
        forward = load(compiled if variant == COMPILED else network, device)
        return lambda batch: detr_outputs(bench.shares, np.ones(len(forward(batch)[0]), bool))

    model.detector.backend.load = load_finding_people
    return model


def crtracker(bench: Bench, model: Any, variant: str) -> Any:
    model.detector.half_precision = model.scorer.half_precision = variant != PLAIN
    if variant == COMPILED:
        bench.compile(model.detector.backbone)
        bench.compile(model.detector.neck)
    return model


def second_run(work: Callable[[], Any]) -> tuple[Any, float]:
    work()
    start = time.perf_counter()
    result = work()  # arrays on the host, so a GPU has finished too
    return result, time.perf_counter() - start


@torch.no_grad()
def frame_rates(model: Any, scene: Scene, frames: list[Frame]) -> tuple[float, float]:
    """Of the whole model, and of its detector."""
    result, whole = second_run(partial(track, model, scene, [SENTENCE]))
    if (scored := len(result.answers[0].scores)) < PEOPLE / 2:
        raise RuntimeError(f"only {scored} people were scored, so the time would mean nothing")
    size = model.detector.batch_size
    batches = [frames[start : start + size] for start in range(0, len(frames), size)]
    _, detecting = second_run(lambda: [model.detector.detect(batch) for batch in batches])
    return len(frames) / whole, len(frames) / detecting


def compare_decoding(bench: Bench) -> None:
    """Every fifth frame of one 1080p video."""
    view = open_view(write_footage(bench.shares, 2 if bench.small else 20, bench.folder))
    numbers, rates = range(1, len(view) + 1, 5), {}

    def read(gpu: int | None) -> None:
        with FrameReader(view, gpu) as reader:
            reader.plan(numbers)
            for number in numbers:
                reader.read(number)

    rates["on the CPU"] = len(numbers) / second_run(partial(read, None))[1]
    if not bench.small and hardware.serves(0, view.source, index_video(view.source)):
        rates["on the GPU"] = len(numbers) / second_run(partial(read, 0))[1]
    compare("decoding, where the pictures are exact", "sampled frames", rates)


def measure(bench: Bench) -> None:
    views, length = (2, 4) if bench.small else (4, 48)
    scene = bench.scene(views, length)
    (image,) = read_frames(scene.views[0], [1])
    frames = [Frame(view, n + 1, image) for n, view in product(range(length), range(views))]
    options = {
        "model.scheduler": {"_delete_": True, "type": "EveryFrame"},
        "model.detector": {"model": bench.detr(), "focus": None, "finds_turns": False},
        "model.detector.input_pixels": 192 * 108 if bench.small else 768 * 576,
        "model.detector.canvas": None,
        "model.scorer.encoder.model": bench.siglip(),
    }
    _, recommended = random_models(bench.crtracker_options(), image)
    builders = {
        "zero_shot": partial(zero_shot, bench, options),
        "crtracker": partial(crtracker, bench, recommended),
    }
    for name, build in builders.items():
        whole, detector = {}, {}
        for variant in (OURS, COMPILED) if bench.compiling else (PLAIN, OURS):
            model = build(variant).to(bench.device)
            model.detector.batch_size = model.parallel_views = 1 if variant == PLAIN else None
            whole[variant], detector[variant] = frame_rates(model, scene, frames)
        compare(f"{name}, whole model", "frames", whole)
        compare(f"{name}, detector alone", "frames", detector)


if __name__ == "__main__":
    with open_bench(__doc__) as opened:
        measure(opened)
        if not opened.compiling:
            compare_decoding(opened)
