"""A scene folder's labels: `gt/viewK.txt`, and optionally `ignore/viewK.txt` and `queries.json`."""

import json
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.formats.mot import read_classed_tracks, read_regions, view_files
from mmcrmot.io.text import read_text
from mmcrmot.io.video.sources import file_status
from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import LabelledQuery, Labels, Scene, Tracks

_ENTRY = '{"text": "A man in a red coat.", "ids": [1, 2]}'
# MOTChallenge's classes. TrackEval's distractors are riders, static people, lookalikes and
# reflections, and in MOT20 also vehicles without a motor, such as prams.
_PEDESTRIAN, _DISTRACTORS, _MOT20_DISTRACTORS = 1, (2, 7, 8, 12), (2, 6, 7, 8, 12)


def has_labels(scene_dir: str | Path) -> bool:
    folder = Path(scene_dir) / "gt"
    return folder.is_dir() and bool(view_files(folder))


def read_labels(scene_dir: str | Path, scene: Scene | None = None) -> Labels:
    """A scene's ground truth. Given the `scene`, boxes outside its images are reported too."""
    folder = Path(scene_dir)
    if not has_labels(folder):
        raise InputError(f"{folder} has no labels: expected gt/view1.txt, gt/view2.txt, ...")
    truth = read_truth(folder / "gt", scene)
    queries_file = folder / "queries.json"
    queries = _read_queries(queries_file, truth.tracks) if queries_file.exists() else []
    ignored = Tracks.concat([truth.ignored, _read_ignored(folder / "ignore", truth.num_views)])
    return replace(truth, queries=queries, ignored=ignored)


def read_truth(folder: Path, scene: Scene | None = None) -> Labels:
    """A plain folder of `viewK.txt` files."""
    sizes = {at: (view.width, view.height) for at, view in enumerate(scene.views if scene else ())}
    files = view_files(folder)
    for view in range(max(files, default=0) + 1):
        if view not in files:
            raise InputError(
                f"{folder} has no view{view + 1}.txt; a view that sees nobody needs an empty file"
            )
    parts = [read_classed_tracks(path, view, sizes.get(view)) for view, path in files.items()]
    rows, classes = zip(*parts, strict=True)
    return sort_truth(Tracks.concat(rows), np.concatenate(classes), len(files), folder)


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


def _read_queries(path: Path, tracks: Tracks) -> list[LabelledQuery]:
    entries = read_json(path)
    if not isinstance(entries, list):
        raise InputError(f"{path} must hold a list of entries like {_ENTRY}")
    labelled = set(tracks.ids.tolist())
    queries: dict[str, LabelledQuery] = {}
    for number, entry in enumerate(entries, 1):
        where = f"{path}, entry {number}"
        fields = entry if isinstance(entry, dict) else {}
        text, ids = fields.get("text"), fields.get("ids")
        if not isinstance(text, str) or not sentence_key(text) or not isinstance(ids, list):
            raise InputError(f"{where}: expected a sentence and a list of ids, like {_ENTRY}")
        if not isinstance(unknown := fields.get("ignore", []), list):
            raise InputError(f"{where}: ignore must be a list of ids")
        for person in ids + unknown:
            if type(person) not in (int, float):
                raise InputError(f"{where}: the id {json.dumps(person)[:30]} is not a number")
            if person not in labelled:
                raise InputError(f"{where}: id {person} has no box in gt/")
        if sentence_key(text) in queries:
            raise InputError(f"{where}: the sentence {text!r} occurs twice; merge the entries")
        queries[sentence_key(text)] = LabelledQuery(
            " ".join(text.split()), tracks.of_ids(ids), tracks.of_ids([*{*unknown} - {*ids}])
        )
    return list(queries.values())
