"""An index's `manifest.json`: its videos, the keys of its stages, and the recipe of its model."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from mmcrmot.errors import InputError
from mmcrmot.io.atomic import write_text
from mmcrmot.io.digests import value_digest
from mmcrmot.structures import Scene

FORMAT_VERSION = 1
Manifest = dict[str, Any]


def make_manifest(scene: Scene, digests: Sequence[str], keys: dict, recipe: dict) -> Manifest:
    views = [
        {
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
        for view, digest in zip(scene.views, digests, strict=True)
    ]
    manifest = {
        "format_version": FORMAT_VERSION,
        "recipe": recipe,
        "keys": keys | {"timestamps": value_digest(digests)},
        "views": views,
    }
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
    checksum = _checksum(manifest)
    names = [*manifest["keys"].values(), *(view["digest"] for view in manifest["views"])]
    return manifest.get("checksum", checksum) == checksum and all(map(str.isprintable, names))


def _checksum(manifest: Manifest) -> str:
    """Of all that shapes an answer. Paths and module names may be corrected by hand."""
    views = [view | {"source": None} for view in manifest["views"]]
    recipe = manifest["recipe"] | {"imports": None, "checkpoint": None}
    return value_digest(views, recipe, manifest["keys"])
