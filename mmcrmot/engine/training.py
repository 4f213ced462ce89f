"""Training on MMEngine's runner, with checkpoints that are whole, versioned and safe to load."""

from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.device import get_device
from mmengine.dist import all_gather_object, master_only
from mmengine.hooks import SyncBuffersHook
from mmengine.model import MMDistributedDataParallel, is_model_wrapper

from mmcrmot.compat.mmengine_private import CheckpointLoadingRunner
from mmcrmot.engine.checkpoint_hook import latest_checkpoint
from mmcrmot.engine.devices import choose_device
from mmcrmot.engine.runner import IsolatedRunner
from mmcrmot.engine.step_hooks import FiniteLossHook, StepSeedHook
from mmcrmot.errors import InputError
from mmcrmot.io.atomic import atomic_path
from mmcrmot.models.runtime.memory import reporting_full_memory
from mmcrmot.models.weights import FORMAT_KEY, FORMAT_VERSION, read_checkpoint, set_weights
from mmcrmot.registry import DATASETS


class TrainingRunner(IsolatedRunner, CheckpointLoadingRunner):
    """A model that has `prepare_training(dataset)` is shown its training set before it trains."""

    def build_dataloader(self, dataloader: Any, *args: Any, **options: Any) -> Any:
        dataloader = _with_frame_cache(dataloader, Path(self.work_dir, "frames"))
        return super().build_dataloader(dataloader, *args, **options)

    def wrap_model(self, model_wrapper_cfg: Any, model: Any) -> Any:
        # Before wrapping, because distributed training must know every parameter.
        if hasattr(model, "prepare_training"):
            model.prepare_training(self.train_dataloader.dataset)
        if self.distributed and get_device() == "cpu":  # MMEngine would name a GPU
            unused = self.cfg.get("find_unused_parameters", False)
            return MMDistributedDataParallel(
                module=model, broadcast_buffers=False, find_unused_parameters=unused
            )
        return super().wrap_model(model_wrapper_cfg, model)

    def register_hooks(self, default_hooks: Any = None, custom_hooks: Any = None) -> None:
        super().register_hooks(default_hooks, custom_hooks)
        for hook in (StepSeedHook(), FiniteLossHook(), SyncBuffersHook()):
            self.register_hook(hook)

    def load_checkpoint(self, filename: str, **_: Any) -> dict[str, Any]:
        """Load every weight of the model, and return the whole checkpoint."""
        checkpoint = read_checkpoint(Path(filename))
        if self.is_resuming:
            self._check_resumable(filename, checkpoint)
            checkpoint["meta"].pop("config", None)  # MMEngine would run this text as a program
        model = self.model.module if is_model_wrapper(self.model) else self.model
        set_weights(model, checkpoint, Path(filename))
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        self.mark_loaded()
        self.logger.info(f"Loaded {filename}")
        return checkpoint

    def _check_resumable(self, filename: str, checkpoint: dict[str, Any]) -> None:
        cure = "to start a new run from its weights, use --cfg-options load_from=FILE"
        if not {"meta", "message_hub", "optimizer"} <= checkpoint.keys():
            raise InputError(f"{filename} holds no optimiser state, so it cannot resume; {cure}")
        trained_on = checkpoint["meta"].get("dataset_meta")
        if repr(trained_on) != repr(getattr(self.train_dataloader.dataset, "metainfo", None)):
            raise InputError(f"{filename} was trained on other data; {cure}")

    @master_only
    def save_checkpoint(
        self, out_dir: str, filename: str, *args: Any, meta: dict | None = None, **options: Any
    ) -> None:
        meta = (meta or {}) | {FORMAT_KEY: FORMAT_VERSION}
        with atomic_path(Path(out_dir, filename)) as partial:
            super().save_checkpoint(out_dir, partial.name, *args, meta=meta, **options)


def _with_frame_cache(node: Any, folder: Path) -> Any:
    """The config, with `folder` for each dataset in it that saves frames and names no folder."""
    if isinstance(node, list):
        return [_with_frame_cache(child, folder) for child in node]
    if not isinstance(node, dict):
        return node
    node = type(node)({key: _with_frame_cache(value, folder) for key, value in node.items()})
    kind = node.get("type")
    kind = DATASETS.get(kind) if isinstance(kind, str) else kind
    if isinstance(kind, type) and "frame_cache" in signature(kind).parameters:
        node["frame_cache"] = node.get("frame_cache") or str(folder)
    return node


def use_mixed_precision(config: Config) -> None:
    if get_device() == "cpu":
        choose_device(None)  # says why, if there is a GPU
        raise InputError("--amp needs a GPU, and this machine has none")
    config.merge_from_dict({"optim_wrapper.type": "AmpOptimWrapper"})


def log_to_tensorboard(config: Config) -> None:
    if find_spec("tensorboard") is None:
        raise InputError("--tensorboard needs an extra: pip install 'mmcrmot[tensorboard]'")
    default = {"type": "Visualizer", "vis_backends": [{"type": "LocalVisBackend"}]}
    config.visualizer = default | (config.get("visualizer") or {})
    config.visualizer.vis_backends.append({"type": "TensorboardVisBackend"})


@reporting_full_memory("lower train_dataloader.batch_size, or use --amp")
def run_training(config: Config) -> TrainingRunner:
    """Train a config in its `work_dir`, and return the finished runner.

    With `resume`, the run continues from the folder's latest checkpoint or, failing that, starts
    as it would have without. `resume` may also be the path of the checkpoint to continue from.
    """
    if missing := [key for key in ("model", "train_dataloader") if not config.get(key)]:
        raise InputError(f"the config has no {missing[0]}, so there is nothing to train")
    config, resume = config.copy(), config.get("resume", False)
    latest = latest_checkpoint(Path(config.work_dir))
    if latest and not resume:
        raise InputError(
            f"{config.work_dir} holds an earlier run; continue it with --resume, or name another "
            "--work-dir"
        )
    continued = resume if isinstance(resume, str) else latest
    config.resume = continued is not None
    if continued:
        config.load_from = str(continued)
    if config.get("load_from") and not Path(config.load_from).is_file():
        raise InputError(f"the checkpoint {config.load_from} does not exist")
    randomness = config.get("randomness", {})
    if continued and randomness.get("seed") is None:
        # MMEngine restores the seed only after the sampler has taken a new one.
        seed = read_checkpoint(Path(continued)).get("meta", {}).get("seed")
        config.randomness = {**randomness, "seed": seed}
    runner = TrainingRunner.from_cfg(config)
    if len(set(all_gather_object(continued and Path(continued).name))) > 1:
        raise InputError(
            "the processes would resume from different checkpoints; all machines must share the "
            "work folder"
        )
    runner.train()
    return runner
