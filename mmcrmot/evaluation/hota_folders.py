"""HOTA of result folders in Refer-KITTI's layout: `<video>/<slug>/gt.txt` and `predict.txt`."""

import warnings
from dataclasses import replace
from pathlib import Path

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.evaluation.folders import subfolders
from mmcrmot.evaluation.hota import HotaScore, hota_score
from mmcrmot.evaluation.matching import drop_ignored, find_overlaps
from mmcrmot.evaluation.predictions import PredictionReader
from mmcrmot.io.formats.mot import read_classed_tracks
from mmcrmot.io.labels import sort_truth
from mmcrmot.io.text import read_text
from mmcrmot.structures import Tracks

_FRAME_SHIFTS = {"as-written": 0, "legacy-to-corrected": 1, "corrected-to-legacy": -1}
_CLOSE_IOU = 0.85


def read_hota_pairs(
    gt: Path, pred: Path, reader: PredictionReader, seqmap: Path | None = None
) -> dict[str, tuple[Tracks, Tracks]]:
    """True and predicted rows by `<video>+<slug>`: all sequences, or those that `seqmap` lists."""
    pairs = {}
    for video, slug in read_seqmap(seqmap) if seqmap else _find_sequences(gt, pred):
        true_file, predicted_file = (
            gt / video / slug / "gt.txt",
            pred / video / slug / "predict.txt",
        )
        labels = sort_truth(*read_classed_tracks(true_file), 1, true_file.parent)
        truth = labels.tracks[labels.tracks.scores != 0]
        predicted = reader.read(predicted_file, truth)
        for path, rows in (true_file, truth), (predicted_file, predicted):
            if (rows.frames == 0).any():
                raise InputError(f"{path} has a frame 0; in this layout, image k is frame k + 1")
        # In this layout a row that is only flagged 0 excuses no box.
        pairs[f"{video}+{slug}"] = (
            truth,
            drop_ignored(predicted, replace(labels, ignored=Tracks.empty())),
        )
    return pairs


def score_hota_pairs(
    pairs: dict[str, tuple[Tracks, Tracks]], frame_offset: str = "as-written"
) -> dict[str, HotaScore]:
    """Score each pair, after the conversion of its ground truth that `frame_offset` names."""
    shift = _FRAME_SHIFTS[frame_offset]
    if not shift:
        _report_offset(list(pairs.values()))
    return {
        name: hota_score(_shifted(truth, shift), predicted)
        for name, (truth, predicted) in pairs.items()
    }


def _shifted(tracks: Tracks, frames: int) -> Tracks:
    return replace(tracks, frames=tracks.frames + frames)[tracks.frames + frames >= 1]


def _report_offset(pairs: list[tuple[Tracks, Tracks]]) -> None:
    def close_boxes(shift: int) -> int:
        return sum(
            len(find_overlaps(_shifted(truth, shift), predicted, _CLOSE_IOU).iou)
            for truth, predicted in pairs
        )

    if close_boxes(1) > 1.5 * close_boxes(0) + 10:
        warnings.warn(
            "the true boxes fit the predictions far better one frame later, so they seem to have "
            "the legacy frame offset; --frame-offset legacy-to-corrected moves them",
            InputWarning,
            stacklevel=2,
        )


def _find_sequences(gt: Path, pred: Path) -> list[tuple[str, str]]:
    def holding(root: Path, name: str) -> list[tuple[str, str]]:
        folders = (folder for video in subfolders(root) for folder in subfolders(video))
        return [(path.parent.name, path.name) for path in folders if (path / name).exists()]

    sequences = holding(gt, "gt.txt")
    if not sequences:
        raise InputError(f"{gt} holds no ground truth: expected <video>/<slug>/gt.txt")
    if extra := sorted(set(holding(pred, "predict.txt")) - set(sequences)):
        warnings.warn(
            f"{len(extra)} predictions have no gt.txt and are not scored: {'/'.join(extra[0])}",
            InputWarning,
            stacklevel=2,
        )
    return sequences


def read_seqmap(path: Path) -> list[tuple[str, str]]:
    sequences = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        video, _, slug = line.strip().partition("+")
        if video and slug:
            sequences.append((video, slug))
        elif line.strip():
            raise InputError(f"{path}, line {number}: expected <video>+<slug>")
    if not sequences:
        raise InputError(f"{path} lists no sequence")
    return sequences
