"""An index's `manifest.json`: its videos, the keys of its stages, and the recipe of its model."""

import json
import os
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.io.atomic import write_text
from mmcrmot.io.digests import files_digest, value_digest
from mmcrmot.structures import Scene, View

FORMAT_VERSION = 2
type Manifest = dict[str, Any]


def view_digest(view: View) -> str:
    """Identifies a view's pictures and their times, wherever its files lie."""
    files = [view.source / name for name in view.images] or [view.source]
    for file in files:
        if not (file.stat().st_size and file.is_file()):  # a device or a pipe may never end
            raise InputError(f"{file} is not a video or an image: it is empty, or not a file")
    span = view.first_frame, len(view), float(view.times[0]), float(view.times[-1])
    return value_digest(files_digest(files), span, *[view.stream] * (view.stream is not None))


def camera_names(digests: Sequence[str]) -> list[str]:
    """The digests, told apart where one video is given twice, as with two detection files."""
    return [d + "+" * digests[:view].count(d) for view, d in enumerate(digests)]


def video_problem(scene: Scene, digests: Sequence[str]) -> str | None:
    """Why the videos that had these digests cannot be used again, if they cannot."""
    for view, digest in zip(scene.views, digests, strict=True):
        try:
            if view_digest(view) != digest:
                return f"{view.source} has changed since it was tracked"
        except OSError:
            return f"{view.source} has been moved or deleted"
        except InputError as error:
            return str(error)
    return None


def view_entry(view: View, digest: str) -> dict[str, Any]:
    return {
        "source": str(view.source.absolute()),
        "digest": digest,
        "width": view.width,
        "height": view.height,
        "frame_rate": str(view.frame_rate),
        "first_frame": view.first_frame,
        "offset": view.offset,
        "images": view.images,
        "stream": view.stream,
        "turn": view.turn,
        "pixel_aspect": view.pixel_aspect,
    }


def view_of(entry: dict[str, Any], timestamps: np.ndarray) -> View:
    """The view as it was indexed. Its video need not exist any more."""
    source = Path(entry["source"])
    if os.path.exists(source) and not (source.is_file() or source.is_dir()):
        raise InputError(f"the index names {source} as a view, but that is no video")
    return View(
        source,
        int(entry["width"]),
        int(entry["height"]),
        Fraction(entry["frame_rate"]),
        timestamps,
        tuple(entry["images"]),
        int(entry["first_frame"]),
        float(entry["offset"]),
        stream=None if entry.get("stream") is None else int(entry["stream"]),
        turn=int(entry.get("turn", 0)),
        pixel_aspect=float(entry.get("pixel_aspect", 1)),
    )


def make_manifest(
    views: list[dict], keys: dict, recipe: dict, version: int = FORMAT_VERSION
) -> Manifest:
    manifest = {"format_version": version, "recipe": recipe, "keys": keys, "views": views}
    manifest = json.loads(json.dumps(manifest, default=str))  # as it will be read back
    return manifest | {"checksum": _checksum(manifest)}


def write_manifest(paths: Iterable[Path], manifest: Manifest) -> None:
    for path in paths:
        write_text(path, json.dumps(manifest, indent=1) + "\n")


def read_manifest(path: Path) -> Manifest | None:
    """None if the file is absent or damaged. A newer format is refused."""
    if not path.is_file():
        return None
    try:
        manifest = json.loads(path.read_bytes())
        if (version := manifest["format_version"]) <= FORMAT_VERSION:
            return manifest if _is_sound(manifest) else None
    except AttributeError, LookupError, RecursionError, TypeError, ValueError:
        return None
    raise InputError(
        f"{path.parent} has format version {version}, but this mmcrmot reads up to "
        f"{FORMAT_VERSION}; upgrade mmcrmot"
    )


def _is_sound(manifest: Manifest) -> bool:
    # These become file names, so a stranger's must not hold a path.
    names = [view["digest"] for view in manifest["views"]]
    if manifest["format_version"] == FORMAT_VERSION:
        names += [key for view in manifest["views"] for key in view["keys"].values() if key]
        names.append(manifest["keys"]["tracks"])
    elif "timestamps" not in manifest["keys"]:
        return False
    checksum = _checksum(manifest)
    return manifest.get("checksum", checksum) == checksum and all(map(str.isalnum, names))


def _checksum(manifest: Manifest) -> str:
    """Of all that shapes an answer. Paths and module names may be corrected by hand."""
    views = [view | {"source": None} for view in manifest["views"]]
    recipe = manifest["recipe"] | {"imports": None, "checkpoint": None}
    return value_digest(views, recipe, manifest["keys"])
