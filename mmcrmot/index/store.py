"""The index: all the sentence-free work on one scene, as JSON and Parquet files.

Each file is named by the key of the inputs and settings that made it, so runs never overwrite one
another's work. A damaged file counts as absent, so that its stage makes it again.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.index.edits import Edit, EditLog, apply_edits
from mmcrmot.index.manifest import (
    FORMAT_VERSION,
    Manifest,
    read_manifest,
    video_problem,
    view_of,
    write_manifest,
)
from mmcrmot.index.segments import SegmentStore, in_view, replay
from mmcrmot.index.stored_tracks import StoredTracks
from mmcrmot.index.tables import Columns, Stored, read_table, write_table
from mmcrmot.io.digests import value_digest
from mmcrmot.io.thumbnails import Thumbnail
from mmcrmot.structures import Observation, Scene, Tracklets, Tracks
from mmcrmot.structures.identity_map import DROPPED, IdentityMap
from mmcrmot.structures.table import joined_columns

#: A view's position, and the key of a file of its crop features.
type FeatureFile = tuple[int, str]
THUMBNAILS = "_thumbnails"
_UIDS = {"uids": np.empty(0, np.int64)}


class DamagedIndexError(InputError):
    """A part of an index is absent or cannot be read."""

    def __init__(self, what: object) -> None:
        super().__init__(
            f"{what} is damaged or unfinished; run the same track command again, which makes only "
            "what is missing"
        )


class Index:
    """
    Tracks are in each view's own pixels, and detections in those of its straightened picture.
    `spare/` has copies of the small files that only `track` or the user could make again.

    Args:
        draft: the manifest of a run that is under way. Until `commit`, others see the earlier one.
    """

    #: The class that it holds, if that is not the config's target; see `classes.py`.
    class_name: str | None = None

    def __init__(self, folder: Path, draft: Manifest | None = None) -> None:
        self.folder = folder
        self.spare = folder / "spare"
        self.manifest_paths = [folder / "manifest.json", self.spare / "manifest.json"]
        self.log = EditLog([folder / "edits.jsonl", self.spare / "edits.jsonl"])
        self._draft = draft
        self._stores: dict[str, SegmentStore] = {}

    def drafted(self, draft: Manifest) -> Self:
        index = copy(self)
        index._draft, index._stores = draft, {}
        return index

    def id_offset(self) -> int:
        """What is added to the linker's ids."""
        return 0

    def highest_id(self) -> int:
        """That any edit may have given, before the offset."""
        edits = [edit for edit in self.log.edits() if edit.get("class") == self.class_name]
        splits = sum(edit["action"] == "split" for edit in edits)
        return int(self._tracklets()[0].ids.max(initial=0)) + splits

    def exists(self) -> bool:
        return any(path.exists() for path in self.manifest_paths)

    @contextmanager
    def reading(self, path: Path | None = None) -> Iterator[None]:
        """Turn whatever a file of the wrong shape raises into one clear error."""
        try:
            yield
        except InputError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise DamagedIndexError(path or self.folder) from error

    def stored_manifest(self) -> Manifest | None:
        """Of any format."""
        return next(filter(None, map(read_manifest, self.manifest_paths)), None)

    def manifest(self) -> Manifest:
        manifest = self._draft or self.stored_manifest()
        if not manifest or manifest["format_version"] != FORMAT_VERSION:
            raise DamagedIndexError(self.manifest_paths[0])
        return manifest

    def key(self, stage: str) -> str:
        with self.reading(self.manifest_paths[0]):
            return self.manifest()["keys"][stage]

    def commit(self) -> None:
        """Make this run the one that answers, and delete the work that only others used."""
        manifest = self.manifest()
        write_manifest(self.manifest_paths, manifest)
        used = {self.key("tracks"), *self.view_digests()}
        used |= {key for view in manifest["views"] for key in view["keys"].values()}
        with suppress(DamagedIndexError):
            used |= {key for _, key in self._crops().about["files"]}
        for stage in ("views", "spare/views", "detections", "embeddings", "features", "tracks"):
            for path in self.folder.glob(f"{stage}/*"):
                if path.stem not in used:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def withdraw_unless_of(self, digests: Sequence[str], recipe: dict) -> None:
        """Stop answering if the index is another run's. That run can still reuse the files."""
        manifest = self.stored_manifest() or {"views": [], "recipe": None}
        own = [view["digest"] for view in manifest["views"]], manifest["recipe"]
        if value_digest(*own) != value_digest(digests, recipe):
            for path in self.manifest_paths:
                path.unlink(missing_ok=True)

    def restore_from_spares(self) -> None:
        if not all(map(read_manifest, self.manifest_paths)):
            write_manifest(self.manifest_paths, self.manifest())
        self.save_times(self.scene())
        self.log.append()

    def view_digests(self) -> list[str]:
        return [view["digest"] for view in self.manifest()["views"]]

    def video_problem(self, scene: Scene) -> str | None:
        return video_problem(scene, self.view_digests())

    def _time_paths(self, digest: str) -> list[Path]:
        return [folder / "views" / f"{digest}.parquet" for folder in (self.folder, self.spare)]

    def save_times(self, scene: Scene) -> None:
        for view, digest in zip(scene.views, self.view_digests(), strict=True):
            for path in self._time_paths(digest):
                if not read_table(path, digest):
                    write_table(path, digest, {"timestamps": view.timestamps})

    def scene(self) -> Scene:
        """The scene as it was indexed. Its videos need not exist any more."""
        views = []
        for entry in self.manifest()["views"]:
            main, spare = self._time_paths(digest := entry["digest"])
            times = read_table(spare, digest) or _require(main, digest)
            with self.reading(self.manifest_paths[0]):
                views.append(view_of(entry, times.columns["timestamps"]))
        return Scene(tuple(views))

    def segments(self, view: int) -> SegmentStore:
        with self.reading(self.manifest_paths[0]):
            keys = self.manifest()["views"][view]["keys"]
            store = SegmentStore(self.folder, keys["detections"], keys["embeddings"])
        return self._stores.setdefault(value_digest(keys), store)

    def observations(self, scene: Scene | None = None) -> Iterator[Observation]:
        """The stored detections of all views, in order of time."""
        scene = scene or self.scene()
        return replay(scene, [self.segments(view).segments() for view in range(len(scene.views))])

    def _linked(self, name: str | int) -> tuple[Path, str]:
        """The path and stamp of one of the linker's files. Windows go by number."""
        key, stem = self.key("tracks"), f"{name:06d}" if isinstance(name, int) else name
        return self.folder / "tracks" / key / f"{stem}.parquet", value_digest(key, name)

    def save_tracks(
        self,
        windows: Iterable[Tracks],
        has_features: Callable[[np.ndarray], np.ndarray],
        files: list[FeatureFile],
        digest: str | None = None,
    ) -> None:
        """`files` and `has_features`, which masks uids, may grow while `windows` is consumed."""
        self._linked("tracklets")[0].unlink(missing_ok=True)  # it says that the rest are whole
        tracklets, crops, digests, frames = [], [], [], []
        for number, rows in enumerate(windows):
            write_table(*self._linked(number), rows.columns())
            tracklets.append(rows.tracklets())
            crops.append(rows[has_features(rows.sources)])
            digests.append(rows.digest())
            frames.append(_frame_ranges(tracklets[-1]))
        self.save_crops(Tracks.concat(crops), files)
        columns = Tracklets.concat(tracklets).joined().columns()
        digest = digest or value_digest(digests)
        write_table(*self._linked("tracklets"), columns, windows=frames, digest=digest)

    def save_crops(self, rows: Tracks, files: Sequence[FeatureFile]) -> None:
        """`rows` are those that have features, under the linker's ids."""
        write_table(*self._linked("crops"), rows.columns(), files=files)

    def _crops(self) -> Stored:
        return _require(*self._linked("crops"), like=Tracks.empty().columns())

    def linked_crops(self) -> tuple[Tracks, list[FeatureFile]]:
        stored = self._crops()
        files = [(int(view), key) for view, key in stored.about["files"] if key.isalnum()]
        return Tracks(**stored.columns), files

    def has_tracks(self) -> bool:
        """Whether every file of the linker and of its crops is whole."""
        try:
            for _ in self.read_windows(self._tracklets()[0]):
                pass
            for _, key in self.linked_crops()[1]:
                _require(self._features_path(key), key)
        except DamagedIndexError:
            return False
        return True

    def _tracklets(self) -> tuple[Tracklets, dict]:
        stored = _require(*self._linked("tracklets"), like=Tracklets.empty().columns())
        return Tracklets(**stored.columns), stored.about

    def read_windows(self, wanted: Tracklets) -> Iterator[Tracks]:
        """The linker's rows, for the windows whose frames overlap any of `wanted`."""
        for number, ranges in enumerate(self._tracklets()[1]["windows"]):
            if any(
                ((wanted.views == view) & (wanted.firsts <= last) & (wanted.lasts >= first)).any()
                for view, first, last in ranges
            ):
                stored = _require(*self._linked(number), like=Tracks.empty().columns())
                yield Tracks(**stored.columns)

    def identities(self, more: Sequence[Edit] = ()) -> tuple[IdentityMap, list[Edit]]:
        """Who is who after the user's edits, and the edits whose people are not in these tracks."""
        identities = IdentityMap(self._tracklets()[0])
        identities.ids += self.id_offset()
        edits = [e for e in (*self.log.edits(), *more) if e.get("class") == self.class_name]
        if not edits:
            return identities, []
        with self.reading(self.folder / "edits.jsonl"):
            arguments = self.scene(), self.view_digests(), self.read_windows
            return identities, apply_edits(edits, identities, *arguments)

    def tracks(self, identities: IdentityMap | None = None) -> StoredTracks:
        """Everyone, after the user's edits."""
        identities, digest = identities or self.identities()[0], self._tracklets()[1]["digest"]
        if not np.array_equal(identities.ids, identities.tracklets.ids):
            digest = value_digest(
                digest, identities.ids.tolist(), identities.tracklets.firsts.tolist()
            )

        def read(wanted: Tracklets) -> Iterator[Tracks]:
            return map(identities.apply, self.read_windows(wanted))

        return StoredTracks.of(read, identities.current(), digest)

    def crops(self, identities: IdentityMap) -> Tracks:
        """The rows that have features, under their present ids, in order of uid."""
        rows = self.linked_crops()[0]
        rows = replace(rows, ids=identities.ids[identities.rows_of(rows)])
        rows = rows[rows.ids != DROPPED]
        return rows[np.argsort(rows.sources)]

    def evidence(self) -> Columns:
        """All crop features at once."""
        return joined_columns(self.features(self.crops(self.identities()[0])))

    def _features_path(self, key: str) -> Path:
        return self.folder / "features" / f"{key}.parquet"

    def save_features(self, key: str, columns: Columns) -> None:
        """One camera's `uids`, evidence and thumbnails, which hold for any position of it."""
        write_table(self._features_path(key), key, columns | {"uids": in_view(columns["uids"], 0)})

    def load_features(
        self, file: FeatureFile, wanted: Callable[[str], bool] = THUMBNAILS.__ne__
    ) -> Columns:
        view, key = file
        columns = _require(self._features_path(key), key, wanted, _UIDS).columns
        return columns | {"uids": in_view(columns["uids"], view)}

    def features(
        self,
        crops: Tracks,
        files: Sequence[FeatureFile] | None = None,
        wanted: Callable[[str], bool] = THUMBNAILS.__ne__,
    ) -> Iterator[Columns]:
        """The evidence for `crops`, with their `ids` and `views`, a file at a time."""
        for file in self.linked_crops()[1] if files is None else files:
            columns = self.load_features(file, wanted)
            if (kept := np.isin(columns["uids"], crops.sources)).any():
                rows = crops[crops.sources.searchsorted(columns["uids"][kept])]
                labels = {"ids": rows.ids, "views": rows.views, "frames": rows.frames}
                yield {name: column[kept] for name, column in columns.items()} | labels

    def thumbnails(self, ids: Sequence[int]) -> dict[int, list[Thumbnail]]:
        found: dict[int, list[Thumbnail]] = {identity: [] for identity in ids}
        crops = self.crops(self.identities()[0]).of_ids(ids)
        for part in self.features(crops, wanted={"uids", THUMBNAILS}.__contains__):
            names = ("ids", "views", "frames", THUMBNAILS)
            for identity, *picture in zip(*(part[n].tolist() for n in names), strict=True):
                if picture[-1]:
                    found[identity].append(Thumbnail(*picture))
        return {identity: sorted(pictures) for identity, pictures in found.items()}


def _require(
    path: Path, key: str, wanted: Callable[[str], bool] = bool, like: Mapping[str, np.ndarray] = {}
) -> Stored:
    """`like` has an example of each column that the file must hold."""
    stored = read_table(path, key, wanted)
    kinds = {n: (c.dtype, c.shape[1:]) for n, c in stored.columns.items()} if stored else {}
    if not stored or any(kinds.get(n) != (c.dtype, c.shape[1:]) for n, c in like.items()):
        raise DamagedIndexError(path)
    return stored


def _frame_ranges(tracklets: Tracklets) -> list[tuple[int, int, int]]:
    """Each view that has a row, with its first and last frame."""
    own = {view: tracklets[tracklets.views == view] for view in set(tracklets.views.tolist())}
    return [(view, int(t.firsts.min()), int(t.lasts.max())) for view, t in sorted(own.items())]
