"""The re-identification model: crop features to one vector per person, with nothing trained.

It is fitted to the crops that it will compare, without labels beyond their tracks:

1. Per-camera centring. A camera tints, blurs or brightens all its people in much the same way.
2. Within-class covariance normalisation (WCCN) plays down what varies along a track.
3. Whitening plays down what many strangers share, once there are many.
4. The cosines of several kinds of feature are averaged.

To search by picture:

    model = UnsupervisedReID.fit(crops := index.evidence())
    ids, gallery = model.embed(crops)
    _, (query,) = model.embed(scorer.encode([picture, picture], boxes))
    ranking = ids[np.argsort(-gallery @ query)]
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmcrmot.ops.grouping import group_means, group_sums, unit
from mmcrmot.structures.tracks import group_rows

#: Columns for N crops: features, `ids`, `views`, and perhaps `weights`.
type Crops = Mapping[str, np.ndarray]


class _Kind(NamedTuple):
    """
    Attributes:
        weight: of its cosine.
        spread: the standard deviation of a few strangers' cosines.
        variance: the least that strangers have. People who vary less are one person. Only the
            first kind that the crops have may say so.
    """

    weight: float
    spread: float
    variance: float


_KINDS = {
    "stripes": _Kind(1.0, 0.085, 0.08),
    "parts": _Kind(0.7, 0.1, 0.08),  # stands in for `stripes` in indexes that have none
    "gradients": _Kind(0.12, 0.2, 0.02),
    "embeddings": _Kind(0.1, 0.17, 0.06),  # an embedder's, which may be a weak one
}
_WCCN_SHRINKAGE = 0.01  # of the total variance
_WHITENING_RANK = 3.0  # data of fewer dimensions, such as a few people's, is hardly whitened
_USUAL_CONTRAST = np.array(
    [60, 16, 20], np.float32
)  # in Lab, between a band's colour and the whole person's


@dataclass(frozen=True, eq=False)
class _Space:
    """One kind's fit.

    Attributes:
        centres, commons: by view, or None for any other: the mean feature, and the length that
            stands for its error. Without that, a view's two tracks would always be opposites.
        whitening: (D, D), shared by a feature's stripes.
    """

    centres: dict[int | None, np.ndarray]
    commons: dict[int | None, float]
    whitening: list[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def fit(cls, values: np.ndarray, tracks: _Tracks, variance: float) -> _Space:
        means = tracks.means(values)
        centres: dict[int | None, np.ndarray] = {}
        commons: dict[int | None, float] = {}
        by_view = [(view, rows) for view, rows in group_rows(tracks.views) if len(rows) > 1]
        for view, rows in [(None, np.arange(len(means))), *by_view]:
            weights = tracks.weights[rows] / tracks.weights[rows].sum()
            centres[view] = np.tensordot(weights.astype(np.float32), means[rows], 1)
            seen = weights @ np.square(means[rows] - centres[view]).sum((1, 2))
            commons[view] = float(np.sqrt(max(seen / max(len(rows) - 1, 1), variance - seen)))
        space = cls(centres, commons, [])
        within = (values - means[tracks.of_crops]) * np.sqrt(tracks.crop_weights)[:, None, None]
        shares, axes = _principal_axes(within)
        space.whitening.append((axes, _shrunk(shares, _WCCN_SHRINKAGE)))
        shares, axes = _principal_axes(space._whitened(space._centred(means, tracks.views)))
        space.whitening.append((axes, _shrunk(shares, (_WHITENING_RANK * shares @ shares) ** 2)))
        return space

    def embed(self, means: np.ndarray, views: np.ndarray) -> np.ndarray:
        """Unit vectors, whose last value is the part that a view's people have in common."""
        centred = self._centred(means, views)
        lengths = np.linalg.norm(centred, axis=(1, 2))[:, None]
        stripes = unit(np.concatenate(self._whitened(centred))).reshape(len(means), -1)
        commons = [self.commons.get(view, self.commons[None]) for view in views.tolist()]
        return unit(np.column_stack([unit(stripes) * lengths, np.array(commons, np.float32)]))

    def _centred(self, means: np.ndarray, views: np.ndarray) -> np.ndarray:
        return means - [self.centres.get(view, self.centres[None]) for view in views.tolist()]

    def _whitened(self, values: np.ndarray) -> np.ndarray:
        rows = np.concatenate(values)
        for axes, scales in self.whitening:
            rows = rows - (rows @ axes * (1 - scales)) @ axes.T
        return rows.reshape(values.shape)


@dataclass(frozen=True, eq=False)
class UnsupervisedReID:
    """The dot product of two of its vectors is their similarity: about 0 for strangers."""

    _spaces: dict[str, _Space]

    @classmethod
    def fit(cls, crops: Crops) -> UnsupervisedReID | None:
        """None if the crops have no feature that it knows."""
        names = [name for name in _KINDS if name in crops and crops[name].size]
        names = [name for name in names if name != "parts" or "stripes" not in names]
        if not names:
            return None
        tracks, least = _Tracks(crops), {names[0]: _KINDS[names[0]].variance}
        return cls({n: _Space.fit(_values(crops, n), tracks, least.get(n, 0)) for n in names})

    @property
    def _weights(self) -> np.ndarray:
        weights = np.array([_KINDS[name].weight for name in self._spaces], np.float32)
        return weights / weights.sum()

    @property
    def spread(self) -> float:
        """The usual standard deviation of strangers' similarities. Whitening lowers it."""
        return float(self._weights @ [_KINDS[name].spread for name in self._spaces])

    def embed(self, crops: Crops) -> tuple[np.ndarray, np.ndarray]:
        """The ids in order, and a unit vector for each, pooled over its views.

        Crops without `ids` and `views` are of one person, from an unknown camera. The last value of
        each vector matters only between people of the same cameras, and only if those are few.
        """
        tracks = _Tracks(crops)
        kinds = [
            space.embed(tracks.means(_values(crops, name)), tracks.views) * np.sqrt(weight)
            for (name, space), weight in zip(self._spaces.items(), self._weights, strict=True)
        ]
        common = np.linalg.norm([kind[:, -1] for kind in kinds], axis=0)
        vectors = np.column_stack([*(kind[:, :-1] for kind in kinds), common])
        ids, owners = np.unique(tracks.ids, return_inverse=True)
        return ids, unit(group_sums(owners, vectors, tracks.weights))


class _Tracks:
    """Crops grouped by id and view. A track counts in full with the weight of one clear crop."""

    def __init__(self, crops: Crops) -> None:
        count = len(next(iter(crops.values())))
        ids, views = (crops.get(name, np.full(count, -1)) for name in ("ids", "views"))
        (self.ids, self.views), self.of_crops = np.unique([ids, views], return_inverse=True, axis=1)
        self.crop_weights = crops.get("weights", np.ones(count)).astype(np.float32)
        self.weights = np.minimum(np.bincount(self.of_crops, self.crop_weights), 1)

    def means(self, values: np.ndarray) -> np.ndarray:
        means = group_means(self.of_crops, values.reshape(len(values), -1), self.crop_weights)
        return means.astype(np.float32).reshape(-1, *values.shape[1:])


def _values(crops: Crops, name: str) -> np.ndarray:
    """(N, stripes, D), of length 1 or less."""
    values = crops[name].astype(np.float32)
    if name == "gradients":
        # How far each band's colour is from the whole person's; capped, since bags come and go.
        bands = np.cumsum(np.pad(values.reshape(len(values), -1, 3), ((0, 0), (1, 0), (0, 0))), 1)
        contrasts = np.tanh((bands - bands.mean(1, keepdims=True)) / _USUAL_CONTRAST)
        return contrasts.reshape(len(values), 1, -1) / contrasts[0].size ** 0.5
    values = values.reshape(len(values), -1, values.shape[-1])
    return values / values.shape[1] ** 0.5


def _principal_axes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each axis's share of the variance, and the (D, K) axes, from the smaller Gram matrix."""
    rows = np.concatenate(values)
    if len(rows) >= rows.shape[1]:
        variances, axes = np.linalg.eigh(rows.T @ rows)
    else:
        variances, mixtures = np.linalg.eigh(rows @ rows.T)
        axes = unit(mixtures.T @ rows).T
    variances = np.maximum(variances, 0)
    return variances / (variances.sum() + 1e-6), axes


def _shrunk(shares: np.ndarray, shrinkage: float) -> np.ndarray:
    """The scale that whitens each axis, with this share of the variance added to all."""
    return 1 / np.sqrt(1 + shares / max(shrinkage, 1e-6))
