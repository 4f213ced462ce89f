"""What the training and testing scripts share, and the test run itself."""

import argparse
import itertools
import os
from pathlib import Path
from typing import Any

from mmengine import Config, DictAction
from mmengine.device import get_device
from mmengine.runner import Runner

from mmcrmot.config import load_config
from mmcrmot.engine.building import build_any_model, recipe_of
from mmcrmot.engine.devices import choose_device
from mmcrmot.engine.results_hook import ResultsHook
from mmcrmot.errors import InputError
from mmcrmot.models.reid.model import ReIDModel
from mmcrmot.models.runtime.memory import reporting_full_memory

_RUN_NUMBERS = itertools.count(1)


def add_runner_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--work-dir", help="for logs and results (default: work_dirs/<config>)")
    parser.add_argument(
        "--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="config overrides"
    )
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")
    parser.add_argument("--local-rank", "--local_rank", type=int, default=0)


def runner_config(args: argparse.Namespace) -> Config:
    """The config that `args.config` and the arguments above describe."""
    os.environ.setdefault("LOCAL_RANK", str(args.local_rank))
    config = load_config(args.config, args.cfg_options)
    config.launcher = args.launcher
    config.work_dir = (
        args.work_dir or config.get("work_dir") or f"work_dirs/{Path(config.filename).stem}"
    )
    if get_device() == "cpu":
        config.merge_from_dict({"env_cfg.dist_cfg.backend": "gloo"})
    return config


class IsolatedRunner(Runner):
    """Leaves alone the user's config file and the other runs of its process."""

    def __init__(self, *args: Any, experiment_name: str | None = None, **options: Any) -> None:
        # Runs of one name and second would share MMEngine's logs and best score.
        source = Path(options["cfg"].filename or "run")
        name = f"{experiment_name or source.stem}_{next(_RUN_NUMBERS)}"
        if get_device() == "cpu":
            choose_device(None)  # says why, if there is a GPU
        super().__init__(*args, **options | {"experiment_name": name})

    def dump_config(self) -> None:
        # MMEngine saves the full config in the work folder under its own name, even over the file.
        source = self.cfg.filename
        if source is None or Path(source).resolve().parent != Path(self.work_dir).resolve():
            super().dump_config()


class _TestRunner(IsolatedRunner):
    def wrap_model(self, model_wrapper_cfg: Any, model: Any) -> Any:
        # Testing shares no gradients, and a zero-shot model has no parameter to wrap.
        return model.to(get_device())

    @staticmethod
    def build_dataloader(dataloader: Any, *args: Any, **options: Any) -> Any:
        if isinstance(dataloader, dict) and dataloader["sampler"]["type"] == "DefaultSampler":
            # Padding would give one scene, and so one results folder, to two processes.
            dataloader = {**dataloader, "sampler": {**dataloader["sampler"], "round_up": False}}
        return Runner.build_dataloader(dataloader, *args, **options)


@reporting_full_memory("hide it with CUDA_VISIBLE_DEVICES=''")
def run_test(
    config: Config, checkpoint: Path | None = None, out_dir: Path | None = None, video: bool = False
) -> dict[str, float]:
    """Score a config on its test data. Tracks go to `out_dir`, by default `<work_dir>/results`."""
    if missing := [key for key in ("model", "test_dataloader") if not config.get(key)]:
        raise InputError(f"the config has no {missing[0]}")
    model = build_any_model(config.model, checkpoint)
    parts = ("test_dataloader", "test_evaluator", "test_cfg", "default_hooks", "custom_hooks")
    settings = ("work_dir", "launcher", "env_cfg", "log_level", "randomness")
    runner = _TestRunner(
        model,
        default_scope="mmcrmot",
        cfg=config,
        **{key: config[key] for key in (*parts, *settings) if key in config},
    )
    if isinstance(model, ReIDModel):
        return runner.test()
    out_dir = out_dir or Path(config.work_dir, "results")
    hook = ResultsHook(out_dir, recipe_of(config, checkpoint), video)
    runner.register_hook(hook)
    with hook.claims:
        return runner.test()
