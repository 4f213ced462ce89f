"""Feeding a stream of crops to a scorer."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.structures import Detections


class Cut(NamedTuple):
    """An RGB crop, the one detection that it was cut from, and whose it is."""

    crop: np.ndarray
    detection: Detections
    identity: int


def describe(scorer: Scorer, cuts: Iterable[Cut]) -> Iterator[Evidence]:
    """A row of evidence for each cut, with its `uids`, `views` and `ids`; a few rows at a time."""
    stream = _in_pairs(cuts) if scorer.takes_pairs else iter(cuts)
    while batch := list(islice(stream, 8 * scorer.batch_size)):
        crops, found, ids = zip(*batch, strict=True)
        detections = Detections.concat(found)
        evidence = scorer.encode(crops, detections)
        evidence |= {"uids": detections.uids, "views": detections.views, "ids": np.array(ids)}
        _, distinct = np.unique(detections.uids, return_index=True)
        yield {name: column[distinct] for name, column in evidence.items()}


def joined_evidence(parts: Iterable[Evidence]) -> Evidence:
    batches = list(parts)
    names = batches[0] if batches else {}
    return {name: np.concatenate([batch[name] for batch in batches]) for name in names}


def _in_pairs(cuts: Iterable[Cut]) -> Iterator[Cut]:
    """Each cut beside another of its identity and view or, if there is none, beside itself."""
    waiting: dict[tuple[int, int], Cut] = {}
    for cut in cuts:
        owner = cut.identity, int(cut.detection.views[0])
        if owner in waiting:
            yield from (waiting.pop(owner), cut)
        else:
            waiting[owner] = cut
    for cut in waiting.values():
        yield from (cut, cut)
