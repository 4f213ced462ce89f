"""The map between two views of one flat ground, fitted to the people who stand on it.

A person is the point (x, y, 1) / h, from their feet (x, y) and their height h in the picture. That
is their place in the camera's own space, in units of their true height. So between two views one
3x3 matrix takes points to points, scale included: a homography that also predicts box heights,
which three people suffice to fit by linear least squares. Errors come out in body heights.
"""

import numpy as np

#: Errors below this many body heights speak for one person, and larger ones for two.
SAME_PLACE = 0.35
_TYPICAL_ERROR = 0.1
_HEIGHT_WEIGHT = 1.5


def ground_points(boxes: np.ndarray, width: int, height: int) -> np.ndarray:
    """(N, 3) points of boxes in a frame of this size."""
    feet = np.column_stack([(boxes[:, 0] + boxes[:, 2] - width) / 2, boxes[:, 3] - height / 2])
    return np.column_stack([feet, np.full(len(boxes), height)]) / (boxes[:, 3:] - boxes[:, 1:2])


def fit_maps(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(..., 2, 3, 3) maps there and back, from (..., N, 3) matching points and (..., N) weights."""
    first, second = np.nan_to_num(first, nan=1.0), np.nan_to_num(second, nan=1.0)
    return np.stack([_fit(first, second, weights), _fit(second, first, weights)], axis=-3)


def _fit(source: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # Each row of `measure` turns a predicted point into one error: across, up, and of height.
    measure = np.zeros((*target.shape, 3))
    measure[..., 0, 0] = measure[..., 1, 1] = 1
    measure[..., :2, 2] = -target[..., :2] / target[..., 2:]
    measure[..., 2, 2] = _HEIGHT_WEIGHT / target[..., 2]
    design = measure[..., None] * (source * np.sqrt(weights)[..., None])[..., None, None, :]
    design = design.reshape(*source.shape[:-2], -1, 9)
    wanted = (np.sqrt(weights)[..., None] * (0, 0, _HEIGHT_WEIGHT)).reshape(*design.shape[:-1], 1)
    normal = design.mT @ design + 1e-4 * np.eye(9)
    return np.linalg.solve(normal, design.mT @ wanted).reshape(*source.shape[:-2], 3, 3)


def squared_errors(maps: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(..., T, A, B) for every pairing of (T, A, 3) and (T, B, 3) points; NaN points give inf."""
    there = _one_way(maps[..., 0, :, :], first, second)
    back = _one_way(maps[..., 1, :, :], second, first)
    return np.nan_to_num((there + back.mT) / 2, nan=np.inf, posinf=np.inf, copy=False)


def _one_way(maps: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    # The squared error is a polynomial in the predicted point, so one product gives all pairings.
    x, y, z = np.moveaxis(source @ maps[..., None, :, :].mT, -1, 0)
    predicted = np.stack([x * x + y * y + _HEIGHT_WEIGHT**2, x * z, y * z, z * z, z], axis=-1)
    u, v, h = np.moveaxis(
        np.append(target[..., :2], np.ones_like(target[..., :1]), -1) / target[..., 2:], -1, 0
    )
    size = _HEIGHT_WEIGHT**2 * h
    terms = np.stack([0 * h + 1, -2 * u, -2 * v, u * u + v * v + size * h, -2 * size], axis=-2)
    return np.maximum(predicted @ terms, 0)


def agreement(squared: np.ndarray) -> np.ndarray:
    """The log odds of one person, per independent sighting, at these squared errors."""
    odds = np.log(
        (_TYPICAL_ERROR**2 + SAME_PLACE**2) / (_TYPICAL_ERROR**2 + np.minimum(squared, 2))
    )
    return odds
