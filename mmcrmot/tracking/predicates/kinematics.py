"""Each row's velocity over the ground, in heights of its own box a second.

By the pinhole model, a box of height h lies f / h of its heights away. So its growth tells its
speed in depth, and its drift its speed across.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import uniform_filter1d

from mmcrmot.ops.grouping import relabel
from mmcrmot.structures.tracks import group_rows

if TYPE_CHECKING:
    from mmcrmot.tracking.predicates.paths import Paths

_SLOWEST = 0.2  # heights a second: a quarter of a walk
_GROWTH_NOISE = 0.05  # of a box's height, a second
_PAN_ERROR = 0.5  # as a share of the background's flow
_SPEED_ERROR = 0.55  # as a share of the camera's speed
_BORDER = 0.004  # the share of the picture within which its edge cuts a box off
_INSTANT = 0.25  # seconds within which views are compared
# The camera's speed may be any of these times what the background's zoom suggests.
_FACTORS = np.exp(np.linspace(-1.2, 1.2, 25))


@dataclass(frozen=True, eq=False)
class Kinematics:
    """Each is (N,), and NaN where a track is too short to tell.

    Attributes:
        drift: velocity to the right in the picture, less what the camera's motion causes.
        across: velocity to the right, at right angles to the camera's axis.
        away: velocity away from the camera.
        camera: the camera's own speed forward.
        speed: over the ground, less what may be noise. It is the same in all views.
        effort: speed over the least speed that counts as moving. It is the same in all views.
    """

    drift: np.ndarray
    across: np.ndarray
    away: np.ndarray
    camera: np.ndarray
    speed: np.ndarray
    effort: np.ndarray


def measure(paths: Paths) -> Kinematics:
    drift, sink, growth = _rates(paths)
    depth = paths.focal_lengths / paths.heights
    zoom, slope = paths.camera[:, 2], paths.perspective
    advances = zoom != 0
    # Seen from a fixed camera, the feet's row and the height measure one thing: least squares.
    sink = np.where(advances, 0, (sink + slope * growth) / (1 + slope**2))
    growth = np.where(advances, growth, slope * sink)
    noise = _GROWTH_NOISE * depth * np.where(advances, 1, slope / np.hypot(1, slope))
    closing = np.sign(growth + sink) * np.hypot(depth * growth, sink)
    # Whatever comes straight at a camera drifts outwards as it grows.
    off_centre = (paths.centres[:, 0] - paths.sizes[:, 0] / 2) / paths.heights
    across = drift - off_centre * growth
    drift = np.where(advances, across, drift)
    camera = _camera_speed(paths, closing, across)
    away = camera - closing

    pan = np.abs(paths.mean(np.diff(paths.camera[:, 0], prepend=0) / paths.elapsed, 1))
    blur = advances * np.abs(off_centre) * (_GROWTH_NOISE + _PAN_ERROR * np.abs(zoom))
    across_limit = _SLOWEST + _PAN_ERROR * pan / paths.heights + blur
    away_limit = np.hypot(np.hypot(_SLOWEST, noise), _SPEED_ERROR * camera)
    effort = np.hypot(drift / across_limit, away / away_limit)
    speed = np.hypot(across, np.maximum(np.abs(away) - noise, 0))
    return Kinematics(
        drift, across, away, camera, _of_all_views(paths, speed), _of_all_views(paths, effort)
    )


def _rates(paths: Paths) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How fast a box drifts right, sinks and grows, in its heights a second, were there no pan."""
    boxes, limits = paths.rows.boxes, np.tile(paths.sizes, 2)
    cut = np.c_[boxes[:, :2], paths.sizes - boxes[:, 2:]] <= _BORDER * limits
    edges = np.where(cut, np.nan, boxes - np.tile(paths.camera[:, :2], 2))
    seconds = (paths.heights + np.roll(paths.heights, 1)) / 2 * paths.elapsed
    left, top, right, bottom = (np.diff(edges, axis=0, prepend=np.nan) / seconds[:, None]).T
    # An edge that the picture cuts off does not move, so the other speaks alone.
    drift = (np.where(np.isnan(left), right, left) + np.where(np.isnan(right), left, right)) / 2
    widening = (right - left) * paths.heights / np.maximum(boxes[:, 2] - boxes[:, 0], 1)
    growth = _smoothed(paths, bottom - top, 0.7)
    growth = np.where(np.isnan(growth), _smoothed(paths, widening, 0.7), growth)
    sink = _smoothed(paths, bottom, 0.7)
    sink = np.where(np.isnan(sink), growth, sink)
    drift = _smoothed(paths, drift, 0.4)
    whole = np.isnan(drift) & np.isnan(growth)
    return tuple(np.where(whole, np.nan, np.nan_to_num(rate)) for rate in (drift, sink, growth))  # type: ignore[return-value]


def _smoothed(paths: Paths, rates: np.ndarray, seconds: float) -> np.ndarray:
    """Two box filters. A rate lies between two rows, so both take it, however far apart."""
    smooth = paths.mean(rates, seconds)
    return paths.mean(np.where(np.isnan(smooth), np.roll(rates, -1), smooth), seconds)


def _camera_speed(paths: Paths, closing: np.ndarray, across: np.ndarray) -> np.ndarray:
    """The background's zoom gives the speed up to the background's depth, which is voted on.

    It is about that of a usual box. What stands still closes at the camera's speed, and what comes
    the other way at about twice that.
    """
    guess = paths.camera[:, 2] * paths.focal_lengths / paths.usual_heights
    speed = np.zeros(len(paths))
    for _, own in group_rows(np.where(guess != 0, paths.rows.views, -1)):
        if not (own := own[guess[own] != 0]).size:
            continue
        voters = np.nan_to_num(np.abs(across[own] / guess[own]), nan=1) < 0.3
        ratios = np.nan_to_num(closing[own] / guess[own])[:, None] / _FACTORS
        votes = (
            np.exp(-0.5 * ((ratios - 1) / 0.2) ** 2) + np.exp(-0.5 * ((ratios - 2) / 0.5) ** 2) / 2
        )
        seconds = relabel(np.floor(paths.times[own]))
        tally = np.zeros((seconds.max() + 1, len(_FACTORS)))
        np.add.at(tally, seconds, votes * (voters * np.nan_to_num(paths.elapsed[own]))[:, None])
        belief = (uniform_filter1d(tally, 7, axis=0) + 0.05) * np.exp(-2 * np.log(_FACTORS) ** 2)
        speed[own] = guess[own] * _FACTORS[belief.argmax(1)][seconds]
    return speed


def _of_all_views(paths: Paths, values: np.ndarray) -> np.ndarray:
    """Whoever walks straight at one camera hardly moves in its picture, but does in another's."""
    if len(paths.scene.views) == 1:
        return values
    instants = relabel(np.floor(paths.times / _INSTANT))
    groups, known = relabel(paths.rows.ids * len(paths) + instants), ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return (np.bincount(groups, np.nan_to_num(values)) / np.bincount(groups, known))[groups]
