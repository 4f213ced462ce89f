"""Subclasses that use MMEngine 0.10.7's private names. Check each when its pin changes."""

from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from mmcrmot.io.atomic import write_text

#: The file in a work folder that names its latest checkpoint.
POINTER = "last_checkpoint"


class CheckpointLoadingRunner(Runner):
    """For a subclass that loads checkpoints itself."""

    @property
    def is_resuming(self) -> bool:
        return self._resume

    def mark_loaded(self) -> None:
        self._has_loaded = True

    def _init_model_weights(self) -> None:
        if self._load_from is None:  # a checkpoint has every weight, so nothing need be downloaded
            super()._init_model_weights()


class KillSafeCheckpointHook(CheckpointHook):
    """Saves the new checkpoint and points to it before it removes any."""

    def _save_checkpoint_with_step(self, runner: Any, step: int, meta: dict) -> None:
        # MMEngine removes old checkpoints first, and empties the pointer before it fills it.
        expired = set()
        if self.max_keep_ckpts > 0 and step not in self.keep_ckpt_ids:
            expired = set(self.keep_ckpt_ids)
            self.keep_ckpt_ids.append(step)  # a full deque drops its oldest
            expired -= set(self.keep_ckpt_ids)
            runner.message_hub.update_info("keep_ckpt_ids", list(self.keep_ckpt_ids))
        name = self.filename_tmpl.format(step)
        self.last_ckpt = str(Path(self.out_dir, name))
        runner.message_hub.update_info("last_ckpt", self.last_ckpt)
        runner.save_checkpoint(
            self.out_dir,
            name,
            save_optimizer=self.save_optimizer,
            save_param_scheduler=self.save_param_scheduler,
            meta=meta,
            by_epoch=self.by_epoch,
        )
        if is_main_process():
            write_text(Path(runner.work_dir, POINTER), self.last_ckpt)
            for old in expired:
                Path(self.out_dir, self.filename_tmpl.format(old)).unlink(missing_ok=True)
