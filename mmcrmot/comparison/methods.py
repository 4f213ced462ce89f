"""What is compared, and on which scenes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmengine import Config, DefaultScope

from mmcrmot.config import load_config
from mmcrmot.errors import InputError
from mmcrmot.models.scorers.base import Scorer
from mmcrmot.registry import DATASETS
from mmcrmot.tracking.base import Associator, CropPicker, Scheduler, Selector

if TYPE_CHECKING:
    from mmcrmot.datasets.base import LabelledScene
    from mmcrmot.models.trackers.base import ReferringTracker


@dataclass(frozen=True)
class Method:
    """A config to run. `options` are overrides of its `model`, as for `--cfg-options`."""

    label: str
    config: str
    checkpoint: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def load(self) -> Config:
        for key in self.options:
            if key.partition(".")[0] not in ("model", "custom_imports"):
                raise InputError(
                    f"cannot set {key}: a method may change only model and custom_imports, "
                    "because all methods share one test set and one protocol"
                )
        config = load_config(self.config, self.options)
        if not config.get("model"):
            raise InputError(f"{self.config} has no model")
        return config


@dataclass(frozen=True)
class SavedResults:
    """A `track` output, or a folder with one for each scene, such as `tools/test.py` writes."""

    label: str
    folder: Path


def load_test_set(config: str, options: Mapping[str, Any]) -> list[LabelledScene]:
    """The scenes of a config's `test_dataloader`."""
    settings = (load_config(config, options).get("test_dataloader") or {}).get("dataset")
    if not settings:
        raise InputError(f"{config} has no test_dataloader to take the test set from")
    try:
        with DefaultScope.overwrite_default_scope("mmcrmot"):
            return DATASETS.build(settings).labelled_scenes()
    except (KeyError, TypeError) as error:
        raise InputError(f"cannot build the test set: {error}") from error


def is_online(model: ReferringTracker) -> bool:
    """Whether the model and all its stages read no future frame."""
    kinds = (Scheduler, Associator, CropPicker, Scorer, Selector)
    parts = *vars(model).values(), *model.children()
    stages = [part for part in parts if isinstance(part, kinds)]
    return model.online and all(stage.online for stage in stages)
