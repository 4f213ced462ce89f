"""Ground-plane self-calibration from one view's boxes, by iteratively reweighted least squares."""

from dataclasses import dataclass

import numpy as np

_HEIGHT_SPREAD = 0.07  # of a box's log height, among people at one distance
_MAX_PLANE_TRUST = 0.8
_USUAL_SLOPES, _SLOPE_SPREADS = np.array([0, 0.5, 0]), np.array([0.03, 0.5, 100])
_INDEPENDENT_BOXES = 50


@dataclass(frozen=True, eq=False)
class GroundPlane:
    """On flat ground, a person's height in the picture is linear in the place of their feet.

    Lengths in the picture are measured from its centre, in units of its longer side. That side also
    stands in for the focal length, whose error is left for `registration` to find.

    Attributes:
        frame: the picture's width and height in pixels.
        slopes: (3,) the height at feet (x, y) is `slopes @ (x, y, 1)`.
        trust: how much that height counts against the box's own; little if the camera tilts about.
    """

    frame: np.ndarray
    slopes: np.ndarray
    trust: float

    @classmethod
    def fit(cls, boxes: np.ndarray, width: int, height: int) -> GroundPlane:
        """From (N, 4) boxes of whole people."""
        frame = np.array([width, height])
        if not len(boxes):
            return cls(frame, np.array([0.0, 1.0, 0.0]), 0.0)
        rays, heights = _measure(boxes, frame)
        design, precision = rays / heights[:, None], np.diag(_SLOPE_SPREADS**-2)
        residuals = np.zeros(len(boxes))
        for _ in range(5):
            weights = _INDEPENDENT_BOXES / len(boxes) / (_HEIGHT_SPREAD**2 + residuals**2)
            slopes = np.linalg.solve(
                design.T * weights @ design + precision,
                weights @ design + precision @ _USUAL_SLOPES,
            )
            residuals = design @ slopes - 1
        spread = 1.5 * np.median(np.abs(residuals))
        return cls(frame, slopes, min((_HEIGHT_SPREAD / (spread + 1e-6)) ** 2, _MAX_PLANE_TRUST))

    def locate(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each box's feet in the picture, (N, 2), and on the ground, (N,) complex.

        The real axis points to the camera's right and the imaginary one away from it. The unit is
        a body height.
        """
        rays, heights = _measure(boxes, self.frame)
        points = (
            rays / (heights * np.clip(rays @ self.slopes / heights, 0.5, 2) ** self.trust)[:, None]
        )
        down = self.slopes / np.linalg.norm(self.slopes)
        ahead = np.cross((1, 0, 0), down)
        ahead /= np.linalg.norm(ahead)
        return rays[:, :2], points @ np.cross(down, ahead) + 1j * (points @ ahead)


def _measure(boxes: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 3) rays to the feet, and the heights."""
    feet = np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]]) - frame / 2
    heights = np.maximum(boxes[:, 3] - boxes[:, 1], 1) / frame.max()
    return np.column_stack([feet / frame.max(), np.ones(len(boxes))]), heights
