"""Time the whole of `mmcrmot track --no-video` against stock detectors alone on every frame.

Each measurement has a fresh process. Ours counts everything from start-up to exit. The baselines
count neither loading nor decoding, and are timed on a sample of frames. RTMDet has random weights.
"""

import argparse
import contextlib
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from mmcrmot.io.views import FrameReader, open_scene, read_frames
from mmcrmot.terminal import short_errors

RTMDET = "mmdet::rtmdet/rtmdet_tiny_8xb32-300e_coco.py"
STAGES = {
    "detecting": ("detector", "detect"),
    "embedding": ("embedder", "embed"),
    "associating": ("associator", "associate"),
    "describing": ("scorer", "encode"),
    "reading sentences": ("scorer", "encode_texts"),
}


def in_fresh_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def track(arguments: list[str]) -> tuple[dict[str, float], float]:
    """Run the command. Returns the seconds in each stage, and the peak memory in MB."""
    from mmcrmot.cli.main import main as command
    from mmcrmot.models.trackers.two_stage import TwoStageTracker

    seconds: dict[str, float] = defaultdict(float)

    def clock(stage: str, owner: Any, method: str) -> None:
        work = getattr(owner, method)

        def timed(*given: Any) -> Any:
            start = time.perf_counter()
            result = work(*given)
            seconds[stage] += time.perf_counter() - start
            return result

        setattr(owner, method, timed)

    def track_with_clocks(model: Any, sample: Any, plain: Any = TwoStageTracker.track) -> Any:
        for stage, (part, method) in STAGES.items():
            if getattr(model, part) is not None:
                clock(stage, getattr(model, part), method)
        return plain(model, sample)

    clock("decoding (beside detecting)", FrameReader, "read")
    TwoStageTracker.track = track_with_clocks  # type: ignore[method-assign, assignment]
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        command(["track", *arguments, "--no-video", "--out", str(Path(folder, "out"))])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return dict(seconds), peak / (2**20 if sys.platform == "darwin" else 2**10)


def stock_detr(model: str, device: str) -> Callable[[np.ndarray], Any]:
    import torch
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    from mmcrmot.models import hub

    processor = hub.load_pretrained(AutoImageProcessor, model)
    network = hub.load_network(AutoModelForObjectDetection, model).to(device)

    @torch.no_grad()
    def detect(image: np.ndarray) -> Any:
        outputs = network(**processor(images=image, return_tensors="pt").to(device))
        return processor.post_process_object_detection(outputs, 0.5, [image.shape[:2]])

    return detect


def stock_rtmdet(config: str, device: str) -> Callable[[np.ndarray], Any]:
    import torch

    from mmcrmot.models.detectors.mmdet_detector import MMDetDetector
    from mmcrmot.structures import Frame

    warnings.filterwarnings("ignore", ".*random weights")
    detector = MMDetDetector(config, None).to(device)
    return torch.no_grad()(lambda image: detector.detect([Frame(0, 1, image)]))


def time_baseline(
    build: Callable[..., Any], name: str, device: str, scenes: list[list[str]], frames: int
) -> list[float]:
    """The seconds that each scene would take, from `frames` frames of each view."""
    detect = build(name, device)
    totals = []
    for views in scenes:
        total = 0.0
        for view in open_scene(views).views:
            numbers = np.linspace(view.first_frame, view.last_frame, frames).astype(int)
            images = list(read_frames(view, np.unique(numbers).tolist()))
            detect(images[0])  # the first call at a size is slower
            start = time.perf_counter()
            for image in images:
                detect(image)
            total += (time.perf_counter() - start) / len(images) * len(view)
        totals.append(total)
    return totals


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options, such as --config and --text, go to track."
    )
    parser.add_argument(
        "--views", nargs="+", action="append", required=True, help="one scene; repeat for more"
    )
    parser.add_argument("--frames", type=int, default=4, help="sampled from each view")
    parser.add_argument("--detr", default="facebook/detr-resnet-50", help="the stock detector")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--warm-up", action="store_true", help="fill the caches by an untimed run")
    args, rest = parser.parse_known_args()
    args.track_options = rest
    if args.frames < 1:
        parser.error("--frames must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    scenes = [open_scene(views) for views in args.views]
    options = [*args.track_options, "--device", args.device]
    if args.warm_up:
        in_fresh_process(track, [*args.views[0], *options])
    ours = []
    for views, scene in zip(args.views, scenes, strict=True):
        start = time.perf_counter()
        stages, peak = in_fresh_process(track, [*views, *options])
        ours.append(time.perf_counter() - start)
        lasts = scene.num_ticks / float(scene.tick_rate)
        print(f"{views[0]}: {ours[-1]:.1f} s for {lasts:.1f} s of footage, peak {peak:.0f} MB")
        for stage, seconds in stages.items():
            print(f"  {stage:28} {seconds:7.1f} s")
        rest = ours[-1] - sum(stages.get(stage, 0) for stage in STAGES)
        print(f"  {'start-up and the rest':28} {rest:7.1f} s", flush=True)
    baselines = ("stock DETR", stock_detr, args.detr), ("RTMDet-tiny", stock_rtmdet, RTMDET)
    for title, build, name in baselines:
        theirs = in_fresh_process(time_baseline, build, name, args.device, args.views, args.frames)
        ratios = np.divide(theirs, ours).tolist()
        each = ", ".join(f"{s:.0f} s ({r:.2f}x)" for s, r in zip(theirs, ratios, strict=True))
        print(f"{title}: {each}; geometric mean {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    with short_errors():
        main()
