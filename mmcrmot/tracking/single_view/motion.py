"""The motion model: constant velocity, as in a Kalman filter, with heavy-tailed noise.

Each tracklet's end states are fitted by weighted least squares. Units are seconds and body heights.
"""

from dataclasses import dataclass

import numpy as np

from mmcrmot.ops.grouping import group_means
from mmcrmot.structures.boxes import box_centres
from mmcrmot.structures.table import Table
from mmcrmot.tracking.detection_table import DetectionTable
from mmcrmot.tracking.world import MOTION, NOISE, TIME_STEP, Motion


@dataclass(frozen=True, eq=False)
class EndStates(Table):
    """Where each tracklet is at one of its ends, from a straight line through its nearby boxes.

    Attributes:
        times: (K,) of that end.
        sizes: (K, 1) in pixels.
        noise: (K, 1) the measurement noise, which occlusion and truncation raise.
        positions, velocities: (K, 2) in pixels, and pixels a second.
        position_variances, velocity_variances: (K, 2) in body heights.
    """

    times: np.ndarray
    sizes: np.ndarray
    noise: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    position_variances: np.ndarray
    velocity_variances: np.ndarray


def time_decay(detections: DetectionTable, tracks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Weights that fade with each detection's time from its tracklet's end at `rows`."""
    return np.exp(-np.abs(detections.times - detections.times[rows][tracks]) / MOTION.straight)


def _priors(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """The variance of velocity, and the process noise: the variance that it gains each second."""
    return np.square(motion.speed), np.square(motion.speed) / motion.persistence


def end_states(
    detections: DetectionTable, tracks: np.ndarray, rows: np.ndarray, motion: Motion
) -> EndStates:
    prior, process_noise = _priors(motion)
    lag = detections.times - detections.times[rows][tracks]
    unreliable = detections.truncated.any(1) | ~detections.confident
    noise = NOISE.box * (1 + (1 - detections.visibility) + unreliable)
    # Boxes that are less than a time step apart share their errors.
    counts = np.bincount(tracks)
    steps = 2 * np.bincount(tracks, np.abs(lag)) / counts / TIME_STEP + 1
    independent = np.minimum(steps / counts, 1)[tracks]
    weights = independent * (time_decay(detections, tracks, rows) / noise) ** 2
    centres = box_centres(detections.stabilised_boxes)
    moved = centres - centres[rows][tracks]
    columns = [lag, lag**2, moved, lag[:, None] * moved, noise, np.log(detections.sizes)]
    means = group_means(tracks, np.column_stack(columns), weights)
    mean_lag, mean_square, mean_moved, moment, noise, log_size = np.hsplit(means, [1, 2, 4, 6, 7])
    total = np.bincount(tracks, weights)[:, None]
    variances = 1 / (total * np.maximum(mean_square - mean_lag**2, 0) + 1 / prior)
    velocities = total * (moment - mean_lag * mean_moved) * variances
    return EndStates(
        times=detections.times[rows],
        sizes=np.exp(log_size),
        noise=noise,
        positions=centres[rows] + mean_moved - mean_lag * velocities,
        velocities=velocities,
        position_variances=1 / total + mean_lag**2 * variances + noise**2 / 2,
        velocity_variances=variances + process_noise * MOTION.straight / 2,
    )


def motion_llr(ends: EndStates, starts: EndStates, motion: Motion) -> np.ndarray:
    """For each row, the LLR that the start goes on from the end, rather than being a stranger's."""
    prior, process_noise = _priors(motion)
    gap = (starts.times - ends.times)[:, None]
    size = np.maximum(ends.sizes, starts.sizes)
    before, after = ends.velocities / size, starts.velocities / size
    drift = process_noise * gap
    forward, backward = (1 / (side.velocity_variances + drift / 2) for side in (ends, starts))
    velocity = (before * forward + after * backward) / (forward + backward)
    residual = (starts.positions - ends.positions) / size - velocity * gap
    variance = ends.position_variances + starts.position_variances + gap**2 / (forward + backward)
    position = _log_density(residual, variance) - np.log(MOTION.birth_density)

    variance = ends.velocity_variances + starts.velocity_variances + drift
    turn = _log_density(after - before, variance)
    turn -= _log_density(after - before, variance + prior)

    growth = np.log(starts.sizes / ends.sizes)
    return position + turn + _log_density(growth, ends.noise**2 + starts.noise**2)


def _log_density(residuals: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Student's t over the last axis: boxes are sometimes far off, and people do turn round."""
    squares, freedom = (residuals**2 / variances).sum(-1), NOISE.degrees_of_freedom
    volume = 0.5 * np.log(2 * np.pi * variances).sum(-1)
    return -volume - (freedom + residuals.shape[-1]) / 2 * np.log1p(squares / freedom)
