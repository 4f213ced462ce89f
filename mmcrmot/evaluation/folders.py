"""Cross-view scores of result folders: plain view files, `track` outputs, and CRTrack's layout."""

import re
import warnings
from dataclasses import replace
from pathlib import Path

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.evaluation.predictions import PredictionReader
from mmcrmot.evaluation.runs import read_run
from mmcrmot.evaluation.scenes import SceneScore, merge_scenes, score_scene
from mmcrmot.index.migration import stored_scene
from mmcrmot.index.store import Index
from mmcrmot.io.formats.mot import view_files
from mmcrmot.io.labels import has_labels, read_labels, read_truth
from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import Answer, LabelledQuery, Labels, SceneResult

# The CRTracker release appends ".:<ids>" to a folder's name; Windows turns the colon into "_".
RELEASE_SUFFIX = re.compile(r"\.[:_][0-9, ]*$")


def score_folders(
    gt: Path, pred: Path, protocol: str | None, reader: PredictionReader
) -> list[SceneScore]:
    """Score one labelled folder, or each of the labelled subfolders of `gt`, scene by scene.

    The protocol is by default "official" for CRTrack's layout, and "paper" for any other.
    """
    if _is_labelled(gt):
        name = gt.resolve().name
        # Alone, a description's folder differs from a scene such as "hall_2" only by its words.
        in_crtrack = " " in name and _is_description(gt.resolve(), pred)
        protocol = protocol or ("official" if in_crtrack else "paper")
        if _is_run(pred):
            return [_score_run(gt, pred, name, protocol, reader)]
        if pred.resolve().parent.name == "queries" and _is_run(pred.resolve().parent.parent):
            warnings.warn(
                f"{pred} answers one sentence; to score sentences, pass the whole track output",
                InputWarning,
                stacklevel=2,
            )
        return [_score_description(gt, pred, name, name, protocol, reader)]

    items = [folder for folder in subfolders(gt) if _is_labelled(folder)]
    if not items:
        raise InputError(
            f"{gt} holds no ground truth: expected view1.txt, gt/view1.txt or <name>/gt/View1.txt"
            " (for <video>/<slug>/gt.txt, pass --metric hota)"
        )
    candidates: dict[str, list[Path]] = {}
    for folder in subfolders(pred):
        candidates.setdefault(_item_key(folder), []).append(folder)
    if not any(_item_key(item) in candidates for item in items):
        raise InputError(f"{pred} has no folder named like those in {gt}, such as {items[0].name}")

    pairs = [(i, _prediction_folder(i, pred, candidates.get(_item_key(i), []))) for i in items]
    protocol = protocol or ("official" if all(_is_description(*p) for p in pairs) else "paper")
    scores = []
    for item, folder in pairs:
        if _is_run(folder):
            scores.append(_score_run(item, folder, item.name, protocol, reader))
        else:
            scene, _, text = item.name.partition("_")
            score = _score_description(item, folder, scene, text or scene, protocol, reader)
            scores.append(replace(score, everyone=None))
    return merge_scenes(scores)


def subfolders(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.is_dir())
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None


def _is_labelled(folder: Path) -> bool:
    return has_labels(folder) or bool(view_files(folder))


def _is_run(folder: Path) -> bool:
    return (folder / "tracks").is_dir()


def _is_description(gt: Path, pred: Path) -> bool:
    """Whether `gt` is CRTrack's `<scene>_<description>`, which has no sentences or videos."""
    is_scene = (gt / "queries.json").exists() or any(
        path.suffix.lower() != ".txt" for path in gt.glob("view1*", case_sensitive=False)
    )
    return "_" in gt.name and not is_scene and not _is_run(pred)


def _item_key(folder: Path) -> str:
    return sentence_key(RELEASE_SUFFIX.sub("", folder.name))


def _prediction_folder(item: Path, pred: Path, candidates: list[Path]) -> Path:
    if (pred / item.name) in candidates or not candidates:
        return pred / item.name
    if len(candidates) > 1:
        raise InputError(f"{candidates[0]} and {candidates[1].name} both answer {item.name}")
    return candidates[0]


def _read_labels(folder: Path) -> Labels:
    return read_labels(folder) if has_labels(folder) else read_truth(folder)


def _score_description(
    gt: Path, pred: Path, scene: str, text: str, protocol: str, reader: PredictionReader
) -> SceneScore:
    """All rows of `gt` are the people to find."""
    labels = _read_labels(gt)
    tracks = reader.read_views(pred, labels.tracks, labels.num_views)
    return score_scene(
        SceneResult(tracks, [Answer(text, tracks, {})]),
        replace(labels, queries=[LabelledQuery(text, labels.tracks)]),
        protocol,
        name=scene,
    )


def _score_run(
    gt: Path, run: Path, name: str, protocol: str, reader: PredictionReader
) -> SceneScore:
    result, labels = read_run(run, _read_labels(gt), reader)
    if not (index := Index(run / "index")).exists():
        return score_scene(result, labels, protocol, name=name)
    with index.reading():  # its times are first used here
        return score_scene(result, labels, protocol, stored_scene(index), name)
