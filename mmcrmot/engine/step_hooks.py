"""Hooks that every training run has."""

import math
import random
from typing import Any

import numpy as np
import torch
from mmengine.hooks import Hook

from mmcrmot.errors import InputError


class StepSeedHook(Hook):
    """Seeds the global generators from the step, so that a resumed run draws the same numbers."""

    def before_train_epoch(self, runner: Any) -> None:
        self._seed(runner, 0)  # for what the data loader draws before the first step

    def before_train_iter(self, runner: Any, batch_idx: int, data_batch: Any = None) -> None:
        self._seed(runner, 1)

    @staticmethod
    def _seed(runner: Any, occasion: int) -> None:
        entropy = np.random.SeedSequence((runner.seed, runner.rank, runner.iter, occasion))
        seed = int(entropy.generate_state(1)[0])
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)


class FiniteLossHook(Hook):
    """Ends a run that has diverged, before its weights replace a good checkpoint."""

    def after_train_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        # Mixed precision skips a step that overflows, so one bad loss is no proof.
        recent = runner.message_hub.get_scalar("train/loss").data[0][-3:]
        if len(recent) == 3 and not any(map(math.isfinite, recent)):
            raise InputError(
                f"the loss is {recent[-1]} at step {runner.iter + 1}; lower the learning rate"
            )
