"""Saving what a test run tracks."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook

from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.pipeline.publishing import prepare_sample, publish_tracked
from mmcrmot.registry import HOOKS
from mmcrmot.structures.data_sample import SceneSample


@HOOKS.register_module()
class ResultsHook(Hook):
    """Writes `<out_dir>/<scene>/` as `mmcrmot track` would. A second run reuses its index.

    A folder that holds the results of other videos is refused.

    Args:
        out_dir: where the scenes' folders go.
        recipe: how to build the model again; stored in each index.
        video: whether to write the mosaics too.
    """

    def __init__(self, out_dir: str | Path, recipe: dict, video: bool = False) -> None:
        self.out_dir = Path(out_dir)
        self.recipe = recipe
        self.video = video
        #: Held while a scene is tracked. Close it if the run fails.
        self.claims = ExitStack()

    def before_test_iter(self, runner: Any, batch_idx: int, data_batch: Any = None) -> None:
        for sample in data_batch["data_samples"]:
            folder = ResultsFolder(self.out_dir / sample.name)
            self.claims.enter_context(folder.claim())
            prepare_sample(folder, sample)
            sample.recipe = self.recipe

    def after_test_iter(
        self,
        runner: Any,
        batch_idx: int,
        data_batch: Any = None,
        outputs: Sequence[SceneSample] = (),
    ) -> None:
        with self.claims:
            for sample in outputs:
                folder = ResultsFolder(self.out_dir / sample.name)
                publish_tracked(folder, runner.model, sample, self.video)
