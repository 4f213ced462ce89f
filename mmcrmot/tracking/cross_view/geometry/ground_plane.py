"""Ground-plane self-calibration from one view's boxes, by iteratively reweighted least squares."""

from dataclasses import dataclass

import numpy as np

from mmcrmot.tracking.world import CAMERAS, NOISE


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
        # The prior is an upright camera at head height, whose horizon may be anywhere.
        slopes = prior = np.array([1.0, 0.0])
        if not len(boxes):
            return cls(frame, np.append(0, slopes), 0.0)
        rays, heights = _measure(boxes, frame)
        design, precision = rays[:, 1:] / heights[:, None], np.diag([CAMERAS.slope**-2, 0])
        squares = np.zeros(len(boxes))
        for _ in range(5):
            weights = 1 / (NOISE.stature**2 + squares)
            slopes = np.linalg.solve(
                design.T * weights @ design + precision, weights @ design + precision @ prior
            )
            squares = (design @ slopes - 1) ** 2
        trust = NOISE.stature**2 / (NOISE.stature**2 + np.median(squares))
        return cls(frame, np.append(0, slopes), trust)

    def locate(self, boxes: np.ndarray) -> np.ndarray:
        """Each box's feet on the ground, (N,) complex.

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
        return points @ np.cross(down, ahead) + 1j * (points @ ahead)


def _measure(boxes: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 3) rays to the feet, and the heights."""
    feet = np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]]) - frame / 2
    heights = np.maximum(boxes[:, 3] - boxes[:, 1], 1) / frame.max()
    return np.column_stack([feet / frame.max(), np.ones(len(boxes))]), heights
