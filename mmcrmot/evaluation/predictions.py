"""Prediction files, read with a check that they use the same box convention as the truth."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.evaluation.matching import MATCH_IOU, find_overlaps
from mmcrmot.io.formats.mot import read_tracks, view_files
from mmcrmot.structures import Tracks
from mmcrmot.structures.boxes import box_areas, box_sizes, xywh_to_xyxy, xyxy_to_xywh


@dataclass(frozen=True)
class PredictionReader:
    """How to read predictions.

    Attributes:
        box_format: "xywh" or "xyxy". None means "xywh", but refuses files that fit the ground
            truth far better as corners; with a stated format, that is only a warning.
        allow_missing: read a missing file as empty.
    """

    box_format: str | None = None
    allow_missing: bool = False

    def read_views(self, folder: Path, truth: Tracks, num_views: int) -> Tracks:
        files = view_files(folder) if folder.exists() or not self.allow_missing else {}
        if max(files, default=0) >= num_views:
            warnings.warn(
                f"{files[max(files)]} is not scored: the ground truth ends at view {num_views}",
                InputWarning,
                stacklevel=2,
            )
        return Tracks.concat(
            self.read(files.get(view, folder / f"view{view + 1}.txt"), truth, view)
            for view in range(num_views)
        )

    def read(self, path: Path, truth: Tracks, view: int = 0) -> Tracks:
        if not path.exists():
            if self.allow_missing:
                return Tracks.empty()
            raise InputError(f"{path} is missing; to score it as empty, pass --allow-missing")
        predicted = read_tracks(path, view, self.box_format or "xywh")
        if len(predicted):
            self._check_convention(path, truth.in_view(view), predicted)
        return predicted

    def _check_convention(self, path: Path, truth: Tracks, predicted: Tracks) -> None:
        if self.box_format == "xyxy":
            cure = f"{path} seems to hold widths and heights, not corners; drop --pred-format xyxy"
            if np.mean(box_areas(predicted.boxes) == 0) > 0.5:
                raise InputError(cure)
            if _fits_better(truth, predicted, xywh_to_xyxy(predicted.boxes)):
                warnings.warn(cure, InputWarning, stacklevel=2)
        elif _fits_as_corners(truth, predicted):
            cure = f"{path} seems to hold corners (left, top, right, bottom); pass --pred-format"
            if self.box_format is None:
                raise InputError(f"{cure} xyxy, or xywh if it does hold widths and heights")
            warnings.warn(f"{cure} xyxy", InputWarning, stacklevel=2)
        if _fits_as_corners(predicted, truth):
            warnings.warn(
                f"the ground truth for {path} seems to hold corners, not widths and heights",
                InputWarning,
                stacklevel=2,
            )


def _fits_as_corners(reference: Tracks, tracks: Tracks) -> bool:
    """Whether rows read as widths and heights match far more boxes when read as corners."""
    written = xyxy_to_xywh(tracks.boxes)
    possible = np.count_nonzero(np.all(box_sizes(written) > 0, axis=1))
    return bool(possible > len(tracks) / 2) and _fits_better(reference, tracks, written)


def _fits_better(reference: Tracks, tracks: Tracks, other_boxes: np.ndarray) -> bool:
    as_read, otherwise = (
        find_overlaps(reference, rows, MATCH_IOU).iou.sum()
        for rows in (tracks, replace(tracks, boxes=other_boxes))
    )
    return bool(otherwise > 1.25 * as_read + 0.02 * min(len(reference), len(tracks)))
