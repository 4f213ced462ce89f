"""Duplicate tracks: two that take turns on one person, and one on a part of another.

When a person stretches or is half hidden, a detector wavers between two boxes for them. Each can
start a track, and since the two overlap in time, they would pass for two people.
"""

import numpy as np

from mmcrmot.ops.assignment import mutual_best_partners
from mmcrmot.ops.clustering import Links
from mmcrmot.ops.grouping import group_ends, joined, spans
from mmcrmot.ops.interpolation import interpolate
from mmcrmot.structures.boxes import box_areas, elementwise_iou, intersection_areas
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.detection_table import DUPLICATE_IOU, DetectionTable
from mmcrmot.tracking.single_view.tracker import TrackletLinks

_BOTH_CONFIDENT_SHARE = 0.25  # of the time that both last; real companions have far more
_PART_INSIDE = 0.7  # the mean share of a part's boxes that lies in its person's


def merge_duplicates(
    detections: DetectionTable, links: TrackletLinks
) -> tuple[DetectionTable, TrackletLinks]:
    """Make one track of each such two. Where both have a box, the higher score stays.

    A part that is too unlike its person's boxes to stand in for them is dropped.
    """
    tracks = links.labels()
    duplicates, parts = _duplicates(detections, tracks)
    best = mutual_best_partners(duplicates.first, duplicates.second, duplicates.affinity)
    dropped = np.isin(
        tracks, np.setdiff1d(parts, [duplicates.first[best], duplicates.second[best]])
    )
    tracks = joined(tracks.max() + 1, duplicates.first[best], duplicates.second[best])[tracks]
    order = np.lexsort((-detections.scores, detections.samples, tracks))
    repeated = (np.diff(tracks[order]) == 0) & (np.diff(detections.samples[order]) == 0)
    order = order[np.append(True, ~repeated) & ~dropped[order]]
    successors = np.full(len(detections), -1)
    successors[order[:-1]] = np.where(np.diff(tracks[order]) == 0, order[1:], -1)
    fused = TrackletLinks(successors, np.where(successors == links.successors, links.margin, 0))
    kept = np.isin(np.arange(len(detections)), order)
    return detections[kept], fused.of(kept)


def _duplicates(detections: DetectionTable, tracks: np.ndarray) -> tuple[Links, np.ndarray]:
    """Pairs of tracks, with by how much their overlap exceeds the least for duplicates; and the
    tracks that stay inside another."""
    starts, ends = (detections.samples[rows] for rows in group_ends(tracks, detections.times))
    # A box for each track in each sampled frame, by interpolation along all tracks laid end to end.
    owners, samples = spans(starts, ends + 1)
    places = np.searchsorted(owners, tracks) + detections.samples - starts[tracks]
    order = np.argsort(places)
    boxes = interpolate(np.arange(len(owners)), places[order], detections.boxes[order])
    confident, views = np.zeros(len(owners), bool), np.zeros(len(starts), np.int64)
    confident[places], views[tracks] = detections.confident, detections.views

    touching = []
    for _, rows in group_rows(samples * (views.max() + 1) + views[owners]):
        touching.append(
            rows[np.argwhere(np.triu(elementwise_iou(boxes[rows, None], boxes[None, rows]), 1))]
        )
    a, b = np.concatenate(touching).T
    first, second = owners[a], owners[b]
    areas = box_areas(boxes)
    inside = intersection_areas(boxes[a], boxes[b]) / np.minimum(areas[a], areas[b])
    overlap, both_confident, first_inside, second_inside = (
        Links(first, second, values).summed()
        for values in (
            elementwise_iou(boxes[a], boxes[b]),
            1.0 * (confident[a] & confident[b]),
            inside * (areas[a] < areas[b]),
            inside * (areas[a] > areas[b]),
        )
    )
    a, b = overlap.first, overlap.second
    frames = np.minimum(ends[a], ends[b]) - np.maximum(starts[a], starts[b]) + 1
    take_turns = both_confident.affinity <= _BOTH_CONFIDENT_SHARE * frames
    excess = overlap.affinity / frames - DUPLICATE_IOU
    parts = [
        own[take_turns & (total.affinity > _PART_INSIDE * (ends - starts + 1)[own])]
        for own, total in ((a, first_inside), (b, second_inside))
    ]
    return Links(a, b, excess)[take_turns & (excess > 0)], np.concatenate(parts)
