"""Progress bars for long work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

_shown: ContextVar[bool] = ContextVar("progress_shown", default=False)


@contextmanager
def show_progress(shown: bool = True) -> Iterator[None]:
    """Turn progress bars on or off for the work inside the block. They are off by default."""
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def progress(title: str, total: int, unit: str = "frame") -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar on stderr by a number of units."""
    with tqdm(
        desc=title,
        total=total,
        unit=unit,
        disable=not (_shown.get() and total),
        mininterval=0.2 if sys.stderr.isatty() else 30,  # a log file needs few updates
        dynamic_ncols=True,
    ) as bar:
        yield bar.update
