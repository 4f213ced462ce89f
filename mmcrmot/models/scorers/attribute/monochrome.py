"""Telling a camera's night mode, whose gray may be tinted and noisy, from a drab scene."""

import cv2
import numpy as np

from mmcrmot.ops.lighting import exposure_gain
from mmcrmot.ops.resizing import shrunk

_FRAME_SIZE, _CROP_SIZE = (48, 36), (4, 10)  # so small that noise averages out
_NOISE = 2.0  # levels of chroma. As many again are allowed in a well exposed frame.
_CLIPPED = 245  # a channel this bright bends the tint


def is_monochrome(frame: np.ndarray, crop: np.ndarray) -> bool:
    """Whether brightness alone predicts the chroma of an RGB frame, and of a crop from it.

    A hundredth of the frame may differ, as a coloured clock does. The crop counts by itself, since
    a small person may be all the colour in a gray street.
    """
    frame_luma, frame_chroma, sound = _samples(frame, _FRAME_SIZE)
    curve = np.linalg.lstsq(np.vander(frame_luma, 4) * sound, frame_chroma * sound)[0]
    usual_luma, tint = np.median(frame_luma), np.median(frame_chroma, axis=0)
    allowed = _NOISE + _NOISE / exposure_gain(frame)

    def share_in_colour(luma: np.ndarray, chroma: np.ndarray, sound: np.ndarray) -> float:
        off_curve = np.linalg.norm((chroma - np.vander(luma, 4) @ curve) * sound, axis=1)
        # A curve also fits a few flat colours, but a tint only fades, or grows with the light.
        reach = np.linalg.norm(tint) * np.maximum(luma / (usual_luma + 0.01), 1)
        off_tint = np.linalg.norm(chroma - tint, axis=1) - reach
        return float(np.mean(np.maximum(off_curve, off_tint) > allowed))

    return (
        share_in_colour(frame_luma, frame_chroma, sound) < 0.01
        and share_in_colour(*_samples(crop, _CROP_SIZE)) < 0.1
    )


def _samples(image: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """For N cells: (N,) luma from 0 to 1, (N, 2) chroma in levels, and (N, 1) if unclipped."""
    fine = shrunk(image, (4 * size[0], 4 * size[1]))
    cells = shrunk(fine.astype(np.float32), size) / 255
    pixels = cv2.cvtColor(cells, cv2.COLOR_RGB2YCrCb).reshape(-1, 3)
    sound = shrunk(cv2.inRange(fine, (0, 0, 0), (_CLIPPED - 1,) * 3), size).reshape(-1, 1) == 255
    return pixels[:, 0], 255 * (pixels[:, 1:] - 0.5), sound
