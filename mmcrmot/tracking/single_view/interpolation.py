"""Smoothing by local linear regression, and linear interpolation to a box in every frame."""

import numpy as np

from mmcrmot.ops.interpolation import interpolate
from mmcrmot.structures import Scene, Tracks, View
from mmcrmot.structures.tracks import NO_SOURCE, group_rows
from mmcrmot.tracking.detection_table import DetectionTable
from mmcrmot.tracking.world import LIFETIMES, MOTION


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
        left = (at_edge[:-1] | at_edge[1:]) & (gaps > LIFETIMES.away)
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
    zoom = np.nan_to_num(detections.cameras[:, :1], nan=1)
    smooth = detections.boxes + (_loess(detections.times, boxes) - boxes) / zoom
    smooth[:, 2:] = np.maximum(smooth[:, 2:], smooth[:, :2] + 1)
    return smooth


def _loess(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each of (N, D) values from a line through its neighbours, so that steady motion is kept."""
    reach = int((times.searchsorted(times + MOTION.straight) - np.arange(len(times))).max())
    near = np.arange(len(times))[:, None] + np.arange(-reach, reach + 1)
    inside, near = (near >= 0) & (near < len(times)), np.clip(near, 0, len(times) - 1)
    lag = times[near] - times[:, None]
    share = inside * np.maximum(1 - np.abs(lag / MOTION.straight) ** 3, 0) ** 3  # tricube
    share /= share.sum(1, keepdims=True)
    mean_lag = np.vecdot(share, lag)[:, None]
    lag -= mean_lag
    share *= 1 - mean_lag * lag / (np.vecdot(share, lag**2)[:, None] + 1e-9)
    return np.einsum("nk,nkd->nd", share, values[near])
