"""Format 1: a scene's stages as `.npz` files, each stamped with its key.

Indexes of this format are migrated. Annotation folders keep their tracks in it.
"""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mmcrmot.index.manifest import (
    Manifest,
    make_manifest,
    read_manifest,
    view_entry,
    view_of,
    write_manifest,
)
from mmcrmot.index.tables import Columns
from mmcrmot.io.atomic import atomic_path
from mmcrmot.io.digests import value_digest
from mmcrmot.structures import Scene, Tracks


def save_arrays(path: Path, key: str, arrays: Columns) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        # The key comes last, since a damaged table of contents can hide the later entries.
        np.savez(file, allow_pickle=False, **arrays, _key=key)


def load_arrays(path: Path, key: str) -> Columns | None:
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


def load_stage(folder: Path, manifest: Manifest, stage: str) -> Columns | None:
    return load_arrays(folder / f"{stage}.npz", manifest["keys"].get(stage))


def load_scene(folder: Path, manifest: Manifest) -> Scene | None:
    if (times := load_stage(folder, manifest, "timestamps")) is None:
        return None
    return Scene(tuple(view_of(v, times[str(n)]) for n, v in enumerate(manifest["views"])))


def save_tracked_scene(folder: Path, scene: Scene, digests: Sequence[str], tracks: Tracks) -> None:
    keys = {"tracks": "annotated", "timestamps": value_digest(digests)}
    times = {str(number): view.timestamps for number, view in enumerate(scene.views)}
    save_arrays(folder / "timestamps.npz", keys["timestamps"], times)
    views = list(map(view_entry, scene.views, digests, strict=True))
    write_manifest([folder / "manifest.json"], make_manifest(views, keys, {}, version=1))
    save_arrays(folder / "tracks.npz", keys["tracks"], tracks.columns())


def load_tracked_scene(folder: Path) -> tuple[Scene, list[str], Tracks] | None:
    """The scene, its views' digests, and its tracks. None if any is absent or damaged."""
    if manifest := read_manifest(folder / "manifest.json"):
        with suppress(ArithmeticError, LookupError, TypeError, ValueError):
            scene, tracks = load_scene(folder, manifest), load_stage(folder, manifest, "tracks")
            if scene and tracks:
                return scene, [view["digest"] for view in manifest["views"]], Tracks(**tracks)
    return None
