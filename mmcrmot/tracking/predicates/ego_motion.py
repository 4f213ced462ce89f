"""Ego-motion: how the camera turns and advances, from the flow of the background."""

from dataclasses import dataclass

import numpy as np

from mmcrmot.structures import View
from mmcrmot.tracking.single_view.camera_motion import STILL

_REACH = 1.0  # seconds around a sample that tell whether the camera advances
_LEAST_ZOOM = 0.03  # a second; a hand or a mast sways by less


@dataclass(frozen=True, eq=False)
class EgoMotion:
    """One view's camera at its sampled frames.

    Attributes:
        times: (S,) on the scene's clock.
        pan: (S, 2) pixels by which the middle of the picture has moved since the start.
        zoom: (S,) the rate at which the background grows, a second; 0 unless the camera advances.
    """

    times: np.ndarray
    pan: np.ndarray
    zoom: np.ndarray

    @classmethod
    def of_steps(cls, view: View, frames: np.ndarray, steps: np.ndarray) -> EgoMotion:
        """`steps` (S, 3) are as in `Observation.camera`; NaN counts as still."""
        times, steps = view.times_of(frames), np.where(np.isnan(steps), STILL, steps)
        seconds = np.maximum(np.diff(times, prepend=times[0] - 1), 1e-6)
        middle = np.array([view.width, view.height]) / 2
        moves = np.c_[middle - steps[:, :1] * middle - steps[:, 1:], -np.log(steps[:, 0])]
        rates, measured = moves / seconds[:, None], (steps != STILL).any(1)

        lows, highs = (
            times.searchsorted(times - _REACH),
            times.searchsorted(times + _REACH, "right"),
        )
        sums = np.cumsum(np.r_[[np.zeros(4)], np.c_[rates, measured]], axis=0)
        near = sums[highs] - sums[lows]
        usual = near[:, :3] / np.maximum(near[:, 3:], 1)
        advances = (np.abs(usual[:, 2]) > _LEAST_ZOOM) & (3 * near[:, 3] >= highs - lows)
        # At speed, the flow is often lost for a step, which is then stored as still.
        lost = advances & ~measured
        moves[lost] = (usual * seconds[:, None])[lost]
        return cls(times, np.cumsum(moves[:, :2], axis=0), np.where(advances, usual[:, 2], 0))

    @classmethod
    def fixed(cls) -> EgoMotion:
        return cls(np.zeros(1), np.zeros((1, 2)), np.zeros(1))

    def at(self, times: np.ndarray) -> np.ndarray:
        """(N, 3): the pan across and down, and the zoom."""
        columns = (*self.pan.T, self.zoom)
        return np.column_stack([np.interp(times, self.times, column) for column in columns])
