"""Whether one tracklet's motion leads to another's. Units are seconds and body heights."""

from dataclasses import dataclass

import numpy as np

from mmcrmot.ops.grouping import group_means
from mmcrmot.structures.boxes import box_centres
from mmcrmot.tracking.detection_table import Sightings

_MEMORY = 0.8  # seconds over which a tracklet's speed is judged
_JITTER = 0.04  # of a clear box's centre
_SPEED = np.array([0.7, 0.35])  # the spread of speeds across and up the picture, per second
_SWERVE = np.array([0.04, 0.01])  # the variance that a speed gains each second
_SIZE_JITTER, _SIZE_DRIFT = 0.06, 0.08  # of the log size; per second
_TAILS = 4  # Student's degrees of freedom
_STRANGERS = 0.25  # density of unrelated tracklet starts, per square body height


@dataclass(frozen=True, eq=False)
class Tips:
    """Where each tracklet is at one of its ends, from a straight line through its nearby boxes.

    Attributes:
        rows: (K,) the sighting at that end.
        sizes: (K,) in pixels.
        places, speeds: (K, 2) in pixels, and pixels a second.
        place_variances, speed_variances: (K, 2) in body heights.
        doubts: (K,) above 1 where the boxes are covered or cut off, so that their size misleads.
    """

    rows: np.ndarray
    sizes: np.ndarray
    places: np.ndarray
    speeds: np.ndarray
    place_variances: np.ndarray
    speed_variances: np.ndarray
    doubts: np.ndarray


def nearness(seen: Sightings, tracks: np.ndarray, rows: np.ndarray, seconds: float) -> np.ndarray:
    """Weights that fade with each sighting's time from its tracklet's end at `rows`."""
    return np.exp(-np.abs(seen.times - seen.times[rows][tracks]) / seconds)


def tips_at(seen: Sightings, tracks: np.ndarray, rows: np.ndarray) -> Tips:
    lag = seen.times - seen.times[rows][tracks]
    doubt = 1 + 1.5 * (1 - seen.clarity) + seen.cut.any(1) + 0.5 * ~seen.confident
    # Boxes of frames that follow closely share their errors.
    spacing = np.bincount(tracks, np.abs(lag)) * 2 / np.bincount(tracks) ** 2
    novelty = np.where(spacing > 0, np.minimum(spacing / 0.05, 1), 1)[tracks]
    weights = novelty * nearness(seen, tracks, rows, _MEMORY) ** 2 / (_JITTER * doubt) ** 2
    centres = box_centres(seen.steady_boxes)
    moved = centres - centres[rows][tracks]
    columns = np.column_stack([lag, lag**2, moved, lag[:, None] * moved, doubt, np.log(seen.sizes)])
    means, total = group_means(tracks, columns, weights), np.bincount(tracks, weights)[:, None]
    mean_lag, mean_moved = means[:, :1], means[:, 2:4]
    speed_variances = 1 / (total * np.maximum(means[:, 1:2] - mean_lag**2, 0) + _SPEED**-2)
    speeds = total * (means[:, 4:6] - mean_lag * mean_moved) * speed_variances
    return Tips(
        rows,
        np.exp(means[:, 7]),
        centres[rows] + mean_moved - mean_lag * speeds,
        speeds,
        1 / total + mean_lag**2 * speed_variances + (_JITTER * means[:, 6:7]) ** 2 / 2,
        speed_variances + _SWERVE * _MEMORY / 2,
        means[:, 6],
    )


def motion_odds(
    seen: Sightings, ends: Tips, starts: Tips, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """The log odds that tracklet `second` goes on from `first`, rather than being a stranger."""
    gap = (seen.times[starts.rows[second]] - seen.times[ends.rows[first]])[:, None]
    size = np.maximum(ends.sizes[first], starts.sizes[second])[:, None]
    before, after = ends.speeds[first] / size, starts.speeds[second] / size
    doubt_before, doubt_after = ends.speed_variances[first], starts.speed_variances[second]
    swerve = _SWERVE * gap
    trust_before, trust_after = 1 / (doubt_before + swerve / 2), 1 / (doubt_after + swerve / 2)
    speed = (before * trust_before + after * trust_after) / (trust_before + trust_after)
    miss = (starts.places[second] - ends.places[first]) / size - speed * gap
    variance = ends.place_variances[first] + starts.place_variances[second]
    variance = variance + gap**2 / (trust_before + trust_after)
    place = _log_density(miss, variance) - np.log(_STRANGERS)

    doubts = doubt_before + doubt_after
    turn = _log_density(after - before, doubts + swerve)
    turn -= _log_density(after - before, doubts + swerve + _SPEED**2)

    growth = np.log(starts.sizes[second] / ends.sizes[first])[:, None]
    doubt = np.maximum(ends.doubts[first], starts.doubts[second])[:, None]
    spread = (_SIZE_JITTER * doubt) ** 2 + (_SIZE_DRIFT * gap) ** 2
    return place + turn + _log_density(growth, spread)


def _log_density(misses: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Student's t over the last axis: boxes are sometimes far off, and people do turn round."""
    squares = (misses**2 / variances).sum(-1)
    volume = 0.5 * np.log(2 * np.pi * variances).sum(-1)
    return -volume - (_TAILS + misses.shape[-1]) / 2 * np.log1p(squares / _TAILS)
