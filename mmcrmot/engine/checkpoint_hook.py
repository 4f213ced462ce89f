"""Keeping checkpoints so that a run can be killed at any moment."""

from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process
from mmengine.runner import IterBasedTrainLoop

from mmcrmot.compat.mmengine_private import POINTER, KillSafeCheckpointHook
from mmcrmot.io.text import read_text
from mmcrmot.registry import HOOKS


@HOOKS.register_module()
class CheckpointHook(KillSafeCheckpointHook):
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


def _validation_is_due(runner: Any) -> bool:
    loop = runner.train_loop
    by_step = isinstance(loop, IterBasedTrainLoop)
    done, last = (loop.iter, loop.max_iters) if by_step else (loop.epoch, loop.max_epochs)
    if runner.val_loop is None or done < max(loop.val_begin, 1):
        return False
    return done % loop.val_interval == 0 or done == last


def latest_checkpoint(work_dir: Path) -> Path | None:
    """The checkpoint that a run in this folder wrote last, even if the folder has moved."""
    pointer = work_dir / POINTER
    if not pointer.exists():
        return None
    recorded = Path(read_text(pointer).strip())
    return work_dir / recorded.name if (work_dir / recorded.name).is_file() else recorded
