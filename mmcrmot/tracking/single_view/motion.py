"""The motion model: constant velocity, as in a Kalman filter, with heavy-tailed noise.

Each tracklet's end states are fitted by weighted least squares. Units are seconds and body heights.
"""

from dataclasses import dataclass

import numpy as np

from mmcrmot.ops.grouping import group_means
from mmcrmot.structures.boxes import box_centres
from mmcrmot.tracking.detection_table import DetectionTable

_MEMORY = 0.8  # seconds over which a tracklet's speed is judged
_MEASUREMENT_NOISE = 0.04  # of a clear box's centre
_SPEED = np.array([0.7, 0.35])  # the spread of speeds across and up the picture, per second
_PROCESS_NOISE = np.array([0.04, 0.01])  # the variance that a speed gains each second
_SIZE_NOISE, _SIZE_DRIFT = 0.06, 0.08  # of the log size; per second
_DEGREES_OF_FREEDOM = 4  # Student's degrees of freedom
_BIRTH_DENSITY = 0.25  # density of unrelated tracklet starts, per square body height


@dataclass(frozen=True, eq=False)
class EndStates:
    """Where each tracklet is at one of its ends, from a straight line through its nearby boxes.

    Attributes:
        rows: (K,) the detection at that end.
        sizes: (K,) in pixels.
        positions, velocities: (K, 2) in pixels, and pixels a second.
        position_variances, velocity_variances: (K, 2) in body heights.
        noise_scales: (K,) above 1 where the boxes are occluded or truncated.
    """

    rows: np.ndarray
    sizes: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    position_variances: np.ndarray
    velocity_variances: np.ndarray
    noise_scales: np.ndarray


def time_decay(
    detections: DetectionTable, tracks: np.ndarray, rows: np.ndarray, seconds: float
) -> np.ndarray:
    """Weights that fade with each detection's time from its tracklet's end at `rows`."""
    return np.exp(-np.abs(detections.times - detections.times[rows][tracks]) / seconds)


def end_states(detections: DetectionTable, tracks: np.ndarray, rows: np.ndarray) -> EndStates:
    lag = detections.times - detections.times[rows][tracks]
    noise_scale = (
        1
        + 1.5 * (1 - detections.visibility)
        + detections.truncated.any(1)
        + 0.5 * ~detections.confident
    )
    # Boxes of frames that follow closely share their errors.
    spacing = np.bincount(tracks, np.abs(lag)) * 2 / np.bincount(tracks) ** 2
    novelty = np.where(spacing > 0, np.minimum(spacing / 0.05, 1), 1)[tracks]
    weights = (
        novelty
        * time_decay(detections, tracks, rows, _MEMORY) ** 2
        / (_MEASUREMENT_NOISE * noise_scale) ** 2
    )
    centres = box_centres(detections.stabilised_boxes)
    moved = centres - centres[rows][tracks]
    columns = np.column_stack(
        [lag, lag**2, moved, lag[:, None] * moved, noise_scale, np.log(detections.sizes)]
    )
    means, total = group_means(tracks, columns, weights), np.bincount(tracks, weights)[:, None]
    mean_lag, mean_moved = means[:, :1], means[:, 2:4]
    velocity_variances = 1 / (total * np.maximum(means[:, 1:2] - mean_lag**2, 0) + _SPEED**-2)
    velocities = total * (means[:, 4:6] - mean_lag * mean_moved) * velocity_variances
    return EndStates(
        rows,
        np.exp(means[:, 7]),
        centres[rows] + mean_moved - mean_lag * velocities,
        velocities,
        1 / total
        + mean_lag**2 * velocity_variances
        + (_MEASUREMENT_NOISE * means[:, 6:7]) ** 2 / 2,
        velocity_variances + _PROCESS_NOISE * _MEMORY / 2,
        means[:, 6],
    )


def motion_llr(
    detections: DetectionTable,
    ends: EndStates,
    starts: EndStates,
    first: np.ndarray,
    second: np.ndarray,
) -> np.ndarray:
    """The LLR that tracklet `second` goes on from `first`, rather than being a stranger."""
    gap = (detections.times[starts.rows[second]] - detections.times[ends.rows[first]])[:, None]
    size = np.maximum(ends.sizes[first], starts.sizes[second])[:, None]
    before, after = ends.velocities[first] / size, starts.velocities[second] / size
    variance_before, variance_after = (
        ends.velocity_variances[first],
        starts.velocity_variances[second],
    )
    process_noise = _PROCESS_NOISE * gap
    precision_before, precision_after = (
        1 / (variance_before + process_noise / 2),
        1 / (variance_after + process_noise / 2),
    )
    velocity = (before * precision_before + after * precision_after) / (
        precision_before + precision_after
    )
    residual = (starts.positions[second] - ends.positions[first]) / size - velocity * gap
    variance = ends.position_variances[first] + starts.position_variances[second]
    variance = variance + gap**2 / (precision_before + precision_after)
    position = _log_density(residual, variance) - np.log(_BIRTH_DENSITY)

    noise_scales = variance_before + variance_after
    turn = _log_density(after - before, noise_scales + process_noise)
    turn -= _log_density(after - before, noise_scales + process_noise + _SPEED**2)

    growth = np.log(starts.sizes[second] / ends.sizes[first])[:, None]
    noise_scale = np.maximum(ends.noise_scales[first], starts.noise_scales[second])[:, None]
    spread = (_SIZE_NOISE * noise_scale) ** 2 + (_SIZE_DRIFT * gap) ** 2
    return position + turn + _log_density(growth, spread)


def _log_density(residuals: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Student's t over the last axis: boxes are sometimes far off, and people do turn round."""
    squares = (residuals**2 / variances).sum(-1)
    volume = 0.5 * np.log(2 * np.pi * variances).sum(-1)
    return -volume - (_DEGREES_OF_FREEDOM + residuals.shape[-1]) / 2 * np.log1p(
        squares / _DEGREES_OF_FREEDOM
    )
