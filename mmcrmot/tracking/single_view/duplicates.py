"""Duplicate tracks: two that take turns on one person.

When a person stretches or is half hidden, a detector wavers between two boxes for them. Each can
start a track, and since the two overlap in time, they would pass for two people.
"""

import numpy as np

from mmcrmot.ops.clustering import Links
from mmcrmot.ops.grouping import best_partners, group_ends, joined, spans
from mmcrmot.structures.boxes import elementwise_iou
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.detection_table import Sightings
from mmcrmot.tracking.single_view.tracker import Chains

_SAME_PLACE = 0.5  # mean IoU, over the time that both tracks last
_BOTH_SURE_SHARE = 0.25  # of that time; real companions get a confident box each far more often


def merge_duplicates(seen: Sightings, chains: Chains) -> tuple[Sightings, Chains]:
    """Make one track of each such two. Where both have a box, the surer one stays."""
    tracks = chains.labels()
    duplicates = _duplicates(seen, tracks)
    best = best_partners(duplicates.first, duplicates.second, duplicates.odds)
    tracks = joined(tracks.max() + 1, duplicates.first[best], duplicates.second[best])[tracks]
    order = np.lexsort((-seen.scores, seen.turns, tracks))
    repeated = (np.diff(tracks[order]) == 0) & (np.diff(seen.turns[order]) == 0)
    order = order[np.append(True, ~repeated)]
    following = np.full(len(seen), -1)
    following[order[:-1]] = np.where(np.diff(tracks[order]) == 0, order[1:], -1)
    fused = Chains(following, np.where(following == chains.following, chains.certainty, 0))
    kept = np.isin(np.arange(len(seen)), order)
    return seen[kept], fused.of(kept)


def _duplicates(seen: Sightings, tracks: np.ndarray) -> Links:
    """Pairs of tracks, and by how much their overlap exceeds the least for duplicates."""
    starts, ends = (seen.turns[rows] for rows in group_ends(tracks, seen.times))
    # A box for each track in each sampled frame, by interpolation along all tracks laid end to end.
    owners, turns = spans(starts, ends + 1)
    places = np.searchsorted(owners, tracks) + seen.turns - starts[tracks]
    order = np.argsort(places)
    boxes = np.column_stack(
        [np.interp(np.arange(len(owners)), places[order], side) for side in seen.boxes[order].T]
    )
    sure, views = np.zeros(len(owners), bool), np.zeros(len(starts), np.int64)
    sure[places], views[tracks] = seen.confident, seen.views

    touching = []
    for _, rows in group_rows(turns * (views.max() + 1) + views[owners]):
        touching.append(
            rows[np.argwhere(np.triu(elementwise_iou(boxes[rows, None], boxes[None, rows]), 1))]
        )
    a, b = np.concatenate(touching).T
    overlap = Links(owners[a], owners[b], elementwise_iou(boxes[a], boxes[b])).summed()
    both_sure = Links(owners[a], owners[b], 1.0 * (sure[a] & sure[b])).summed().odds
    a, b = overlap.first, overlap.second
    frames = np.minimum(ends[a], ends[b]) - np.maximum(starts[a], starts[b]) + 1
    excess = overlap.odds / frames - _SAME_PLACE
    duplicate = (excess > 0) & (both_sure <= _BOTH_SURE_SHARE * frames)
    return Links(a[duplicate], b[duplicate], excess[duplicate])
