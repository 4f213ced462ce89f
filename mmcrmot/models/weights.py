"""Reading checkpoints safely, and loading them strictly."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mmengine.runner.checkpoint  # noqa: F401  (importing it allow-lists what MMEngine stores)
import torch

from mmcrmot.errors import InputError
from mmcrmot.models.legacy_checkpoint import is_legacy, read_legacy

#: Stored in a checkpoint's `meta` under `FORMAT_KEY`.
FORMAT_VERSION = 1
FORMAT_KEY = "mmcrmot_format_version"


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A file written by `torch.save`, on the CPU. It may hold tensors and plain data only."""
    if not path.is_file():
        raise InputError(f"the checkpoint {path} does not exist")
    try:
        if is_legacy(path):
            checkpoint = read_legacy(path)
        else:
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path} is refused: it is not a checkpoint, or holds pickled objects that could run "
            "code"
        ) from error
    except Exception as error:  # torch raises many kinds for a cut or foreign file
        raise InputError(f"{path} is damaged or is not a checkpoint") from error
    if not isinstance(checkpoint, Mapping):
        raise InputError(f"{path} holds no named weights")
    version = (checkpoint.get("meta") or {}).get(FORMAT_KEY, FORMAT_VERSION)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, but this mmcrmot reads up to {FORMAT_VERSION}; "
            "upgrade mmcrmot"
        )
    return dict(checkpoint)


def load_weights(model: torch.nn.Module, path: Path) -> None:
    """Load a checkpoint that has every weight of the model, and no other."""
    set_weights(model, read_checkpoint(path), path)


def set_weights(model: torch.nn.Module, checkpoint: dict[str, Any], path: Path) -> None:
    """As `load_weights`, for a checkpoint that has been read from `path` already."""
    weights = checkpoint.get("state_dict", checkpoint)
    try:
        missing, unexpected = model.load_state_dict(weights, strict=False)
    except RuntimeError as error:
        cause = str(error).splitlines()[-1].strip()
        raise InputError(f"{path} does not fit this config: {cause}") from error
    for keys, problem in ((missing, "also needs"), (unexpected, "has no place for")):
        if keys:
            raise InputError(
                f"{path} does not fit this config, which {problem} {len(keys)} weights, "
                f"such as {keys[0]}"
            )
