"""Keeping checkpoints so that a run can be killed at any moment."""

from pathlib import Path
from typing import Any

from mmengine import hooks
from mmengine.dist import is_main_process
from mmengine.runner import IterBasedTrainLoop

from mmcrmot.io.atomic import write_text
from mmcrmot.io.text import read_text
from mmcrmot.registry import HOOKS

_POINTER = "last_checkpoint"


@HOOKS.register_module()
class CheckpointHook(hooks.CheckpointHook):
    """Takes the place of MMEngine's hook in this scope. It writes to local folders only."""

    def before_train(self, runner: Any) -> None:
        super().before_train(runner)
        if is_main_process():
            for left_by_a_kill in Path(self.out_dir).glob(".*.partial"):
                left_by_a_kill.unlink()
        self._move_best_paths()
        # A checkpoint is written before its step's validation, which a kill may have cut short.
        if _validation_is_due(runner):
            runner.val_loop.run()

    def _move_best_paths(self) -> None:
        """They come from the resumed checkpoint, and will be deleted: never in another folder."""

        def moved(path: str | None) -> str | None:
            return path and str(Path(self.out_dir, Path(path).name))

        if hasattr(self, "best_ckpt_path"):
            self.best_ckpt_path: str | None = moved(self.best_ckpt_path)
        paths = getattr(self, "best_ckpt_path_dict", {})
        paths.update({figure: moved(path) for figure, path in paths.items()})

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
            write_text(Path(runner.work_dir, _POINTER), self.last_ckpt)
            for old in expired:
                Path(self.out_dir, self.filename_tmpl.format(old)).unlink(missing_ok=True)


def _validation_is_due(runner: Any) -> bool:
    loop = runner.train_loop
    by_step = isinstance(loop, IterBasedTrainLoop)
    done, last = (loop.iter, loop.max_iters) if by_step else (loop.epoch, loop.max_epochs)
    if runner.val_loop is None or done < max(loop.val_begin, 1):
        return False
    return done % loop.val_interval == 0 or done == last


def latest_checkpoint(work_dir: Path) -> Path | None:
    """The checkpoint that a run in this folder wrote last, even if the folder has moved."""
    pointer = work_dir / _POINTER
    if not pointer.exists():
        return None
    recorded = Path(read_text(pointer).strip())
    return work_dir / recorded.name if (work_dir / recorded.name).is_file() else recorded
