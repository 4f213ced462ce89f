"""From an index of format 1 to format 2, with the same ids and without the videos.

The new files are written beside the old. The manifest then switches over, and only after that are
the old files deleted, so a migration that is killed loses nothing.
"""

import shutil
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from mmcrmot.index.format_1 import load_arrays, load_scene, load_stage
from mmcrmot.index.manifest import Manifest, make_manifest, view_entry
from mmcrmot.index.segments import MAX_BOXES_PER_FRAME, Segment, SegmentStore, detection_uids
from mmcrmot.index.store import THUMBNAILS, DamagedIndexError, FeatureFile, Index
from mmcrmot.index.tables import Columns
from mmcrmot.io.digests import value_digest
from mmcrmot.io.thumbnails import ThumbnailStore
from mmcrmot.structures import Detections, Scene, Tracks
from mmcrmot.structures.tracks import NO_SOURCE, group_rows

_OLD_FILES = ("timestamps.npz", "tracks.npz", "evidence.npz")
_ABSENT = np.iinfo(np.int64).min


def migrate(index: Index) -> None:
    """In place. An index that is too damaged for it is left for `track` to mend."""
    if (manifest := index.stored_manifest()) and manifest["format_version"] == 1:
        try:
            _convert(index, manifest, index.folder)
        except DamagedIndexError:
            return
    if manifest:
        shutil.rmtree(index.folder / "observations", ignore_errors=True)
        for name in _OLD_FILES:
            (index.folder / name).unlink(missing_ok=True)


def readable(index: Index) -> Index:
    """The index itself or, if it has format 1, a temporary migrated copy. Nothing is changed."""
    if not ((manifest := index.stored_manifest()) and manifest["format_version"] == 1):
        return index
    copy = Index(Path(mkdtemp(prefix="mmcrmot-")))
    weakref.finalize(copy, shutil.rmtree, copy.folder, ignore_errors=True)
    _convert(index, manifest, copy.folder)
    return copy


def stored_scene(index: Index) -> Scene:
    """From either format, without reading anything else."""
    if not ((manifest := index.stored_manifest()) and manifest["format_version"] == 1):
        return index.scene()
    with index.reading():
        if scene := load_scene(index.folder, manifest):
            return scene
    raise DamagedIndexError(index.folder / "timestamps.npz")


def adopt_segments(index: Index, view: int, key: str, old_view: int, target: str | None) -> None:
    """Copy a view's detections from a run with this format 1 key, migrated since or not."""
    migrated = SegmentStore(index.folder, _view_key(key, old_view), None)
    found = migrated.segments() if migrated.read(0) else _segments_of(index.folder, key, old_view)
    store, has_embedder = (
        index.segments(view),
        index.manifest()["views"][view]["keys"]["embeddings"],
    )
    for number, segment in enumerate(found):
        own = dict(segment.detections.embeddings)
        appearance = own.pop("appearance", None) if has_embedder else None
        store.write(
            number, replace(segment, detections=replace(segment.detections, embeddings=own)), target
        )
        if appearance is not None:
            store.write_embeddings(number, segment, appearance)


def _view_key(observations: str, view: int) -> str:
    return value_digest("format 1", observations, view)


def _chunks(folder: Path, key: str) -> Iterator[Columns]:
    for number in count():
        if (arrays := load_arrays(folder / "observations" / f"{number:06d}.npz", key)) is None:
            return
        yield arrays


def _segments_of(folder: Path, key: str, view: int) -> Iterator[Segment]:
    for chunk in _chunks(folder, key):
        frames = chunk["step_frames"]
        if view < frames.shape[1] and (sampled := frames[:, view] != _ABSENT).any():
            detections = Detections.from_columns(chunk).in_view(view)
            yield Segment(frames[sampled, view], chunk["step_cameras"][sampled, view], detections)


def _convert(old: Index, manifest: Manifest, folder: Path) -> None:
    with old.reading():
        scene = stored_scene(old)
        keys, digests = manifest["keys"], [view["digest"] for view in manifest["views"]]
        views = [
            view_entry(view, digest)
            | {"keys": {"detections": _view_key(keys["observations"], number), "embeddings": None}}
            for number, (view, digest) in enumerate(zip(scene.views, digests, strict=True))
        ]
        new_keys = {
            "tracks": value_digest(keys["tracks"]),
            "features": keys["evidence"],
            "scorer": keys["scorer"],
        }
        new = Index(folder, make_manifest(views, new_keys, manifest["recipe"]))
        new.save_times(scene)
        renamed = [np.empty((0, 2), np.int64)]
        for view in range(len(views)):
            for number, segment in enumerate(_segments_of(old.folder, keys["observations"], view)):
                new.segments(view).write(number, segment, None)
                renamed.append(np.c_[segment.detections.uids, segment.at(view).detections.uids])
        if (stored := load_stage(old.folder, manifest, "tracks")) is not None:
            _convert_tracks(old, manifest, new, Tracks(**stored), np.concatenate(renamed), digests)
        new.commit()


def _convert_tracks(
    old: Index,
    manifest: Manifest,
    new: Index,
    tracks: Tracks,
    renamed: np.ndarray,
    digests: Sequence[str],
) -> None:
    """`renamed` pairs old uids with new ones. Detections that are lost get a rank of their own."""
    sources, first = np.unique(tracks.sources, return_index=True)
    spare_ranks = MAX_BOXES_PER_FRAME - 1 - sources % (MAX_BOXES_PER_FRAME // 2)
    uids = detection_uids(tracks.views[first], tracks.frames[first], spare_ranks)
    known = np.isin(renamed[:, 0], sources)
    uids[sources.searchsorted(renamed[known, 0])] = renamed[known, 1]
    uids[sources == NO_SOURCE] = NO_SOURCE

    evidence = load_stage(old.folder, manifest, "evidence")
    files: list[FeatureFile] = []
    described = np.empty(0, np.int64)
    if evidence:
        rows = tracks[first[sources.searchsorted(evidence["uids"])]]
        described = uids[sources.searchsorted(evidence["uids"])]
        pictures = ThumbnailStore(old.folder, digests, tracks).read(set(rows.ids.tolist())) or {}
        jpegs = {(n, p.view, p.frame): p.jpeg for n, own in pictures.items() for p in own}
        places = zip(rows.ids.tolist(), rows.views.tolist(), rows.frames.tolist(), strict=True)
        columns = {name: c for name, c in evidence.items() if name not in ("ids", "views")} | {
            "uids": described,
            THUMBNAILS: np.array([jpegs.get(place, b"") for place in places], object),
        }
        for view, own in group_rows(rows.views):
            files.append((view, value_digest(manifest["keys"]["evidence"], view)))
            new.save_features(files[-1][1], {name: c[own] for name, c in columns.items()})
    rows = replace(tracks, sources=uids[sources.searchsorted(tracks.sources)])
    # With the old digest, the folder's answers are known to be of these very tracks.
    new.save_tracks([rows], lambda found: np.isin(found, described), files, tracks.digest())
