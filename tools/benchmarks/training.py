"""Training steps a second of CRTracker, TransRMOT and TempRMOT, against plain float32 steps.

Weights are random. A batch is loaded once, and the step is `train_step`: transfer,
forward, backward and update. CRTracker's plain step evaluates every head at every cell, as the
release does. In all its variants the frozen features are cached, as from the second epoch on.
"""

import time
from typing import Any

import torch
from _offline import Bench, compare, open_bench
from crtracker import use_dense_heads
from mmengine import Config, DefaultScope
from mmengine.dataset import pseudo_collate
from mmengine.logging import MMLogger
from mmengine.optim import build_optim_wrapper

from mmcrmot.config import load_config
from mmcrmot.registry import DATASETS, MODELS

AMP = "mixed precision (--amp)"
_WARM_UP = 2


def prepare(bench: Bench, config: Config) -> tuple[Any, dict]:
    """The model on the device, and a batch."""
    loader = config.train_dataloader
    loader.dataset.dataset = {"type": "OwnScenes", "data_root": str(bench.folder / "scene")}
    dataset, model = DATASETS.build(loader.dataset), MODELS.build(config.model)
    model.load_state_dict(model.state_dict())  # random weights stand for a checkpoint's
    model.to(bench.device).train()
    if hasattr(model, "prepare_training"):
        model.prepare_training(dataset)
    return model, pseudo_collate([dataset[item] for item in range(loader.batch_size)])


def step_rate(bench: Bench, config: Config, model: Any, batch: dict, amp: bool) -> float:
    settings = dict(config.optim_wrapper)
    if amp and not bench.small:  # MMEngine refuses it on a CPU
        # From the usual scale of 65536, the first steps would overflow and skip their updates.
        settings |= {"type": "AmpOptimWrapper", "loss_scale": {"init_scale": 1.0}}
    optimiser = build_optim_wrapper(model, settings)

    def seconds(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            # Reading the loss waits for the device, as the runner's log does at every step.
            if not model.train_step(batch, optimiser)["loss"].isfinite():
                raise RuntimeError("the loss is not finite")
        return time.perf_counter() - start

    steps = 1 if bench.small else 8
    seconds(_WARM_UP)
    return steps / seconds(steps)


def crtracker(bench: Bench) -> None:
    config = load_config("crtracker", bench.crtracker_options())
    config.train_dataloader.batch_size = 4  # its own 12 would not fit a small GPU
    config.train_dataloader.dataset.pipeline[0].input_size = config.model.detector.input_size
    model, batch = prepare(bench, config)
    detector, rates = model.detector, {}
    if not bench.compiling:
        use_dense_heads(detector)
        rates["plain float32"] = step_rate(bench, config, model, batch, amp=False)
        del detector.read_heads
        rates["float32"] = step_rate(bench, config, model, batch, amp=False)
    rates[AMP] = step_rate(bench, config, model, batch, amp=True)
    if bench.compiling:
        bench.compile(detector.backbone)
        bench.compile(detector.neck)
        rates["and compiled"] = step_rate(bench, config, model, batch, amp=True)
    compare(f"crtracker, {len(batch['inputs'])} frames a step", "steps", rates)


def end_to_end(bench: Bench, method: str) -> None:
    name = f"{method}_small_mvmhat" if bench.small else f"{method}_mvmhat_crtrack"
    options = {"embedder": None, "associator": None, "network.text_encoder.name": bench.roberta()}
    config = load_config(name, {f"model.{key}": value for key, value in options.items()})
    config.train_dataloader.dataset.pipeline = [
        {"type": "ResizeClip", "short_sides": (config.model.data_preprocessor.short_side,)},
        {"type": "PackClip"},
    ]
    model, batch = prepare(bench, config)
    variants = {"float32": False, AMP: True}
    rates = {key: step_rate(bench, config, model, batch, amp) for key, amp in variants.items()}
    compare(f"{name}, {len(batch['inputs'][0])} frames a step", "steps", rates)


def measure(bench: Bench) -> None:
    bench.scene(views=1, frames=4)
    with DefaultScope.overwrite_default_scope("mmcrmot"):
        crtracker(bench)
        # Their number of queries changes with every frame, so they are not compiled.
        for method in () if bench.compiling else ("transrmot", "temprmot"):
            torch.cuda.empty_cache()
            end_to_end(bench, method)


if __name__ == "__main__":
    MMLogger.get_current_instance().setLevel("WARNING")  # it would list every weight's rate
    with open_bench(__doc__) as opened:
        measure(opened)
