"""From a config and a checkpoint to a model that is ready to predict."""

import json
import os
from pathlib import Path
from typing import Any

from mmengine import Config, DefaultScope

from mmcrmot.errors import InputError
from mmcrmot.io.digests import files_digest
from mmcrmot.models.trackers.base import ReferringTracker
from mmcrmot.models.weights import load_weights
from mmcrmot.registry import MODELS

# The arguments that take a hub model's name or its folder.
_HUB_NAME_KEYS = ("model", "tokenizer")


def build_model(settings: dict, checkpoint: Path | None) -> ReferringTracker:
    """The model of a config's `model` dict, on the CPU, never on random weights by accident."""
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
    for key in _HUB_NAME_KEYS:
        if isinstance(name := settings.get(key), str) and os.path.isdir(name):
            settings[key] = str(Path(name).absolute())
    return settings


def model_of_recipe(recipe: dict[str, Any]) -> ReferringTracker:
    from mmengine.utils import import_modules_from_strings

    _check_types(recipe["model"])
    try:
        import_modules_from_strings(recipe["imports"])
    except ImportError as error:
        raise InputError(f"the index's config needs {recipe['imports']}: {error}") from error
    checkpoint = recipe["checkpoint"] and Path(recipe["checkpoint"])
    if (
        checkpoint
        and checkpoint.is_file()
        and files_digest([checkpoint]) != recipe["checkpoint_digest"]
    ):
        raise InputError(f"{checkpoint} has changed since the index was made; run track again")
    return build_model(recipe["model"], checkpoint)


def _check_types(node: Any) -> None:
    """An index is data, but MMEngine would call any dotted name, such as "os.system"."""
    if isinstance(node, dict):
        name = str(node.get("type", "Absent"))
        scope, _, registered = name.rpartition(".")
        if scope not in ("", "mmcrmot", "mmdet") or not registered.isidentifier():
            raise InputError(
                f"the index's config names {name}, which is not a registered component"
            )
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            _check_types(child)
