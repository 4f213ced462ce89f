"""Camera-motion compensation, as in BoT-SORT: sparse optical flow of the background, and RANSAC."""

import cv2
import numpy as np

from mmcrmot.ops.resizing import shrunk

STILL = np.array([1.0, 0.0, 0.0])
_WORKING_PIXELS = 320 * 240
_MIN_POINTS = 12
_NOISE = 0.35  # working pixels; smaller motion is compression noise, and would add up to a drift


class CameraMotionEstimator:
    """Compares each picture of one view with the one before."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None

    def motion(self, image: np.ndarray, boxes: np.ndarray | None = None) -> np.ndarray:
        """(zoom, x, y) as in `Observation.camera`. Whatever lies in `boxes` moves by itself."""
        shrink = min((_WORKING_PIXELS / (image.shape[0] * image.shape[1])) ** 0.5, 1)
        size = [max(round(side * shrink), 1) for side in image.shape[1::-1]]
        current = shrunk(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size)
        previous, self._previous = self._previous, current
        if previous is None or boxes is None or previous.shape != current.shape:
            return STILL
        background = np.ones_like(current)
        for left, top, right, bottom in np.clip(boxes * shrink + (-4, -4, 4, 4), 0, None).astype(
            int
        ):
            background[top:bottom, left:right] = 0
        corners = cv2.goodFeaturesToTrack(current, 150, 0.01, 8, mask=background)
        if corners is None or len(corners) < _MIN_POINTS:
            return STILL
        moved, followed, _ = cv2.calcOpticalFlowPyrLK(current, previous, corners, None)
        here, there = corners[followed == 1], moved[followed == 1]
        if len(here) < _MIN_POINTS or np.median(np.linalg.norm(there - here, axis=1)) < _NOISE:
            return STILL
        _, agree = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=2.0)
        if agree is None or agree.sum() < max(_MIN_POINTS, 0.4 * len(here)):
            return STILL
        here, there = (points[agree[:, 0] == 1] / shrink for points in (here, there))
        zoom = np.sqrt(there.var(0).sum() / here.var(0).sum())
        return np.array([zoom, *(there.mean(0) - zoom * here.mean(0))])
