"""A scene folder's labels: `gt/viewK.txt`, and optionally `ignore/viewK.txt` and `queries.json`."""

import json
import math
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.formats.mot import read_classed_tracks, read_regions, view_files
from mmcrmot.io.text import read_text
from mmcrmot.io.video.sources import file_status
from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import LabelledQuery, Labels, Scene, Tracks
from mmcrmot.structures.row_set import RowSet
from mmcrmot.structures.tracks import group_rows

_ENTRY = '{"text": "A man in a red coat.", "ids": [1, 2]}'
_FRAMES = '{"7": [[1, 40], [90, 120]]}'
# For those who are meant and those who are ignored: the keys of whole ids, and of ranges.
_KEYS = ("ids", "frames"), ("ignore", "ignore_frames")
# MOTChallenge's classes. TrackEval's distractors are riders, static people, lookalikes and
# reflections, and in MOT20 also vehicles without a motor, such as prams.
_PEDESTRIAN, _DISTRACTORS, _MOT20_DISTRACTORS = 1, (2, 7, 8, 12), (2, 6, 7, 8, 12)


#: An id, its first and last frame, and its view from 1, or None for all.
type _Range = tuple[int, int, float, int | None]


@dataclass(frozen=True)
class _Entry:
    where: str
    text: str
    meant: list[_Range]
    ignored: list[_Range]


def has_labels(scene_dir: str | Path) -> bool:
    folder = Path(scene_dir) / "gt"
    return folder.is_dir() and bool(view_files(folder))


def read_labels(scene_dir: str | Path, scene: Scene | None = None) -> Labels:
    """A scene's ground truth. Given the `scene`, boxes outside its images are reported too."""
    folder = Path(scene_dir)
    if not has_labels(folder):
        raise InputError(f"{folder} has no labels: expected gt/view1.txt, gt/view2.txt, ...")
    path, num_views = folder / "queries.json", max(view_files(folder / "gt")) + 1
    entries = _read_entries(path, num_views) if path.exists() else []
    truth = read_truth(folder / "gt", scene, {own[0] for entry in entries for own in entry.meant})
    queries = _queries(entries, truth.tracks)
    ignored = Tracks.concat([truth.ignored, _read_ignored(folder / "ignore", truth.num_views)])
    return replace(truth, queries=queries, ignored=ignored)


def read_truth(folder: Path, scene: Scene | None = None, meant: Collection[int] = ()) -> Labels:
    """A plain folder of `viewK.txt` files. The classes of the `meant` ids count as people do."""
    sizes = {at: (view.width, view.height) for at, view in enumerate(scene.views if scene else ())}
    files = view_files(folder)
    for view in range(max(files, default=0) + 1):
        if view not in files:
            raise InputError(
                f"{folder} has no view{view + 1}.txt; a view that sees nobody needs an empty file"
            )
    parts = [read_classed_tracks(path, view, sizes.get(view)) for view, path in files.items()]
    rows = Tracks.concat(rows for rows, _ in parts)
    classes = np.concatenate([classes for _, classes in parts])
    if _PEDESTRIAN in classes:
        wanted = classes[np.isin(rows.ids, list(meant)) & (rows.scores != 0) & (classes > 0)]
        classes = np.where(np.isin(classes, wanted), _PEDESTRIAN, classes)
    return sort_truth(rows, classes, len(files), folder)


def sort_truth(rows: Tracks, classes: np.ndarray, num_views: int, folder: Path) -> Labels:
    """Part rows by TrackEval's rule for classes. Without a class, a row flagged 0 is an ignore box.

    Args:
        folder: where the rows were read. As in MOTChallenge, its scene's name tells MOT20.
    """
    flagged = (rows.scores == 0) & rows.scores.any()  # a column of zeros is only a filler
    if _PEDESTRIAN not in classes and rows.scores.any():  # these are labels of another target
        classes = np.zeros_like(classes)
    elif _PEDESTRIAN not in classes:  # MOTChallenge flags all that is no pedestrian
        flagged = classes > 0
    counted = ~flagged & (classes <= _PEDESTRIAN)
    if others := np.count_nonzero(~flagged & ~counted):
        message = f"{folder}: left out {others} boxes whose class in column 8 is not 1, pedestrian"
        warnings.warn(message, InputWarning, stacklevel=2)
    in_mot20 = any("mot20" in name.lower() for name in folder.resolve().parts[-2:])
    distracts = np.isin(classes, _MOT20_DISTRACTORS if in_mot20 else _DISTRACTORS)
    return Labels(
        num_views,
        rows[counted],
        ignored=rows[flagged & (classes == 0)],
        distractors=rows[distracts],
        clutter=rows[~counted & ~distracts & (classes > 0)],
    )


def read_json(path: Path) -> Any:
    file_status(path)  # in someone else's folder it may be a pipe
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def _read_ignored(folder: Path, num_views: int) -> Tracks:
    files = view_files(folder) if folder.exists() else {}
    if max(files, default=0) >= num_views:
        raise InputError(f"{files[max(files)]} is for a view that has no file in gt/")
    return Tracks.concat(read_regions(path, view) for view, path in files.items())


def query_entry(query: LabelledQuery, everyone: Tracks) -> dict[str, Any]:
    """An entry of `queries.json`. It has frames only for the ids that it means for a while."""
    entry: dict[str, Any] = {"text": query.text}
    for rows, (whole, ranged) in zip((query.tracks, query.ignored), _KEYS, strict=True):
        own = RowSet.of(rows.tracklets())
        lacking = (RowSet.of(everyone.tracklets()) - own).tracklets().ids
        entry[whole] = np.setdiff1d(rows.ids, lacking).tolist()
        runs = own.tracklets().of_ids(lacking.tolist())
        ranges = np.c_[runs.firsts, runs.lasts, runs.views + 1]
        if len(runs):
            entry[ranged] = {n: ranges[own].tolist() for n, own in group_rows(runs.ids)}
    return entry


def _read_entries(path: Path, num_views: int) -> list[_Entry]:
    entries = read_json(path)
    if not isinstance(entries, list):
        raise InputError(f"{path} must hold a list of entries like {_ENTRY}")
    found: dict[str, _Entry] = {}
    for number, entry in enumerate(entries, 1):
        where = f"{path}, entry {number}"
        fields = entry if isinstance(entry, dict) else {}
        text, ids = fields.get("text"), fields.get("ids", [] if "frames" in fields else None)
        if not isinstance(text, str) or not sentence_key(text) or not isinstance(ids, list):
            raise InputError(f"{where}: expected a sentence and a list of ids, like {_ENTRY}")
        if sentence_key(text) in found:
            raise InputError(f"{where}: the sentence {text!r} occurs twice; merge the entries")
        meant, ignored = (_ranges(fields, *keys, where, num_views) for keys in _KEYS)
        found[sentence_key(text)] = _Entry(where, " ".join(text.split()), meant, ignored)
    return list(found.values())


def _ranges(fields: dict, whole: str, ranged: str, where: str, num_views: int) -> list[_Range]:
    ids, by_id = fields.get(whole, []), fields.get(ranged, {})
    if not isinstance(ids, list):
        raise InputError(f"{where}: {whole} must be a list of ids")
    if not (isinstance(by_id, dict) and all(isinstance(own, list) for own in by_id.values())):
        raise InputError(f"{where}: {ranged} must give each id its ranges, like {_FRAMES}")
    for person in ids:
        if type(person) not in (int, float):
            raise InputError(f"{where}: the id {json.dumps(person)[:30]} is not a number")
    ranges: list[_Range] = [(person, 0, math.inf, None) for person in ids]
    for name, listed in by_id.items():
        if not re.fullmatch(r"\s*-?\d{1,18}\s*", name, re.ASCII):
            raise InputError(f"{where}: the id {json.dumps(name)[:30]} is not a number")
        for extent in listed:
            is_valid = isinstance(extent, list) and len(extent) in (2, 3)
            if not (is_valid and all(type(n) is int for n in extent) and extent[0] <= extent[1]):
                raise InputError(
                    f"{where}: id {name} has the range {json.dumps(extent)[:30]}; write "
                    "[first, last] or [first, last, view] in whole numbers, the lower frame first"
                )
            first, last, view = extent[0], extent[1], extent[2] if extent[2:] else None
            if view is not None and not 1 <= view <= num_views:
                raise InputError(f"{where}: id {name} has a range in view {view}, which gt/ lacks")
            ranges.append((int(name), first, last, view))
    return ranges


def _queries(entries: list[_Entry], tracks: Tracks) -> list[LabelledQuery]:
    rows_of = dict(group_rows(tracks.ids))

    def mask(ranges: list[_Range], where: str) -> np.ndarray:
        chosen = np.zeros(len(tracks), bool)
        for person, first, last, view in ranges:
            if person not in rows_of:
                raise InputError(f"{where}: id {person} has no box in gt/")
            own = rows_of[person]
            own = own if view is None else own[tracks.views[own] == view - 1]
            chosen[own] |= (tracks.frames[own] >= first) & (tracks.frames[own] <= last)
        return chosen

    queries = []
    for entry in entries:
        meant, ignored = mask(entry.meant, entry.where), mask(entry.ignored, entry.where)
        queries.append(LabelledQuery(entry.text, tracks[meant], tracks[ignored & ~meant]))
    return queries
