"""Digests that tell whether stored work still fits its inputs."""

import hashlib
import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any


def value_digest(*values: Any) -> str:
    """The digest of plain data, such as config dicts and other digests."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    """The digest of the files' contents, wherever they lie."""
    digest = hashlib.sha256()
    for path in paths:
        status = path.stat()
        digest.update(
            _file_digest(
                path, (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
            )
        )
    return digest.hexdigest()


@lru_cache(maxsize=256)
def _file_digest(path: Path, _version: tuple[int, ...]) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def path_digest(path: Path) -> str:
    """The digest of a file, or of the files directly in a folder."""
    return files_digest(sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path])
