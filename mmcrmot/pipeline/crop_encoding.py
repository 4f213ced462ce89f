"""Cutting crops out of a video, and feeding a stream of them to a scorer."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mmcrmot.index.tables import Columns
from mmcrmot.io.video.frames import FrameReader, read_straight
from mmcrmot.structures import Detections
from mmcrmot.structures.tracks import group_rows
from mmcrmot.workers import check_stopped

if TYPE_CHECKING:
    from mmcrmot.models.scorers.base import Scorer


class Crop(NamedTuple):
    """An RGB image, the one detection that it was cut from, and whose it is."""

    image: np.ndarray
    detection: Detections
    identity: int


#: Takes an RGB frame and one box, as `crop_box` does.
type Cropper = Callable[[np.ndarray, np.ndarray], np.ndarray]


def cut_crops(
    reader: FrameReader, frames: np.ndarray, boxes: np.ndarray, cut: Cropper
) -> Iterator[tuple[int, np.ndarray]]:
    """Each straightened box's position and crop, in order of frames. Each is decoded once."""
    reader.plan(frames.tolist())
    for frame, rows in group_rows(frames):
        check_stopped()
        image = read_straight(reader, frame)
        for row in rows.tolist():
            yield row, cut(image, boxes[row])


def encode_crops(scorer: Scorer, crops: Iterable[Crop]) -> Iterator[Columns]:
    """A row of evidence for each crop, with its `uids`, `views` and `ids`; a few rows at a time."""
    stream = _in_pairs(crops) if scorer.takes_pairs else iter(crops)
    size = scorer.batch_size + (scorer.takes_pairs and scorer.batch_size % 2)
    while batch := list(islice(stream, size)):
        images, found, ids = zip(*batch, strict=True)
        detections = Detections.concat(found)
        evidence = scorer.encode(images, detections)
        evidence |= {"uids": detections.uids, "views": detections.views, "ids": np.array(ids)}
        _, distinct = np.unique(detections.uids, return_index=True)
        yield {name: column[distinct] for name, column in evidence.items()}


def _in_pairs(crops: Iterable[Crop]) -> Iterator[Crop]:
    """Each crop beside another of its identity and view or, if there is none, beside itself."""
    waiting: dict[tuple[int, int], Crop] = {}
    for crop in crops:
        owner = crop.identity, int(crop.detection.views[0])
        if owner in waiting:
            yield from (waiting.pop(owner), crop)
        else:
            waiting[owner] = crop
    for crop in waiting.values():
        yield from (crop, crop)
