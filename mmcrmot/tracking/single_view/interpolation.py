"""Smoothing by local linear regression, and linear interpolation to a box in every frame."""

import numpy as np

from mmcrmot.ops.interpolation import interpolate
from mmcrmot.structures import Scene, Tracks, View
from mmcrmot.structures.tracks import NO_SOURCE, group_rows
from mmcrmot.tracking.detection_table import DetectionTable

_PLACE_SECONDS, _SIZE_SECONDS = 0.3, 0.8  # of smoothing
_MAX_GAP_AT_EDGE = 0.8  # seconds


def interpolate_tracks(
    scene: Scene, detections: DetectionTable, ids: np.ndarray, max_gap: float
) -> Tracks:
    """Smooth each person's boxes in each view, and bridge the gaps in which they were hidden."""
    parts = []
    for _, rows in group_rows(ids * len(scene.views) + detections.views):
        own = detections[rows]
        view = scene.views[own.views[0]]
        gaps, skipped = np.diff(own.times), np.diff(own.samples) > 1
        at_edge = own.at_side
        # Someone last seen at the edge of the picture was outside it, not hidden.
        left = (at_edge[:-1] | at_edge[1:]) & (gaps > _MAX_GAP_AT_EDGE)
        paused = np.diff(own.events) > 0
        breaks = np.flatnonzero(paused | skipped & (left | (gaps > max_gap))) + 1
        for stretch in np.split(np.arange(len(rows)), breaks):
            parts.append(_interpolate(view, own[stretch], ids[rows[0]]))
    return Tracks.concat(parts)


def _interpolate(view: View, detections: DetectionTable, identity: int) -> Tracks:
    frames = np.arange(detections.frames[0], detections.frames[-1] + 1)
    times = view.times_of(frames)
    boxes, scores = (
        interpolate(times, detections.times, values)
        for values in (_smooth(detections), detections.scores)
    )
    sources = np.full(len(frames), NO_SOURCE)
    sources[detections.frames - frames[0]] = detections.uids
    return Tracks.build(detections.views[0], frames, identity, boxes, scores, sources)


def _smooth(detections: DetectionTable) -> np.ndarray:
    boxes = detections.stabilised_boxes
    weights = np.where(detections.confident, 1, 0.3) * (0.2 + detections.visibility)
    middles = _local_line(
        detections.times, (boxes[:, 0] + boxes[:, 2]) / 2, weights, _PLACE_SECONDS
    )
    widths = _local_line(detections.times, boxes[:, 2] - boxes[:, 0], weights, _SIZE_SECONDS)
    tops = _local_line(detections.times, boxes[:, 1], weights, _PLACE_SECONDS)
    heights = _local_line(detections.times, boxes[:, 3] - boxes[:, 1], weights, _SIZE_SECONDS)
    pixel = np.nan_to_num(detections.cameras[:, 0], nan=1)
    widths, heights = np.maximum(widths, pixel), np.maximum(heights, pixel)
    smooth = np.column_stack([middles - widths / 2, tops, middles + widths / 2, tops + heights])
    return detections.boxes + (smooth - boxes) / pixel[:, None]


def _local_line(
    times: np.ndarray, values: np.ndarray, weights: np.ndarray, seconds: float
) -> np.ndarray:
    """Each value from a straight line through its neighbours, so that steady motion is kept."""
    reach = int((times.searchsorted(times + 2.5 * seconds) - np.arange(len(times))).max())
    near = np.arange(len(times))[:, None] + np.arange(-reach, reach + 1)
    inside, near = (near >= 0) & (near < len(times)), np.clip(near, 0, len(times) - 1)
    lag = times[near] - times[:, None]
    share = inside * weights[near] * np.exp(-0.5 * (lag / seconds) ** 2)
    share /= share.sum(1, keepdims=True)
    mean_lag, mean = (share * lag).sum(1), (share * values[near]).sum(1)
    lag -= mean_lag[:, None]
    slope = (share * lag * values[near]).sum(1) / ((share * lag**2).sum(1) + 1e-9)
    return mean - slope * mean_lag
