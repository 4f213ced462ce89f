"""Files that can be made again. A checksum beside them tells when they must be."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock


def ensure_cached(files: Sequence[Path], make: Callable[[Path], object]) -> None:
    """Call `make` unless all the files, which share a folder, are as it last left them.

    Args:
        make: writes files of those names into the empty folder that it is given.
    """
    if _are_whole(files):
        return
    folder = files[0].parent
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "making.lock"):
        if _are_whole(files):  # another run made them meanwhile
            return
        with TemporaryDirectory(prefix=".making-", dir=folder) as scratch:
            make(Path(scratch))
            made = [Path(scratch, file.name) for file in files]
            _checksum_path(made).write_bytes(_checksum(made))
            for file in (*made, _checksum_path(made)):
                file.replace(folder / file.name)


def _are_whole(files: Sequence[Path]) -> bool:
    try:
        return _checksum_path(files).read_bytes() == _checksum(files)
    except OSError:
        return False


def _checksum_path(files: Sequence[Path]) -> Path:
    return files[0].with_suffix(".crc32")


def _checksum(files: Sequence[Path]) -> bytes:
    """CRC-32 reads gigabytes a second, so every use can afford it."""
    value = 0
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                value = zlib.crc32(block, value)
    return b"%08x\n" % value
