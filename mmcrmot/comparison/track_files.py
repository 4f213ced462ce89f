"""Another program's track files, found by the names of scenes and sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mmcrmot.comparison.rows import Outcome, scored
from mmcrmot.datasets.base import LabelledScene
from mmcrmot.errors import InputError
from mmcrmot.evaluation.folders import RELEASE_SUFFIX, subfolders
from mmcrmot.evaluation.predictions import PredictionReader
from mmcrmot.io.formats.mot import view_files
from mmcrmot.structures import Answer, SceneResult, Tracks

_KITTI_FILE = "predict.txt"


@dataclass(frozen=True)
class TrackFiles:
    """A folder of everyone's tracks, of each sentence's, or of both.

    Everyone is in `<scene>/viewK.txt` or `<scene>.txt`. A sentence is in `<scene>/<sentence>/` or
    `<scene>_<sentence>/`, as `viewK.txt` or `predict.txt`. A lone scene needs no `<scene>/`.

    Attributes:
        box_format, allow_missing: as for `PredictionReader`.
    """

    label: str
    folder: Path
    box_format: str | None = None
    allow_missing: bool = False


def score_track_files(
    entry: TrackFiles, scenes: Sequence[LabelledScene], protocol: str
) -> list[Outcome]:
    """Tracks that some scenes have are needed for all, or means would cover different scenes."""
    reader = PredictionReader(entry.box_format, entry.allow_missing)
    folders = [entry.folder / item.name for item in scenes]
    if len(scenes) == 1 and not folders[0].is_dir():
        folders = [entry.folder]
    pairs = list(zip(scenes, folders, strict=True))
    everyone = [_everyone(entry.folder, *pair) for pair in pairs]
    sentences = [_sentences(entry.folder, *pair) for pair in pairs]
    has_everyone, has_answers = any(everyone), any(map(any, sentences))
    if not (has_everyone or has_answers):
        name = scenes[0].name
        raise InputError(
            f"{entry.folder} holds no track files of the test set, such as {name}/view1.txt, "
            f"{name}.txt or {name}/<sentence>/view1.txt"
        )

    outcomes = []
    for (item, folder), path, answered in zip(pairs, everyone, sentences, strict=True):
        tracks = _read(reader, path or folder, item, item.labels.tracks) if has_everyone else None
        labels = item.labels if has_answers else replace(item.labels, queries=[])
        answers = [
            Answer(query.text, _read(reader, found, item, query.tracks, query.text), {})
            for query, found in zip(labels.queries, answered, strict=False)
        ]
        result = SceneResult(Tracks.empty() if tracks is None else tracks, answers)
        outcome = scored(folder, result, replace(item, labels=labels), protocol)
        if tracks is None:
            outcome = replace(outcome, score=replace(outcome.score, everyone=None))
        outcomes.append(outcome)
    return outcomes


def _everyone(root: Path, item: LabelledScene, folder: Path) -> Path | None:
    if folder.is_dir() and view_files(folder):
        return folder
    return file if (file := root / f"{item.name}.txt").is_file() else None


def _sentences(root: Path, item: LabelledScene, folder: Path) -> list[Path | None]:
    """Each sentence's folder or file. Only the words of a folder's name count."""
    prefix, candidates = f"{item.name}_", dict[tuple[str, ...], list[Path]]()
    flat = [path for path in subfolders(root) if path.name.startswith(prefix)]
    for path in {*flat, *(subfolders(folder) if folder.is_dir() else ())}:
        words = _words(RELEASE_SUFFIX.sub("", path.name).removeprefix(prefix))
        candidates.setdefault(words, []).append(path)

    def find(text: str) -> Path | None:
        if _words(text) not in candidates:
            return None
        first, *others = sorted(candidates[_words(text)])
        if others:
            raise InputError(f"both {first} and {others[0]} answer {text!r}; remove one")
        return first / _KITTI_FILE if (first / _KITTI_FILE).is_file() else first

    return [find(query.text) for query in item.labels.queries]


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def _read(
    reader: PredictionReader, path: Path | None, item: LabelledScene, truth: Tracks, text: str = ""
) -> Tracks:
    """The rows that lie in the test set's frames."""
    if path is None:
        if reader.allow_missing:
            return Tracks.empty()
        raise InputError(
            f"no folder answers {text!r} in {item.name}; to score it as empty, pass --allow-missing"
        )
    if not path.is_file():
        tracks = reader.read_views(path, truth, item.labels.num_views)
    elif item.labels.num_views == 1:
        tracks = reader.read(path, truth)
    else:
        raise InputError(f"{path} holds one view, but {item.name} has {item.labels.num_views}")
    return item.filmed(tracks)
