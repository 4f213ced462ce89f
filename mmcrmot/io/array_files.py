"""Named arrays in a `.npz` file, stamped with the key of what made them. No pickle."""

import io
import zipfile
from pathlib import Path

import numpy as np

from mmcrmot.io.atomic import atomic_path

Arrays = dict[str, np.ndarray]


def save_arrays(path: Path, key: str, arrays: Arrays) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        # The key comes last, since a damaged table of contents can hide the later entries.
        np.savez(file, allow_pickle=False, **arrays, _key=key)


def load_arrays(path: Path, key: str) -> Arrays | None:
    """None if the file is absent, damaged, or was made under another key."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if _read(archive, "_key.npy").item() != key:
                    return None
                names = [name for name in archive.namelist() if name != "_key.npy"]
                return {name.removesuffix(".npy"): _read(archive, name) for name in names}
        except MemoryError:
            raise
        except Exception:  # a damaged archive raises any of a dozen kinds
            return None


def _read(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Read whole, because a checksum is tested only at the end of its entry."""
    return np.load(io.BytesIO(archive.read(name)))
