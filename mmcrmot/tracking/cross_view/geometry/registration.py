"""Registration of two ground planes: Procrustes analysis, then robust Gauss-Newton refinement.

Each view has a pose that takes its plane to a common one: a turn and a shift, and small corrections
for what `GroundPlane` could only guess. Since the map is nearly rigid, two people suffice to guess
it, and unrelated people seldom fit it.

Places are complex numbers. A covariance is a real `m` and a complex `c`, which act on a place `z`
as `m * z + c * conj(z)`. Arrays of poses are (..., 2, K), one row for each view.
"""

from typing import NamedTuple

import numpy as np

from mmcrmot.tracking.world import CAMERAS, NOISE

#: A point of a plane. `depth_error` is relative to its distance; `lag` is in seconds from the time
#: of the pose.
POINT = np.dtype([("place", "c8"), ("depth_error", "f4"), ("lag", "f4")])

# The prior of each number of a pose: x, y, angle, log scale and log stretch of depth, and for a
# camera that moves, x, y and angle per second.
_FIXED_STDS = np.inf, np.inf, np.inf, CAMERAS.scale, CAMERAS.depth
_PRIOR_STDS = np.array([*_FIXED_STDS, CAMERAS.speed, CAMERAS.speed, CAMERAS.turn], np.float32)
FIXED, MOVING = len(_FIXED_STDS), len(_PRIOR_STDS)  # K


class _Placed(NamedTuple):
    places: np.ndarray
    cameras: np.ndarray
    headings: np.ndarray
    m: np.ndarray
    c: np.ndarray


def _place(pose: np.ndarray, points: np.ndarray) -> _Placed:
    x, y, angle, scale, stretch, *rates = np.moveaxis(pose, -1, 0)
    if rates:
        x, y, angle = (
            v + rate * points["lag"] for v, rate in zip((x, y, angle), rates, strict=True)
        )
    own = points["place"]
    size = np.exp(scale)
    cameras, headings = x + 1j * y, np.cos(angle) + 1j * np.sin(angle)
    rays = (own.real + 1j * (own.imag * np.exp(stretch))) * (size * headings)
    c = (points["depth_error"] * rays) ** 2 / 2
    return _Placed(cameras + rays, cameras, headings, np.abs(c) + (NOISE.ground * size) ** 2, c)


def match_llr(
    poses: np.ndarray, first: np.ndarray, second: np.ndarray, area: float, noise: float = 1.0
) -> np.ndarray:
    """The LLR that two points are one person, and not strangers spread over 2 pi `area`.

    The leading axes of `poses` and the points broadcast. `noise` scales the expected errors.
    """
    a, b = _place(poses[..., 0, :], first), _place(poses[..., 1, :], second)
    residual, m, c = a.places - b.places, a.m + b.m, a.c + b.c
    determinant = np.maximum(m * m - c.real**2 - c.imag**2, 1e-8)
    squares = (
        np.maximum((residual.conj() * (m * residual - c * residual.conj())).real, 0) / determinant
    )
    # The strangers' ground shrinks with the planes, or else small planes would win.
    ground = poses[..., 3].sum(-1) + poses[..., 4].mean(-1) + float(np.log(area / noise**2))
    freedom = NOISE.degrees_of_freedom
    llr = ground - np.log(determinant) / 2
    return llr - (freedom / 2 + 1) * np.log1p(squares / freedom / noise**2)


def prior_cost(poses: np.ndarray) -> np.ndarray:
    """The LLR against a camera needing such corrections."""
    return np.square(poses / _PRIOR_STDS[: poses.shape[-1]]).sum((-1, -2)) / 2


def procrustes(first: np.ndarray, second: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """(H, 2, size) poses without corrections that suit (H, N) matching points."""
    shares = weights / (weights.sum(-1, keepdims=True) + 1e-9)
    a, b = first["place"], second["place"]
    middle_a, middle_b = (shares * a).sum(-1), (shares * b).sum(-1)
    angles = np.angle((shares * (a - middle_a[:, None]) * (b - middle_b[:, None]).conj()).sum(-1))
    shifts = middle_a - np.exp(1j * angles) * middle_b
    poses = np.zeros((len(weights), 2, size), np.float32)
    poses[:, 1, :3] = np.column_stack([shifts.real, shifts.imag, angles])
    return poses


def gauss_newton_step(
    poses: np.ndarray, first: np.ndarray, second: np.ndarray, weights: np.ndarray, noise: float
) -> np.ndarray:
    """One robust Gauss-Newton step of (H, 2, K) poses toward (H, N) matching points."""
    size = poses.shape[-1]
    a, b = _place(poses[:, None, 0], first), _place(poses[:, None, 1], second)
    residual, m, c = a.places - b.places, a.m + b.m, a.c + b.c
    root = np.sqrt(np.maximum(m * m - np.abs(c) ** 2, 1e-8))
    # Slopes are taken where the person most likely stands. At the noisy points themselves, they
    # would favour shrinking both planes to nothing.
    pull = (m * residual - c * residual.conj()) / root**2
    likeliest = a.places - a.m * pull - a.c * pull.conj()
    slopes = [
        *_jacobian(a, first, likeliest)[:size],
        *(-s for s in _jacobian(b, second, likeliest)[:size]),
    ]
    columns = np.stack(np.broadcast_arrays(*slopes, residual), axis=1)
    squares = np.abs((residual.conj() * pull).real)
    weights = weights / (noise**2 + squares / NOISE.degrees_of_freedom)
    gain = (np.sqrt(weights / (2 * (m + root))) / root).astype(np.float32)
    white = (gain * (m + root))[:, None] * columns - (gain * c)[:, None] * columns.conj()
    flat = white.view(np.float32).astype(np.float64)
    products = flat[:, :-1] @ flat.mT
    precision = np.tile(_PRIOR_STDS[:size], 2) ** -2
    normal = products[..., :-1] + np.diag(precision + 1e-6)
    gradient = products[..., -1:] + (precision * poses.reshape(len(poses), -1))[..., None]
    step = np.zeros_like(gradient)
    step[:, 3:] = np.linalg.solve(normal[:, 3:, 3:], gradient[:, 3:])  # the first view stays put
    limits = 4 * _PRIOR_STDS[:size]
    return np.clip(poses - step.reshape(poses.shape).astype(np.float32), -limits, limits)


def _jacobian(placed: _Placed, points: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
    """How `places` move with each number of the pose."""
    rays, ahead = places - placed.cameras, 1j * placed.headings
    rigid = [np.ones_like(rays), np.full_like(rays, 1j), 1j * rays]
    corrections = [rays, (rays * ahead.conj()).real * ahead]
    return [*rigid, *corrections, *(s * points["lag"] for s in rigid)]
