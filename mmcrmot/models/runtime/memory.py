"""Working within the memory that a GPU has left."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from mmcrmot.errors import InputError

# CUDA's libraries report their own allocations' failures as plain RuntimeErrors.
_FAILED_ALLOCATION = re.compile("out of memory|ALLOC(ATION)?_FAILED")


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or bool(_FAILED_ALLOCATION.search(str(error)))


@contextmanager
def reporting_full_memory(cure: str = "use --device cpu") -> Iterator[None]:
    """Turn PyTorch's error into one line."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(f"the GPU is out of memory; free some, or {cure}") from error


class ShrinkingBatches:
    """Halves a batch that does not fit on the device, and keeps to that size afterwards."""

    def __init__(self) -> None:
        self._fitting: int | None = None

    @reporting_full_memory()
    def map[Result](
        self, run: Callable[[Any], Result], items: Sequence | np.ndarray, size: int | None = None
    ) -> list[Result]:
        """`run`'s result for each slice of `items`, which is at most `size` long."""
        results: list[Result] = []
        start = 0
        while start < len(items):
            batch = items[start:][:size][: self._fitting]
            try:
                results.append(run(batch))
                start += len(batch)
            except RuntimeError as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self._fitting = len(batch) // 2
        return results
