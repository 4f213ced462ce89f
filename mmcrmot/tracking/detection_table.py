"""All of a scene's detections in one compact table, for offline association."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Any

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.structures import Detections, Observation, Scene, Tracks, View
from mmcrmot.structures.boxes import box_areas, box_sizes, elementwise_iou, intersection_areas
from mmcrmot.structures.events import event_bounds
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.single_view.camera_motion import STILL

_LOOK_SIZE = 128
_DUPLICATE_IOU = 0.7
_NESTED_IOU, _INSIDE = 0.4, 0.9  # the second is a share of the smaller box
_COVERED_WEIGHT = 0.05  # of the looks of a wholly covered box
_MAX_ZOOM = 50.0
_EDGE = 0.006  # of the frame's size


@dataclass(frozen=True, eq=False)
class Sightings:
    """One row per detection, each track's in order of time.

    Attributes:
        views, frames, boxes, scores, confident, uids: as in `Detections`.
        times: (N,) scene time in seconds.
        turns: (N,) how many frames of its view had been looked at before.
        events: (N,) how often its camera had paused before, as one does that motion triggers.
        cameras: (N, 3) zoom, x and y that take its pixels to those of the view's first frame;
            NaN where the camera's motion was not measured.
        clarity: (N,) the share of the box that no other confident box overlaps.
        nested: (N,) whether it lies in or around a box of a like size and a higher score.
        cut: (N, 4) whether the left, top, right and bottom side touches the edge of the frame.
        looks, cross_looks: (N, D) appearance, to compare within a view and across views.
    """

    views: np.ndarray
    frames: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    confident: np.ndarray
    uids: np.ndarray
    times: np.ndarray
    turns: np.ndarray
    events: np.ndarray
    cameras: np.ndarray
    clarity: np.ndarray
    nested: np.ndarray
    cut: np.ndarray
    looks: np.ndarray
    cross_looks: np.ndarray

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: Any) -> Sightings:
        return Sightings(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def at_side(self) -> np.ndarray:
        """Whether each box touches the left or right edge, where people come and go."""
        return self.cut[:, 0] | self.cut[:, 2]

    @cached_property
    def steady_boxes(self) -> np.ndarray:
        """The boxes as a camera that never moved would have seen them."""
        cameras = np.where(np.isnan(self.cameras), STILL, self.cameras)
        return self.boxes * cameras[:, :1] + np.tile(cameras[:, 1:], 2)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The unit of distance: a person's height, or a car's length, in steady pixels."""
        return box_sizes(self.steady_boxes).max(1)

    @cached_property
    def look_weights(self) -> np.ndarray:
        """How far each crop shows its own person, whole."""
        return (_COVERED_WEIGHT + self.clarity**3) * np.where(
            self.confident & ~self.cut.any(1), 1, 0.3
        )


def checked_seconds(name: str, seconds: float) -> float:
    if not 0 <= seconds < np.inf:
        raise InputError(f"{name} must be a finite number of seconds, 0 or more, not {seconds}")
    return seconds


def frame_events(view: View) -> np.ndarray:
    """(F,) the number of each frame's event."""
    _, lasts = event_bounds(view.times, float(1 / view.frame_rate))
    return lasts.searchsorted(np.arange(len(view)))


def collect_sightings(
    scene: Scene,
    observations: Iterable[Observation],
    embedding: str | None,
    cross_view_embedding: str | None,
) -> Sightings | None:
    """Gather the observations without duplicate boxes. None if nothing was detected."""
    parts = []
    turns = [0] * len(scene.views)
    cameras = [STILL] * len(scene.views)
    events = [frame_events(view) for view in scene.views]
    for observation in observations:
        for view in observation.step.frames:
            step = observation.camera.get(view, np.full(3, np.nan))
            cameras[view] = _moved(cameras[view], step, scene.views[view])
            found = _distinct(observation.detections.in_view(view))
            if len(found):
                looks = _compact(found, embedding)
                cross = _compact(found, cross_view_embedding) if cross_view_embedding else looks
                own = _describe(scene.views[view], found, turns[view], events[view], cameras[view])
                parts.append((*own, looks, cross))
            turns[view] += 1
    if not parts:
        return None
    return Sightings(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def sightings_of(scene: Scene, tracks: Tracks) -> Sightings:
    """Rows that are known by their boxes alone."""
    times, events = np.empty(len(tracks)), np.empty(len(tracks), np.int64)
    for number, rows in group_rows(tracks.views):
        view = scene.views[number]
        times[rows] = view.times_of(tracks.frames[rows])
        events[rows] = frame_events(view)[tracks.frames[rows] - view.first_frame]
    frames = np.array([(view.width, view.height) for view in scene.views])[tracks.views]
    no_looks = np.zeros((len(tracks), 0), np.float16)
    return Sightings(
        views=tracks.views,
        frames=tracks.frames,
        boxes=tracks.boxes,
        scores=tracks.scores,
        confident=np.ones(len(tracks), bool),
        uids=tracks.sources,
        times=times,
        turns=tracks.frames,
        events=events,
        cameras=np.full((len(tracks), 3), np.nan),
        clarity=np.ones(len(tracks)),
        nested=np.zeros(len(tracks), bool),
        cut=_cut_sides(tracks.boxes, frames),
        looks=no_looks,
        cross_looks=no_looks,
    )


def _moved(camera: np.ndarray, step: np.ndarray, view: View) -> np.ndarray:
    """Moving forward looks like a zoom without end, so past any lens's reach it is left in."""
    zoom, shift = camera[0] * step[0], camera[0] * step[1:] + camera[1:]
    limited = np.clip(zoom, 1 / _MAX_ZOOM, _MAX_ZOOM)
    return np.array(
        [limited, *(shift + (zoom - limited) * np.array([view.width, view.height]) / 2)]
    )


def _cut_sides(boxes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    return np.hstack([boxes[:, :2] < _EDGE * frame, boxes[:, 2:] > (1 - _EDGE) * frame])


def _distinct(found: Detections) -> Detections:
    overlaps = np.triu(elementwise_iou(found.boxes[:, None], found.boxes[None]) > _DUPLICATE_IOU, 1)
    kept = np.ones(len(found), bool)
    for row in np.flatnonzero(overlaps.any(1)):
        if kept[row]:
            kept &= ~overlaps[row]
    return found[kept]


def _describe(
    view: View, found: Detections, turn: int, events: np.ndarray, camera: np.ndarray
) -> tuple[np.ndarray, ...]:
    boxes = found.boxes.astype(np.float64)
    overlaps = intersection_areas(boxes[:, None], boxes[None])
    shared = overlaps * found.confident
    np.fill_diagonal(shared, 0)
    return (
        *(found.views, found.frames, boxes, found.scores, found.confident, found.uids),
        view.times_of(found.frames),
        np.full(len(found), turn),
        events[found.frames - view.first_frame],
        np.tile(camera, (len(found), 1)),
        np.clip(1 - shared.sum(1) / np.maximum(box_areas(boxes), 1e-9), 0, 1),
        _nested(boxes, overlaps, found.scores),
        _cut_sides(boxes, np.array([view.width, view.height])),
    )


def _nested(boxes: np.ndarray, overlaps: np.ndarray, scores: np.ndarray) -> np.ndarray:
    own, other = boxes[:, None], boxes[None]
    inside = overlaps > _INSIDE * np.minimum(box_areas(own), box_areas(other))
    return (inside & (elementwise_iou(own, other) > _NESTED_IOU) & (scores[:, None] < scores)).any(
        1
    )


def _compact(found: Detections, name: str | None) -> np.ndarray:
    if name is None:
        return np.zeros((len(found), 0), np.float16)
    vectors = found.embedding(name)
    if vectors.shape[1] > _LOOK_SIZE:
        vectors = vectors @ _projection(vectors.shape[1])
    return vectors.astype(np.float16)


@cache
def _projection(size: int) -> np.ndarray:
    """A fixed random projection: it keeps distances, and hours of video fit in memory."""
    basis, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(size, _LOOK_SIZE)))
    return (basis * np.sqrt(size / _LOOK_SIZE)).astype(np.float32)
