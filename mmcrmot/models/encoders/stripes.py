"""Re-identification features: patch tokens pooled over horizontal stripes of a person.

Half of a crop is background, which differs between cameras and is shared by strangers. A linear
probe tells the person's patches from it. It is fitted to drawn figures, so it needs no footage and
suits any checkpoint.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.special import softmax

from mmcrmot.models.images import resize
from mmcrmot.models.runtime.samples import sample_pictures

#: The middle of each stripe as a share of the box's height: chest, waist, thighs and shins.
STRIPES = np.array([0.21, 0.39, 0.57, 0.75])
_STRIPE_SPREAD = 0.08  # of the box's height
_FOREGROUND_GAIN = 1.5  # of a patch's log weight, for each standard deviation of the probe
_RIDGE = 10.0  # of a token's mean variance
_SIDE = 224
# Lines from the middle of a figure's top: both ends, the width, and which of its colours they have.
_LIMBS = (
    ((11, 118), (15, 200), 20, "trousers"),
    ((15, 212), (20, 213), 11, "shoes"),
    ((31, 85), (32, 122), 9, "skin"),
    ((22, 48), (31, 85), 14, "top"),
    ((9, 52), (9, 105), 28, "top"),
    ((0, 16), (0, 18), 25, "hair"),
    ((0, 24), (0, 28), 18, "skin"),
)


def pool_stripes(tokens: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """Each crop's (rows, columns, D) patch tokens to (stripes, D) foreground-weighted means."""
    count, rows, columns, size = tokens.shape
    tokens = tokens.reshape(count, -1, size)
    foreground = tokens @ probe
    foreground *= _FOREGROUND_GAIN / (foreground.std(1, keepdims=True) + 1e-9)
    heights = np.repeat((np.arange(rows) + 0.5) / rows, columns)
    nearness = -0.5 * np.square((heights - STRIPES[:, None]) / _STRIPE_SPREAD)
    return softmax(nearness + foreground[:, None], axis=-1).astype(np.float32) @ tokens


def fit_foreground_probe(tokens_of: Callable[[np.ndarray], np.ndarray], side: int) -> np.ndarray:
    """(D,) by ridge regression. `tokens_of` takes squares of this `side` to their token grids."""
    samples = sample_pictures((_SIDE, _SIDE))
    backgrounds = [*samples, *(sample[::-1] for sample in samples)]
    drawn = (_two_figures(background, seed) for seed, background in enumerate(backgrounds))
    pictures, masks = zip(*drawn, strict=True)
    grids = tokens_of(np.stack([resize(picture, side, side) for picture in pictures]))
    cover = [cv2.resize(mask, grids.shape[1:3], interpolation=cv2.INTER_AREA) for mask in masks]
    tokens = grids.reshape(-1, grids.shape[-1])
    tokens = tokens - tokens.mean(0)
    scatter = tokens.T @ tokens
    ridge = _RIDGE * scatter.diagonal().mean() * np.eye(len(scatter))
    return np.linalg.solve(scatter + ridge, np.ravel(cover) @ tokens).astype(np.float32)


def _two_figures(background: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A square with a person in each half, and the mask of their pixels."""
    random = np.random.default_rng(seed)
    picture = np.ascontiguousarray(0.6 * background + 50, np.float32)
    mask = np.zeros(picture.shape[:2], np.float32)
    for middle in (_SIDE // 4, 3 * _SIDE // 4):
        clothes = random.uniform(10, 230, (3, 1)) + random.normal(0, 35, (3, 3))
        colours = dict(zip(("top", "trousers", "shoes"), clothes, strict=True))
        colours["skin"] = np.array([210, 160, 130]) * random.uniform(0.5, 1.1)
        colours["hair"] = np.array([35, 28, 25])
        for start, end, width, colour in _LIMBS:
            for sign in (-1, 1):
                first, last = ((middle + sign * x, y) for x, y in (start, end))
                cv2.line(picture, first, last, colours[colour].tolist(), width)
                cv2.line(mask, first, last, (1,), width)
    shade = 0.75 + background.mean(2, keepdims=True).swapaxes(0, 1) / 510
    return cv2.GaussianBlur(picture * shade, (0, 0), 1.5).clip(0, 255).astype(np.uint8), mask
