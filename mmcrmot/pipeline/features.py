"""Crop features belong to a camera's detections, so they serve linking and sentences alike, and
survive any change of ids.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.index.segments import frames_of, in_view
from mmcrmot.index.store import THUMBNAILS, DamagedIndexError, FeatureFile, Index
from mmcrmot.index.tables import Columns
from mmcrmot.io.digests import value_digest
from mmcrmot.io.thumbnails import as_jpeg
from mmcrmot.io.video.frames import FrameReader
from mmcrmot.pipeline.crop_encoding import Crop, cut_crops, encode_crops
from mmcrmot.progress import progress
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.scene import MAX_VIEWS
from mmcrmot.structures.straightening import straight_scene
from mmcrmot.structures.table import joined_columns
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.base import CropPicker
from mmcrmot.tracking.sampling.pickers import BestCrops
from mmcrmot.workers import for_worker, on_device_thread, run_in_workers

if TYPE_CHECKING:
    from mmcrmot.models.scorers.base import Scorer

# Of those that sentences need, so that little is wasted on tracks that turn out to be one person.
_FIRST_CROPS = 4


class CropFeatures:
    """Encodes the crops that the picker wants, unless the index has them. Boxes are straightened.

    Attributes:
        files: those that hold the features so far.
        workers: how many views' crops are cut at once.
    """

    def __init__(
        self,
        index: Index,
        scene: Scene,
        picker: CropPicker,
        scorer: Scorer,
        workers: int | None = None,
    ) -> None:
        self.index, self.scene, self.picker, self.scorer = index, scene, picker, scorer
        self.workers = workers
        self.files: list[FeatureFile] = []
        self._uids: list[np.ndarray] = []

    def has(self, uids: np.ndarray) -> np.ndarray:
        return np.isin(uids, np.concatenate([np.empty(0, np.int64), *self._uids]))

    def add(self, tracks: Tracks, picker: CropPicker | None = None, most: float = np.inf) -> None:
        """Give each id, in each view, as many crops as the picker wants, but at `most` so many.

        Crops that it has count, whichever ids they were picked for.
        """
        if not len(tracks):
            return
        uids = (picker or self.picker).pick(straight_scene(self.scene), tracks)
        picked, missing = self._lacking(picked_rows(tracks, uids), tracks, most), {}
        for view, rows in group_rows(picked.views):
            file = view, self._key(view, picked[rows])
            try:
                self.index.load_features(file, bool)
            except DamagedIndexError:
                missing[file] = picked[rows]
            self.files.append(file)
            self._uids.append(picked.sources[rows])
        if missing and (problem := self.index.video_problem(self.scene)):
            raise InputError(f"some crops must be encoded, but {problem}")
        with progress("Describing", sum(map(len, missing.values())), "crop") as advance:
            jobs = [partial(self._encode, *each, advance) for each in missing.items()]
            run_in_workers(jobs, self.workers)

    def of(self, tracks: Tracks) -> Columns:
        """Evidence for a few crops of every id in each view, with their `ids` and `views`."""
        self.add(tracks, most=_FIRST_CROPS)
        self.add(tracks, BestCrops(per_identity=1, min_per_view=1))  # a picker may leave some out
        rows = self._rows_with_features(tracks)
        files = [
            file
            for file, uids in zip(self.files, self._uids, strict=True)
            if np.isin(uids, rows.sources).any()
        ]
        return joined_columns(self.index.features(rows, files))

    def _lacking(self, wanted: Tracks, tracks: Tracks, most: float) -> Tracks:
        """Enough of the `wanted` rows, evenly spread, to make up each id's number in each view."""
        known = self._rows_with_features(tracks)
        counts = Counter((known.ids * MAX_VIEWS + known.views).tolist())
        is_new, chosen = ~np.isin(wanted.sources, known.sources), np.zeros(len(wanted), bool)
        for owner, rows in group_rows(wanted.ids * MAX_VIEWS + wanted.views):
            count, new = int(min(len(rows), most)) - counts[owner], rows[is_new[rows]]
            chosen[new[np.linspace(0, len(new) - 1, max(count, 0)).astype(int)]] = True
        return wanted[chosen]

    def _rows_with_features(self, tracks: Tracks) -> Tracks:
        return picked_rows(tracks, tracks.sources[self.has(tracks.sources)])

    def _key(self, view: int, rows: Tracks) -> str:
        """Of one camera's crops and how they are grouped, whatever their ids and its position."""
        _, first, groups = np.unique(rows.ids, return_index=True, return_inverse=True)
        crops = in_view(rows.sources, 0).tolist(), first[groups].tolist(), rows.scores.tolist()
        stages = self.index.manifest()["views"][view]["keys"], self.index.key("features")
        return value_digest(stages, crops)

    def _encode(self, file: FeatureFile, rows: Tracks, advance: Callable[[int], object]) -> None:
        scorer = for_worker(self.scorer)
        jpegs: dict[int, bytes] = {}

        def crops() -> Iterator[Crop]:
            for crop in _crops(self.index, self.scene, scorer, file[0], rows):
                jpegs[int(crop.detection.uids[0])] = as_jpeg(crop.image)
                yield crop
                on_device_thread(advance, 1)

        evidence = joined_columns(encode_crops(scorer, crops()))
        pictures = np.array([jpegs[uid] for uid in evidence["uids"].tolist()], object)
        columns = {n: c for n, c in evidence.items() if n not in ("ids", "views")}
        self.index.save_features(file[1], columns | {THUMBNAILS: pictures})


def picked_rows(tracks: Tracks, uids: np.ndarray) -> Tracks:
    """The first row of each of these detections, in order of uid."""
    sources, first = np.unique(tracks.sources, return_index=True)
    return tracks[first[np.isin(sources, uids)]]


def encode_rows(index: Index, scene: Scene, scorer: Scorer, rows: Tracks) -> Iterator[Columns]:
    """Evidence for the detections behind `picked_rows`, a few at a time."""

    def crops() -> Iterator[Crop]:
        for view, own in group_rows(rows.views):
            yield from _crops(index, scene, scorer, view, rows[own])

    with progress("Describing", len(rows), "crop") as advance:
        for evidence in encode_crops(scorer, crops()):
            yield evidence
            advance(len(evidence["uids"]))


def _crops(index: Index, scene: Scene, scorer: Scorer, view: int, rows: Tracks) -> Iterator[Crop]:
    frames, left = frames_of(rows.sources), len(rows)
    with FrameReader(scene.views[view]) as reader:
        for segment in index.segments(view).segments(int(frames[0])):
            found = segment.at(view).detections
            found = found[np.isin(found.uids, rows.sources)]
            ids = rows.ids[rows.sources.searchsorted(found.uids)]
            for row, image in cut_crops(reader, found.frames, found.boxes, scorer.crop):
                yield Crop(image, found[[row]], ids[row])
            left -= len(found)
            if not left:
                return
    raise DamagedIndexError(f"the detections of view {view + 1} in {index.folder}")
