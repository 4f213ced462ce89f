"""Writing in a results folder without touching what is not ours, inside it or outside."""

import errno
import filecmp
import os
import secrets
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.index.store import Index
from mmcrmot.index.summary import read_summary
from mmcrmot.io.atomic import write_text
from mmcrmot.io.receipts import Receipts
from mmcrmot.io.sentences import is_folder_name

MOSAIC, REPORT, SUMMARY = "mosaic.mp4", "report.html", "results.json"
_OWN_NAMES = ("tracks", "queries", "index", REPORT, SUMMARY)


def result_files(folder: Path) -> list[Path]:
    """The files of `tracks/`, or of one sentence's folder."""
    patterns = ("view[0-9].txt", "view[0-9][0-9].txt", MOSAIC)
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def refuse_links(paths: Iterable[Path]) -> None:
    """A link could lead a write out of the folder, and a pipe or a device could hang a read."""
    for path in paths:
        if path.is_symlink() or (path.exists() and not (path.is_file() or path.is_dir())):
            raise InputError(
                f"{path} is a link or a special file, and mmcrmot keeps to its results folder; "
                "delete it, or put a copy in its place"
            )


def is_read_only(error: OSError) -> bool:
    return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)


class OwnedFolder:
    """A file is replaced or removed only if it is as a run left it. Any other is renamed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.index = Index(root / "index")
        self.receipts = Receipts(self.index.folder / "written")

    def query_folders(self) -> list[Path]:
        return [path for path in sorted(self.root.glob("queries/*")) if is_folder_name(path.name)]

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Take the folder for one run, or refuse it if that would overwrite someone's files."""
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"{self.root} is a file; the results need a folder")
        self._refuse_links()
        marker = self.index.folder / "made-by-mmcrmot.txt"
        if not marker.exists():
            if not read_summary(self.root / SUMMARY):
                self._refuse_strangers_files()
            self.index.folder.mkdir(parents=True, exist_ok=True)
            # Not by way of a temporary file, which a crash would leave as a stranger's.
            marker.write_text("mmcrmot replaces the files in this folder.\n")
        folders = [self.root, self.root / "tracks", self.root / "queries", self.index.folder]
        for folder in filter(Path.exists, folders):
            if not os.access(folder, os.W_OK):
                raise OSError(errno.EACCES, "cannot write to the folder", str(folder))
        with self._lock():
            folders = [self.root / "tracks", *self.query_folders()]
            folders += [path for path in self.root.glob("tracks/*/") if not path.is_symlink()]
            for path in [
                *(path for name in _OWN_NAMES for path in self.root.glob(f".*{name}.*.partial")),
                *(path for folder in folders for path in folder.glob(".*.partial")),
                *self.index.folder.rglob(".*.partial"),
            ]:
                path.unlink()  # left by a run that was killed
            yield

    @contextmanager
    def _lock(self) -> Iterator[None]:
        path = self.index.folder / ".lock"
        if path.exists() and path.stat().st_nlink > 1:
            path.unlink()  # locking may empty the file, under its other names too
        lock = FileLock(path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is writing to {self.root}; wait for it") from None
        try:
            yield
        finally:
            lock.release()

    def _refuse_strangers_files(self) -> None:
        for path in (self.root / name for name in _OWN_NAMES):
            if path.is_file() or any(path.glob("[!.]*")):
                raise InputError(f"{path} was not made by mmcrmot; choose another folder")

    def _refuse_links(self) -> None:
        def own_paths() -> Iterator[Path]:
            yield from (self.root / name for name in _OWN_NAMES)
            yield from self.index.folder.rglob("*")
            for folder in (self.root / "tracks", *self.query_folders()):
                yield folder
                yield from result_files(folder)

        refuse_links(own_paths())

    @contextmanager
    def draft_of(self, path: Path) -> Iterator[Path]:
        """A hidden name to write under, before `install`."""
        draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def is_current(self, path: Path, draft: Path) -> bool:
        """Whether `path` is the same as `draft`. It then counts as ours."""
        same = path.is_file() and filecmp.cmp(path, draft, shallow=False)
        if same:
            self.receipts.add(draft)
        return same

    def install(self, draft: Path, path: Path) -> None:
        self.receipts.add(draft)
        self._keep_if_edited(path)
        draft.replace(path)

    def write(self, path: Path, text: str) -> None:
        with self.draft_of(path) as draft:
            write_text(draft, text)
            self.install(draft, path)

    def remove(self, path: Path) -> None:
        self._keep_if_edited(path)
        path.unlink(missing_ok=True)

    def _keep_if_edited(self, path: Path) -> None:
        if not path.exists() or path in self.receipts or not path.stat().st_size:
            return
        if not path.is_relative_to(self.index.folder):
            names = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
            kept = path.rename(next(n for n in names if not n.exists(follow_symlinks=False)))
            message = f"{path} has been edited or damaged, so it is kept as {kept.name}"
            warnings.warn(message, InputWarning, stacklevel=1)
