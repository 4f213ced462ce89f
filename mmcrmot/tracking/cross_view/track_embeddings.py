"""What each track looks like: the re-identification model, fitted to a window's tracks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from mmcrmot.ops.grouping import group_ends, group_means, relabel, unit
from mmcrmot.structures.scene import MAX_VIEWS
from mmcrmot.tracking.detection_table import DetectionTable
from mmcrmot.tracking.reid_model import Crops, UnsupervisedReID

_WELL_SEEN = 3.0  # clear detections, with which a person counts in full
_STRETCHES = 4  # into which a track without crops is cut, to show how its embeddings vary


class Gallery(NamedTuple):
    """The people of some views.

    Attributes:
        labels: (K,) ascending.
        seen: (K,) how far each one's appearance is known, from 0 to 1.
        starts, ends: (K,) when each is first and last seen.
        vectors: (K, D) as from `UnsupervisedReID.embed`.
        spread: as `UnsupervisedReID.spread`.
    """

    labels: np.ndarray
    seen: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    vectors: np.ndarray
    spread: float

    @property
    def distinctions(self) -> np.ndarray:
        """The `vectors` without what these people have in common, to compare with other views'."""
        return unit(self.vectors[:, :-1])


@dataclass(frozen=True, eq=False)
class TrackEmbeddings:
    """
    Attributes:
        labels: whose each detection was taken to be, when the model was fitted.
        tracks: for each detection, the row of `vectors` that stands for its label in its view.
    """

    detections: DetectionTable
    labels: np.ndarray
    tracks: np.ndarray
    vectors: np.ndarray
    spread: float

    @classmethod
    def of(
        cls, detections: DetectionTable, labels: np.ndarray, crops: Crops
    ) -> TrackEmbeddings | None:
        """Of each label in each view, from the embedder and from any `crops` of them all."""
        keys, tracks = np.unique(labels * MAX_VIEWS + detections.views, return_inverse=True)
        cropped = crops["ids"] * MAX_VIEWS + crops["views"] if crops else keys[:0]
        if np.array_equal(np.unique(cropped), keys):
            owners = keys.searchsorted(cropped)
        else:
            crops = {}
            owners = np.repeat(np.arange(len(keys)), np.bincount(tracks).clip(max=_STRETCHES))
        order = np.argsort(owners, kind="stable")
        owners, stretches = owners[order], _stretches(detections, tracks, np.bincount(owners))
        columns = {name: column[order] for name, column in crops.items()} | {
            "embeddings": group_means(
                stretches, detections.cross_view_embeddings, detections.quality
            ),
            "weights": np.minimum(np.bincount(stretches, detections.quality) / _WELL_SEEN, 1),
            "ids": owners,
            "views": keys[owners] % MAX_VIEWS,
        }
        if (model := UnsupervisedReID.fit(columns)) is None:
            return None
        return cls(detections, labels, tracks, model.embed(columns)[1], model.spread)

    def gallery(self, views: Iterable[int], labels: np.ndarray) -> Gallery:
        """The groups of detections that these views show, each pooled over its tracks."""
        rows = np.flatnonzero(np.isin(self.detections.views, list(views)))
        known, groups = np.unique(labels[rows], return_inverse=True)
        members = coo_array(
            (self.detections.quality[rows] / _WELL_SEEN, (groups, self.tracks[rows])),
            shape=(len(known), len(self.vectors)),
        ).tocsr()
        members = members.minimum(1).astype(np.float32)
        times = self.detections.times[rows]
        starts, ends = (times[ends] for ends in group_ends(groups, times))
        seen = np.minimum(members.sum(1), 1)
        return Gallery(known, seen, starts, ends, unit(members @ self.vectors), self.spread)

    def agreement(self, first: np.ndarray, second: np.ndarray) -> float:
        """By how many standard deviations these pairs of labels are more alike than strangers.

        The `first` are all of one view, and the `second` of another.
        """
        views = (self.detections.views[np.argmax(self.labels == own[0])] for own in (first, second))
        a, b = (self.gallery([view], self.labels) for view in views)
        x, y = (g.distinctions[g.labels.searchsorted(own)] for g, own in ((a, first), (b, second)))
        # Centred people are not independent: of two, each is the other's opposite.
        variance = ((x @ x.T) * (y @ y.T)).sum()
        return float(np.vecdot(x, y).sum() / self.spread / np.sqrt(max(variance, 1)))


def _stretches(detections: DetectionTable, tracks: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A number for each detection, which cuts each track into its count of equal stretches."""
    order, lengths = np.lexsort((detections.times, tracks)), np.bincount(tracks)
    ranks = np.argsort(order) - (np.cumsum(lengths) - lengths)[tracks]
    return relabel(tracks * counts.max() + ranks * counts[tracks] // lengths[tracks])
