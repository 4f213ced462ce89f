"""Renaming another project's weights, with every key accounted for."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from mmcrmot.errors import InputError
from mmcrmot.io.atomic import atomic_path
from mmcrmot.models.weights import FORMAT_KEY, FORMAT_VERSION, read_checkpoint

#: Our name for one of their keys, or None if that weight has no effect.
Rename = Callable[[str], str | None]


@dataclass(frozen=True)
class Account:
    """What became of one file's keys.

    Attributes:
        weights: the converted tensors, under our names.
        unused: their keys that have no effect, or that we compute ourselves.
    """

    source: Path
    weights: dict[str, Tensor]
    unused: list[str]

    def __str__(self) -> str:
        return f"{self.source}: {len(self.weights)} tensors converted, {len(self.unused)} unused"


def read_weights(path: Path) -> dict[str, Tensor]:
    """The state dict in a file, bare or under `state_dict` or `model`, without `module.`."""
    checkpoint = read_checkpoint(path)
    weights = checkpoint.get("state_dict", checkpoint.get("model", checkpoint))
    if not isinstance(weights, Mapping) or not all(map(torch.is_tensor, weights.values())):
        raise InputError(f"{path} holds no state dict, neither bare nor as 'state_dict' or 'model'")
    return {str(key).removeprefix("module."): tensor for key, tensor in weights.items()}


def convert_file(
    path: Path,
    rename: Rename,
    expected: Mapping[str, Tensor],
    optional: Collection[str] = (),
) -> Account:
    """Read a file that must fill `expected`, a state dict of ours, and hold nothing unknown.

    `optional` names the keys of `expected` that the file may lack.
    """
    weights: dict[str, Tensor] = {}
    unused = []
    for key, tensor in read_weights(path).items():
        try:
            name = rename(key)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if name is None:
            unused.append(key)
        elif name not in expected or name in weights:
            raise InputError(f"{path} holds {key}, for which the config has no place")
        elif tensor.shape != expected[name].shape:
            raise InputError(
                f"{path} holds {key} with the shape {tuple(tensor.shape)}, "
                f"but the config needs {tuple(expected[name].shape)}"
            )
        else:
            weights[name] = tensor
    if missing := [name for name in expected if name not in weights and name not in optional]:
        raise InputError(
            f"{path} lacks {len(missing)} of the weights that the config needs, "
            f"such as {missing[0]}"
        )
    return Account(path, weights, unused)


def check_is_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists; remove it or name another file")


def write_checkpoint(path: Path, weights: Mapping[str, Tensor]) -> None:
    """Write a new file that `--checkpoint` and `load_from` accept."""
    check_is_new(path)
    try:
        with atomic_path(path) as partial, partial.open("wb") as file:
            torch.save({"state_dict": dict(weights), "meta": {FORMAT_KEY: FORMAT_VERSION}}, file)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
