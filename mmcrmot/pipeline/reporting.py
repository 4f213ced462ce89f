"""Writing a results folder's `report.html`."""

import warnings
from collections import deque
from contextlib import suppress
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputWarning
from mmcrmot.index.classes import class_indexes
from mmcrmot.index.manifest import video_problem
from mmcrmot.index.owned_folder import MOSAIC, REPORT
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.index.store import DamagedIndexError, Index
from mmcrmot.index.stored_tracks import all_classes
from mmcrmot.index.summary import spans_of
from mmcrmot.io.atomic import atomic_path
from mmcrmot.io.digests import value_digest
from mmcrmot.io.thumbnails import Thumbnail, ThumbnailStore
from mmcrmot.pipeline.thumbnails import best_crops
from mmcrmot.structures import Scene, SceneResult, Tracks
from mmcrmot.visualization.report import Verdict, people_to_show, render_report


def write_report(folder: ResultsFolder, scene: Scene, result: SceneResult) -> None:
    """The page of a folder that `result` has been saved to, with its earlier sentences too.

    The videos are read only if the index lacks the thumbnails.
    """

    def mosaic_in(place: Path) -> str | None:
        path = place / MOSAIC
        return path.relative_to(folder.root).as_posix() if path.exists() else None

    def scores_path(text: str) -> Path:
        return folder.index.folder / "scores" / f"{value_digest(summary['run'], text)[:32]}.npy"

    summary = folder.summary()
    for answer in result.answers:
        with atomic_path(scores_path(answer.text)) as partial, partial.open("wb") as file:
            np.save(file, np.array([list(answer.scores), list(answer.scores.values())], float))
    entries = summary["queries"]
    current = {scores_path(entry["text"]) for entry in entries}
    for stale in set(folder.index.folder.glob("scores/*")) - current:
        stale.unlink()

    ranked = [_by_id(entry["identities"] + entry["near_misses"]) for entry in entries]
    tracks = all_classes(scene, result)
    shown = people_to_show(tracks.tracklets(), list(map(list, ranked)))
    verdicts = [
        Verdict(
            entry["text"],
            list(_by_id(entry["identities"])),
            list(_by_id(entry["near_misses"])),
            _read_scores(scores_path(entry["text"]), shown) | scores,
            mosaic_in(folder.query_folder(entry["text"])),
            entry.get("read_as", ""),
            entry.get("unchecked", ()),
            entry.get("refusal"),
            {item["id"]: spans_of(item) for item in entry["identities"]},
        )
        for entry, scores in zip(entries, ranked, strict=True)
    ]
    digests = [view["digest"] for view in summary["views"]]
    scene = scene.with_turns(result.turns)
    thumbnails = indexed_thumbnails(folder.index, shown) or find_thumbnails(
        folder.index.folder, scene, digests, tracks, shown
    )
    mosaic = mosaic_in(folder.root / "tracks")
    classes = {
        identity: name
        for name, own in result.classes.items()
        for identity in own.tracklets().of_ids(shown).ids.tolist()
    }
    page = render_report(scene, tracks, thumbnails, verdicts, mosaic, summary["notes"], classes)
    folder.write(folder.root / REPORT, page)


def _by_id(listed: list[dict]) -> dict[int, float]:
    return {item["id"]: item["score"] for item in listed}


def _read_scores(path: Path, wanted: list[int]) -> dict[int, float]:
    """Empty if the file is lost; the page then shows the scores that `results.json` has."""
    with suppress(Exception):  # NumPy has many ways to refuse a damaged header
        ids, scores = np.load(path)
        kept = np.isin(ids, wanted)
        return dict(zip(ids[kept].astype(int).tolist(), scores[kept].tolist(), strict=True))
    return {}


def indexed_thumbnails(index: Index, ids: list[int]) -> dict[int, list[Thumbnail]] | None:
    """Those that were kept with the crop features, if any were."""
    with suppress(DamagedIndexError), index.reading():
        found = index.thumbnails(ids)
        for other in class_indexes(index).values():
            found |= {identity: own for identity, own in other.thumbnails(ids).items() if own}
        if any(found.values()):
            return found
    return None


def find_thumbnails(
    folder: Path, scene: Scene, digests: list[str], tracks: Tracks, ids: list[int]
) -> dict[int, list[Thumbnail]]:
    """Those of `ids` in the folder's store, which is filled from the videos if need be."""
    if not ids:
        return {}
    store = ThumbnailStore(folder, digests, tracks)
    if (found := store.read(ids)) is not None:
        return found
    if not video_problem(scene, digests):
        deque(best_crops(scene, tracks, store), maxlen=0)
    else:
        message = f"{REPORT} has no crops: the index has none, and the videos have gone or changed"
        warnings.warn(message, InputWarning, stacklevel=2)
    return store.read(ids) or {identity: [] for identity in ids}
