"""NumPy columns in a Parquet file, stamped with the key of what made them."""

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mmcrmot.io.atomic import atomic_path

type Columns = dict[str, np.ndarray]
_STAMP = b"mmcrmot"


class Stored(NamedTuple):
    columns: Columns
    about: dict[str, Any]


def write_table(path: Path, key: str, columns: Columns, **about: Any) -> None:
    """`about` is plain data. A column of objects holds bytes."""
    layout = {name: (c.dtype.str, c.shape[1:], _checksum(c)) for name, c in columns.items()}
    stamp = json.dumps([key, layout, about])
    table = pa.table(
        {name: _to_arrow(column) for name, column in columns.items()},
        metadata={_STAMP: f"{zlib.crc32(stamp.encode())} {stamp}"},
    )
    with atomic_path(path) as partial, partial.open("wb") as file:
        pq.write_table(table, file, use_dictionary=False, write_statistics=False)


def read_table(
    path: Path, key: str, wanted: Callable[[str], bool] = lambda _name: True
) -> Stored | None:
    """None if the file is absent, damaged, or was made under another key."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        try:
            parquet = pq.ParquetFile(file)
            checksum, _, stamp = parquet.schema_arrow.metadata[_STAMP].partition(b" ")
            own_key, layout, about = json.loads(stamp)
            if own_key != key or int(checksum) != zlib.crc32(stamp):
                return None
            names = list(filter(wanted, layout))
            table = parquet.read(names, use_threads=False)
            columns = {name: _to_numpy(table[name], *layout[name][:2]) for name in names}
            whole = all(_checksum(columns[name]) == layout[name][2] for name in names)
        except MemoryError:
            raise
        except Exception:  # a damaged file raises any of a dozen kinds
            return None
    return Stored(columns, about) if whole else None


def _checksum(column: np.ndarray) -> int:
    return zlib.crc32(b"".join(column) if column.dtype == object else column.tobytes())


def _to_arrow(column: np.ndarray) -> pa.Array:
    if column.dtype == object:
        return pa.array(column, pa.binary())
    if column.ndim == 1 and column.dtype.kind in "biuf":
        return pa.array(column)
    # A row's bytes as one value: lists of thousands of numbers are many times slower to read.
    size = column.itemsize * int(np.prod(column.shape[1:]))
    buffers = [None, pa.py_buffer(column.tobytes())]
    if not size:
        return pa.nulls(len(column))
    return pa.Array.from_buffers(pa.binary(size), len(column), buffers)


def _to_numpy(column: pa.ChunkedArray, dtype: str, shape: list[int]) -> np.ndarray:
    values = column.combine_chunks()
    if not (len(values) and all(shape)):
        return np.empty((len(values), *shape), dtype)
    if not pa.types.is_fixed_size_binary(values.type):
        return values.to_numpy(zero_copy_only=False, writable=True)
    data = values.buffers()[1][: len(values) * values.type.byte_width]
    return np.frombuffer(data, dtype).reshape(len(values), *shape).copy()
