"""Telling a camera's night mode, whose gray may be tinted and noisy, from a drab scene."""

import cv2
import numpy as np

_FRAME_SIZE, _CROP_SIZE = (96, 72), (4, 10)  # so small that noise averages out
_MAX_CHROMA = 3.0  # levels, beyond those that brightness explains


def is_monochrome(frame: np.ndarray, crop: np.ndarray) -> bool:
    """Whether brightness alone predicts the chroma of an RGB frame, and of a crop from it.

    A hundredth of the frame may differ, as a coloured clock does. The crop counts by itself, since
    a small person may be all the colour in a gray street.
    """
    frame_luma, frame_chroma = _luma_and_chroma(frame, _FRAME_SIZE)
    curve = np.linalg.lstsq(np.vander(frame_luma, 4), frame_chroma)[0]
    usual_luma, tint = np.median(frame_luma), np.median(frame_chroma, axis=0)

    def share_in_colour(luma: np.ndarray, chroma: np.ndarray) -> float:
        off_curve = np.linalg.norm(chroma - np.vander(luma, 4) @ curve, axis=1)
        # A curve also fits a few flat colours, but a tint only fades, or grows with the light.
        reach = np.linalg.norm(tint) * np.maximum(luma / (usual_luma + 0.01), 1)
        off_tint = np.linalg.norm(chroma - tint, axis=1) - reach
        return float(np.mean(np.maximum(off_curve, off_tint) > _MAX_CHROMA))

    return (
        share_in_colour(frame_luma, frame_chroma) < 0.01
        and share_in_colour(*_luma_and_chroma(crop, _CROP_SIZE)) < 0.1
    )


def _luma_and_chroma(image: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """(N,) from 0 to 1, and (N, 2) in levels, of a small copy."""
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    pixels = cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).reshape(-1, 3)
    return pixels[:, 0], 255 * (pixels[:, 1:] - 0.5)
