"""A stage's key: a digest of its settings, weights and code, and of the key of its input."""

import inspect
from pathlib import Path

from mmcrmot.io.digests import files_digest


def code_digest(stage: object, with_package: bool = False) -> str:
    """Of the files that define a stage's class and its bases.

    Args:
        with_package: for one of our own classes, also of the files in and under its folder.
    """
    files: set[Path] = set()
    for kind in type(stage).__mro__:
        package = kind.__module__.partition(".")[0]
        if package in ("builtins", "abc", "torch", "mmengine"):
            continue
        path = Path(getattr(inspect.getmodule(kind), "__file__", None) or "")
        if path.is_file():  # a notebook has none
            is_whole = with_package and package == "mmcrmot" and kind.__name__ != "Stage"
            files |= set(path.parent.rglob("*.py")) if is_whole else {path}
    return files_digest(sorted(files))
