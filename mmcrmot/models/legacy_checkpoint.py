"""PyTorch's format from before 1.6, in which MMDetection publishes its zoo, read as data.

`torch.load` reads it only by running its pickle. Here no name in a file is ever imported or
called: tensors are first noted as records, and then cut from the file's bytes.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any, NamedTuple

import torch

_MAGIC = pickle.dumps(torch.serialization.MAGIC_NUMBER, 2)
_DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}
# What training logs, schedules and arguments are made of.
_SKIPPED = ("numpy", "mmengine", "argparse", "collections", "_codecs", "__builtin__")


class _Tensor(NamedTuple):
    key: str
    offset: int
    size: tuple[int, ...]
    stride: tuple[int, ...]


def is_legacy(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_legacy(path: Path) -> Any:
    """The file's dicts, with their tensors and plain values."""
    with path.open("rb") as file:
        dtypes: dict[str, torch.dtype] = {}
        _magic, _version, _system, content, keys = (_Reader(file, dtypes).load() for _ in range(5))
        data = memoryview(file.read())
    storages = {}
    for key in keys:
        end = 8 + int.from_bytes(data[:8], "little") * dtypes[key].itemsize
        if end > len(data):
            raise EOFError(path)
        values, data = bytearray(data[8:end]), data[end:]
        empty = torch.empty(0, dtype=dtypes[key])
        storages[key] = torch.frombuffer(values, dtype=dtypes[key]) if values else empty
    return _with_tensors(content, storages)


def _with_tensors(node: Any, storages: dict[str, torch.Tensor]) -> Any:
    if isinstance(node, _Tensor):
        return storages[node.key].as_strided(node.size, node.stride, node.offset)
    if isinstance(node, dict):  # in place, which keeps a state dict's version numbers
        for key in node:
            node[key] = _with_tensors(node[key], storages)
    return node


class _Reader(pickle.Unpickler):
    """Notes each storage's type in `dtypes`. What it gives a file is made anew for each name."""

    def __init__(self, file: IO[bytes], dtypes: dict[str, torch.dtype]) -> None:
        super().__init__(file)
        self.dtypes = dtypes

    def persistent_load(self, saved: tuple) -> str:
        _, dtype, key, *_ = saved
        self.dtypes[key] = _DTYPES[dtype]
        return key

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return lambda *items: OrderedDict(*items)
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda *fields: _Tensor(*fields[:4])
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _DTYPES:
                return name
        if module.partition(".")[0] not in _SKIPPED:
            raise pickle.UnpicklingError(f"{module}.{name} is not data")
        ignored = dict.fromkeys(("__init__", "__setstate__"), lambda *_: None)
        return type("Skipped", (dict,), ignored)
