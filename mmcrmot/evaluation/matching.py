"""Which boxes overlap, and one-to-one matchings among them, for all frames at once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mmcrmot.ops.assignment import best_matching
from mmcrmot.structures import LabelledQuery, Labels, Tracks
from mmcrmot.structures.boxes import elementwise_iou
from mmcrmot.structures.scene import MAX_VIEWS
from mmcrmot.structures.table import Table

MATCH_IOU = 0.5
_PAIRS_PER_CHUNK = 1 << 18


@dataclass(frozen=True, eq=False)
class Overlaps(Table):
    """Pairs of boxes in one frame of one view, ordered by true row.

    Attributes:
        true_rows, predicted_rows: (E,) positions in the two `Tracks`.
        iou: (E,) above 0.
    """

    true_rows: np.ndarray
    predicted_rows: np.ndarray
    iou: np.ndarray


def find_overlaps(truth: Tracks, predicted: Tracks, min_iou: float = 0.0) -> Overlaps:
    images = predicted.frames * MAX_VIEWS + predicted.views
    order = np.argsort(images, kind="stable")
    images, true_images = images[order], truth.frames * MAX_VIEWS + truth.views
    starts = np.searchsorted(images, true_images)
    counts = np.searchsorted(images, true_images, "right") - starts
    pairs_before = np.cumsum(counts) - counts
    lefts, rights = predicted.boxes[order, 0], predicted.boxes[order, 2]

    # Chunks bound the memory: a crowd has far more pairs than overlaps.
    cuts = np.flatnonzero(np.diff(pairs_before // _PAIRS_PER_CHUNK)) + 1
    parts = []
    for first, end in pairwise([0, *cuts.tolist(), len(truth)]):
        rows = np.repeat(np.arange(first, end), counts[first:end])
        ranks = np.arange(len(rows)) + pairs_before[rows[:1]] - pairs_before[rows]
        places = starts[rows] + ranks
        near = (lefts[places] < truth.boxes[:, 2][rows]) & (
            rights[places] > truth.boxes[:, 0][rows]
        )
        rows, columns = rows[near], order[places[near]]
        iou = elementwise_iou(_gather(truth.boxes, rows), _gather(predicted.boxes, columns))
        kept = (iou > 0) & (iou >= min_iou)
        parts.append((rows[kept], columns[kept], iou[kept]))
    return Overlaps(*map(np.concatenate, zip(*parts, strict=True)))


def _gather(boxes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    # Column-major, because arithmetic on the columns of a row-major (N, 4) array is much slower.
    return np.asfortranarray(boxes.take(rows, axis=0))


def drop_ignored(predicted: Tracks, labels: Labels, query: LabelledQuery | None = None) -> Tracks:
    """Without the boxes that the labels excuse and, given a `query`, those that it ignores."""
    predicted = _drop_matches(_drop_distracted(predicted, labels), labels.ignored, labels.tracks)
    return _drop_matches(predicted, query.ignored, query.tracks) if query else predicted


def _drop_matches(predicted: Tracks, ignored: Tracks, truth: Tracks) -> Tracks:
    """Without the boxes that match an ignore box and no true one."""
    if not len(ignored):
        return predicted
    kept = np.ones(len(predicted), bool)
    kept[find_overlaps(ignored, predicted, MATCH_IOU).predicted_rows] = False
    kept[find_overlaps(truth, predicted, MATCH_IOU).predicted_rows] = True
    return predicted[kept]


def _drop_distracted(predicted: Tracks, labels: Labels) -> Tracks:
    """TrackEval's step: match boxes one to one with all classes, and drop those on distractors."""
    if not len(labels.distractors):
        return predicted
    objects = Tracks.concat([labels.distractors, labels.tracks, labels.clutter])
    overlaps = find_overlaps(objects, predicted, MATCH_IOU)
    matches = overlaps[best_matching(overlaps.true_rows, overlaps.predicted_rows, overlaps.iou)]
    kept = np.ones(len(predicted), bool)
    kept[matches.predicted_rows[matches.true_rows < len(labels.distractors)]] = False
    return predicted[kept]


@dataclass(frozen=True, eq=False)
class IdPairs:
    """The distinct pairs of a true and a predicted id among some overlaps.

    Attributes:
        of_overlap: (E,) the pair that each overlap belongs to.
        true_ids, predicted_ids: (P,) each pair's ids, renumbered from 0 in their own order.
        true_lengths, predicted_lengths: (P,) how many rows those ids have.
    """

    of_overlap: np.ndarray
    true_ids: np.ndarray
    predicted_ids: np.ndarray
    true_lengths: np.ndarray
    predicted_lengths: np.ndarray


def pair_ids(truth: Tracks, predicted: Tracks, overlaps: Overlaps) -> IdPairs:
    true_ids, true_lengths = _renumber(truth.ids, overlaps.true_rows)
    predicted_ids, predicted_lengths = _renumber(predicted.ids, overlaps.predicted_rows)
    width = max(len(predicted_lengths), 1)
    codes = true_ids * width + predicted_ids
    distinct = np.unique(codes)
    first, second = np.divmod(distinct, width)
    return IdPairs(
        np.searchsorted(distinct, codes),
        first,
        second,
        true_lengths[first],
        predicted_lengths[second],
    )


def _renumber(ids: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, lengths = np.unique(ids, return_counts=True)
    return np.searchsorted(distinct, ids[rows]), lengths
