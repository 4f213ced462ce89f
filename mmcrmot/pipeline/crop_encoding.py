"""Feeding a stream of crops to a scorer."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mmcrmot.index.tables import Columns
from mmcrmot.structures import Detections

if TYPE_CHECKING:
    from mmcrmot.models.scorers.base import Scorer


class Crop(NamedTuple):
    """An RGB image, the one detection that it was cut from, and whose it is."""

    image: np.ndarray
    detection: Detections
    identity: int


def encode_crops(scorer: Scorer, crops: Iterable[Crop]) -> Iterator[Columns]:
    """A row of evidence for each crop, with its `uids`, `views` and `ids`; a few rows at a time."""
    stream = _in_pairs(crops) if scorer.takes_pairs else iter(crops)
    while batch := list(islice(stream, 8 * scorer.batch_size)):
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
