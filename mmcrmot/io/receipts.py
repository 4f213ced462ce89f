"""Telling the files that we wrote from those that a user has edited since."""

import hashlib
from pathlib import Path


class Receipts:
    """A folder with an empty file for each content that was written, named by its digest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, path: Path) -> None:
        """Call it before the file gets its final name, so that a crash leaves none unlisted."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (receipt := self._of(path)).exists(follow_symlinks=False):
            receipt.touch()

    def __contains__(self, path: Path) -> bool:
        return path.is_file() and self._of(path).exists()

    def _of(self, path: Path) -> Path:
        with path.open("rb") as file:
            return self.folder / hashlib.file_digest(file, "sha256").hexdigest()[:32]
