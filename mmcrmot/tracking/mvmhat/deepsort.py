"""DeepSORT's tracks within one view. MvMHAT decides their ids, births and deaths."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from mmcrmot.structures import Detections
from mmcrmot.structures.boxes import box_centres, box_sizes, elementwise_iou

# The 95% point of the chi-square distribution with four degrees of freedom.
_GATE = 9.4877
_MOTION = np.eye(8) + np.eye(8, k=4)
# Standard deviations, as (share of the box's height, fixed part), for the state: centre x and y,
# aspect ratio and height, then their velocities per step.
_BY_HEIGHT = np.array([1 / 20, 1 / 20, 0, 1 / 20, 1 / 160, 1 / 160, 0, 1 / 160])
_FIXED = np.array([0, 0, 1e-2, 0, 0, 0, 1e-5, 0])
_PROCESS_NOISE = (_BY_HEIGHT, _FIXED)
_INITIAL_NOISE = (_BY_HEIGHT * np.repeat([2, 10], 4), _FIXED)
_MEASUREMENT_NOISE = (_BY_HEIGHT[:4], np.array([0, 0, 0.1, 0]))

_TRACK = np.dtype(
    [
        ("id", np.int64),
        ("mean", np.float64, 8),
        ("covariance", np.float64, (8, 8)),
        ("hits", np.int64),
        ("age", np.int64),  # steps since the last update
        ("score", np.float64),  # of the last detection
        ("source", np.int64),  # the last detection's uid
        ("gallery", object),
    ]
)


class Gallery:
    """The embeddings that a track was given: the latest `size`, or all of them."""

    def __init__(self, first: np.ndarray, size: int | None) -> None:
        self._rows = first[None].copy()
        self._added = 1
        self._size = size

    def add(self, embedding: np.ndarray) -> None:
        row = self._added % self._size if self._size else self._added
        if row == len(self._rows):  # doubling keeps the copying linear in the track's length
            self._rows = np.concatenate([self._rows, self._rows])[: self._size]
        self._rows[row] = embedding
        self._added += 1

    def distances(self, embeddings: np.ndarray) -> np.ndarray:
        """The smallest cosine distance to each of (N, D) unit vectors."""
        return 1 - (self._rows[: self._added] @ embeddings.T).max(axis=0)


class ViewTracks:
    """The live tracks of a view, one record each in `tracks`. Arguments are as in `MvMHAT`."""

    def __init__(
        self,
        embedding: str,
        max_cosine_distance: float,
        max_iou_distance: float,
        max_age: int,
        min_hits: int,
        gallery_size: int | None,
    ) -> None:
        self.embedding = embedding
        self.max_cosine_distance, self.max_iou_distance = max_cosine_distance, max_iou_distance
        self.max_age, self.min_hits, self.gallery_size = max_age, min_hits, gallery_size
        self.tracks: np.ndarray = np.zeros(0, _TRACK)

    @property
    def confirmed(self) -> np.ndarray:
        return self.tracks["hits"] >= self.min_hits

    @property
    def boxes(self) -> np.ndarray:
        centres, aspects, heights = np.split(self.tracks["mean"][:, :4], [2, 3], axis=1)
        halves = np.hstack([aspects * heights, heights]) / 2
        return np.hstack([centres - halves, centres + halves])

    def predict(self) -> None:
        tracks = self.tracks
        noise = _noise(tracks["mean"], *_PROCESS_NOISE)
        tracks["mean"] = tracks["mean"] @ _MOTION.T
        tracks["covariance"] = _MOTION @ tracks["covariance"] @ _MOTION.T + noise
        tracks["age"] += 1

    def match(self, detections: Detections) -> np.ndarray:
        """The id that each detection continues, or 0."""
        ids = np.zeros(len(detections), np.int64)
        ages, confirmed = self.tracks["age"], self.confirmed
        if not len(detections) or not len(ages):
            return ids

        def assign(candidates: np.ndarray, costs: np.ndarray, limit: float) -> None:
            rows, free = np.flatnonzero(candidates), np.flatnonzero(ids == 0)
            costs = costs[np.ix_(rows, free)]
            chosen = linear_sum_assignment(np.where(costs > limit, limit + 1e-5, costs))
            kept = costs[chosen] <= limit
            ids[free[chosen[1][kept]]] = self.tracks["id"][rows[chosen[0][kept]]]

        # Tracks that were seen more recently choose first.
        eligible = confirmed & (ages <= self.max_age)
        by_appearance = self._appearance_costs(eligible, detections)
        for age in np.unique(ages[(by_appearance <= self.max_cosine_distance).any(axis=1)]):
            assign(eligible & (ages == age), by_appearance, self.max_cosine_distance)
        by_overlap = 1 - elementwise_iou(
            self.boxes[:, None], detections.boxes[None].astype(np.float64)
        )
        assign((ages == 1) & ~np.isin(self.tracks["id"], ids), by_overlap, self.max_iou_distance)
        return ids

    def _appearance_costs(self, eligible: np.ndarray, detections: Detections) -> np.ndarray:
        """(tracks, detections) gallery distances; infinite where the motion rules a pair out."""
        errors = _measure(detections.boxes) - self.tracks["mean"][:, None, :4]
        inverses = np.linalg.inv(_measurement_covariance(self.tracks))
        possible = eligible[:, None] & ((errors @ inverses * errors).sum(axis=2) <= _GATE)
        embeddings = detections.embedding(self.embedding)
        costs = np.full(possible.shape, np.inf)
        for row in np.flatnonzero(possible.any(axis=1)):
            gallery = self.tracks["gallery"][row]
            costs[row, possible[row]] = gallery.distances(embeddings[possible[row]])
        return costs

    def drop_missed(self, matched_ids: np.ndarray) -> None:
        """Delete the tentative and the too old among the tracks whose id was not matched."""
        patient = self.confirmed & (self.tracks["age"] <= self.max_age)
        self.tracks = self.tracks[patient | np.isin(self.tracks["id"], matched_ids)]

    def update(self, ids: np.ndarray, detections: Detections) -> None:
        """Give each detection to the track of its id, which is born if the view has none."""
        rows, known = np.nonzero(self.tracks["id"][:, None] == ids)
        new = np.setdiff1d(np.arange(len(ids)), known)
        measured, embeddings = _measure(detections.boxes), detections.embedding(self.embedding)

        seen = self.tracks[rows]
        spread = _measurement_covariance(seen)
        gains = np.linalg.solve(spread, seen["covariance"][:, :4]).mT
        seen["mean"] += (gains @ (measured[known] - seen["mean"][:, :4])[..., None])[..., 0]
        seen["covariance"] -= gains @ spread @ gains.mT
        for gallery, embedding in zip(seen["gallery"], embeddings[known], strict=True):
            gallery.add(embedding)

        born = np.zeros(len(new), _TRACK)
        born["id"], born["mean"][:, :4] = ids[new], measured[new]
        born["covariance"] = _noise(born["mean"], *_INITIAL_NOISE)
        born["gallery"] = [Gallery(embedding, self.gallery_size) for embedding in embeddings[new]]

        for tracks, given in ((seen, known), (born, new)):
            tracks["hits"] += 1
            tracks["age"] = 0
            tracks["score"], tracks["source"] = detections.scores[given], detections.uids[given]
        self.tracks[rows] = seen
        self.tracks = np.concatenate([self.tracks, born])


def _measure(boxes: np.ndarray) -> np.ndarray:
    """(N, 4) centre x and y, aspect ratio and height."""
    boxes = boxes.astype(np.float64)
    widths, heights = np.maximum(box_sizes(boxes), 1).T
    return np.column_stack([box_centres(boxes), widths / heights, heights])


def _noise(means: np.ndarray, by_height: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """A diagonal covariance matrix for each state."""
    deviations = means[:, 3:4] * by_height + fixed
    return deviations[:, None] ** 2 * np.eye(len(fixed))


def _measurement_covariance(tracks: np.ndarray) -> np.ndarray:
    return tracks["covariance"][:, :4, :4] + _noise(tracks["mean"], *_MEASUREMENT_NOISE)
