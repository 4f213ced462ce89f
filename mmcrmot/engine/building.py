"""From a config and a checkpoint to a model that is ready to predict."""

import json
import os
from pathlib import Path
from typing import Any

from mmengine import Config, DefaultScope

from mmcrmot.errors import InputError
from mmcrmot.io.digests import files_digest
from mmcrmot.models.reid.model import ReIDModel
from mmcrmot.models.trackers.base import ReferringTracker
from mmcrmot.models.weights import load_weights
from mmcrmot.registry import MODELS

# The arguments that take a hub model's name or its folder.
HUB_NAME_KEYS = ("model", "tokenizer")


def build_model(settings: dict, checkpoint: Path | None) -> ReferringTracker:
    """The tracker of a config's `model` dict, on the CPU, never on random weights by accident."""
    if isinstance(model := build_any_model(settings, checkpoint), ReIDModel):
        raise InputError(
            "a Re-ID model does not track; name its config and checkpoint in a tracker's "
            "model.embedder, of type ReIDEmbedder"
        )
    return model


def build_any_model(settings: dict, checkpoint: Path | None) -> ReferringTracker | ReIDModel:
    """As `build_model`, for a Re-ID config too."""
    try:
        with DefaultScope.overwrite_default_scope("mmcrmot"):
            model = MODELS.build(settings)
    except InputError:
        raise
    except (AssertionError, KeyError, TypeError, ValueError) as error:
        cause = str(error.args[0] if error.args else repr(error)).split(". Please check")[0]
        raise InputError(f"cannot build the config's model: {cause}") from error
    if checkpoint is not None:
        load_weights(model, checkpoint)
    elif model.needs_checkpoint:
        raise InputError(
            "this config needs a checkpoint: train one with tools/train.py, or convert the "
            "authors' with tools/convert.py"
        )
    return model.eval()


def recipe_of(config: Config, checkpoint: Path | None) -> dict[str, Any]:
    """What an index records, so that `query` can build the same model."""
    model = json.dumps(config.model.to_dict(), default=str)
    return {
        # As it will be read back, so that `track` and `query` digest the same thing.
        "model": json.loads(model, object_hook=_with_absolute_folders),
        "imports": config.get("custom_imports", {}).get("imports", []),
        "checkpoint": checkpoint and str(checkpoint.absolute()),
        "checkpoint_digest": checkpoint and files_digest([checkpoint]),
    }


def _with_absolute_folders(settings: dict[str, Any]) -> dict[str, Any]:
    """`query` may run in another working directory."""
    for key in HUB_NAME_KEYS:
        if isinstance(name := settings.get(key), str) and os.path.isdir(name):
            settings[key] = str(Path(name).absolute())
    return settings
