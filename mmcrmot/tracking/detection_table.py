"""All of a scene's detections in one compact table, for offline association."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.ops.crop_quality import crop_quality, truncated_sides, visibility
from mmcrmot.ops.nms import nms
from mmcrmot.structures import Detections, Observation, Scene, Tracks, View
from mmcrmot.structures.boxes import box_areas, box_sizes, elementwise_iou, intersection_areas
from mmcrmot.structures.events import event_bounds
from mmcrmot.structures.table import Table
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.single_view.amodal import completed
from mmcrmot.tracking.single_view.camera_motion import STILL

_EMBEDDING_SIZE = 128
_NMS_IOU = 0.7
#: Above this IoU, two boxes that NMS has kept may still be one person's.
DUPLICATE_IOU = 0.5
_INSIDE = 0.9  # the share of a box that lies in its duplicate
_CLEAR = 0.7  # the visibility above which a box is taken for a whole person
_MAX_ZOOM = 50.0


@dataclass(frozen=True, eq=False)
class DetectionTable(Table):
    """One row per detection, each track's in order of time.

    Attributes:
        views, frames, boxes, scores, confident, uids: as in `Detections`.
        times: (N,) scene time in seconds.
        samples: (N,) how many frames of its view had been sampled before.
        events: (N,) how often its camera had paused before, as one does that motion triggers.
        cameras: (N, 3) zoom, x and y that take its pixels to those of the view's first frame;
            NaN where the camera's motion was not measured.
        visibility: (N,) the share of the box that no other confident box overlaps.
        duplicate: (N,) whether it lies in or around a box of a like size and a higher score.
        truncated: (N, 4) whether the left, top, right and bottom side touches the frame's edge.
        embeddings, cross_view_embeddings: (N, D) appearance, to compare within and across views.
    """

    views: np.ndarray
    frames: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    confident: np.ndarray
    uids: np.ndarray
    times: np.ndarray
    samples: np.ndarray
    events: np.ndarray
    cameras: np.ndarray
    visibility: np.ndarray
    duplicate: np.ndarray
    truncated: np.ndarray
    embeddings: np.ndarray
    cross_view_embeddings: np.ndarray

    @property
    def at_side(self) -> np.ndarray:
        """Whether each box touches the left or right edge, where people come and go."""
        return self.truncated[:, 0] | self.truncated[:, 2]

    @cached_property
    def stabilised_boxes(self) -> np.ndarray:
        """The boxes as a camera that never moved would have seen them."""
        cameras = np.where(np.isnan(self.cameras), STILL, self.cameras)
        return self.boxes * cameras[:, :1] + np.tile(cameras[:, 1:], 2)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The unit of distance: a person's height, or a car's length, in stabilised pixels."""
        return box_sizes(self.stabilised_boxes).max(1)

    @cached_property
    def quality(self) -> np.ndarray:
        """How far each crop shows its own person, whole."""
        return crop_quality(self.visibility, self.truncated, ~self.confident)


def checked_seconds(name: str, seconds: float) -> float:
    if not 0 <= seconds < np.inf:
        raise InputError(f"{name} must be a finite number of seconds, 0 or more, not {seconds}")
    return seconds


def frame_events(view: View) -> np.ndarray:
    """(F,) the number of each frame's event."""
    _, lasts = event_bounds(view.times, float(1 / view.frame_rate))
    return lasts.searchsorted(np.arange(len(view)))


def collect_detections(
    scene: Scene,
    observations: Iterable[Observation],
    embedding: str | None,
    cross_view_embedding: str | None,
) -> DetectionTable | None:
    """Gather the observations without duplicate boxes. None if nothing was detected."""
    parts = []
    samples = [0] * len(scene.views)
    cameras = [STILL] * len(scene.views)
    events = [frame_events(view) for view in scene.views]
    for observation in observations:
        for view in observation.step.frames:
            step = observation.camera.get(view, np.full(3, np.nan))
            cameras[view] = _moved(cameras[view], step, scene.views[view])
            found = observation.detections.in_view(view)
            found = found[np.sort(nms(found.boxes, found.scores, _NMS_IOU))]
            if len(found):
                embeddings = _compact(found, embedding)
                cross = (
                    _compact(found, cross_view_embedding) if cross_view_embedding else embeddings
                )
                own = _describe(
                    scene.views[view], found, samples[view], events[view], cameras[view]
                )
                parts.append((*own, embeddings, cross))
            samples[view] += 1
    if not parts:
        return None
    table = DetectionTable(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    return _with_whole_boxes(scene, table)


def _with_whole_boxes(scene: Scene, table: DetectionTable) -> DetectionTable:
    boxes, kept = table.boxes.copy(), np.ones(len(table), bool)
    clear = table.confident & (table.visibility > _CLEAR) & ~table.truncated.any(1)
    for view, rows in group_rows(table.views):
        boxes[rows] = completed(scene.views[view], table.frames[rows], boxes[rows], clear[rows])
    shown = elementwise_iou(table.boxes, boxes)
    # A part that is made whole may turn out to be someone who has a box already.
    images = table.samples * len(scene.views) + table.views
    changed = np.flatnonzero(np.isin(images, images[shown < 1]))
    for _, own in group_rows(images[changed]):
        rows = changed[own]
        kept[np.delete(rows, nms(boxes[rows], table.scores[rows], _NMS_IOU))] = False
    return replace(table, boxes=boxes, visibility=table.visibility * shown)[kept]


def table_of_tracks(scene: Scene, tracks: Tracks) -> DetectionTable:
    """Rows that are known by their boxes alone."""
    times, events = np.empty(len(tracks)), np.empty(len(tracks), np.int64)
    for number, rows in group_rows(tracks.views):
        view = scene.views[number]
        times[rows] = view.times_of(tracks.frames[rows])
        events[rows] = frame_events(view)[tracks.frames[rows] - view.first_frame]
    frames = np.array([(view.width, view.height) for view in scene.views])[tracks.views]
    none = np.zeros((len(tracks), 0), np.float16)
    return DetectionTable(
        views=tracks.views,
        frames=tracks.frames,
        boxes=tracks.boxes,
        scores=tracks.scores,
        confident=np.ones(len(tracks), bool),
        uids=tracks.sources,
        times=times,
        samples=tracks.frames,
        events=events,
        cameras=np.full((len(tracks), 3), np.nan),
        visibility=np.ones(len(tracks)),
        duplicate=np.zeros(len(tracks), bool),
        truncated=truncated_sides(tracks.boxes, frames),
        embeddings=none,
        cross_view_embeddings=none,
    )


def _moved(camera: np.ndarray, step: np.ndarray, view: View) -> np.ndarray:
    """Moving forward looks like a zoom without end, so past any lens's reach it is left in."""
    zoom, shift = camera[0] * step[0], camera[0] * step[1:] + camera[1:]
    limited = np.clip(zoom, 1 / _MAX_ZOOM, _MAX_ZOOM)
    return np.array(
        [limited, *(shift + (zoom - limited) * np.array([view.width, view.height]) / 2)]
    )


def _describe(
    view: View, found: Detections, sample: int, events: np.ndarray, camera: np.ndarray
) -> tuple[np.ndarray, ...]:
    boxes = found.boxes.astype(np.float64)
    return (
        *(found.views, found.frames, boxes, found.scores, found.confident, found.uids),
        view.times_of(found.frames),
        np.full(len(found), sample),
        events[found.frames - view.first_frame],
        np.tile(camera, (len(found), 1)),
        visibility(boxes, found.confident),
        _duplicates(boxes, found.scores),
        truncated_sides(boxes, np.array([view.width, view.height])),
    )


def _duplicates(boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    own, other = boxes[:, None], boxes[None]
    inside = intersection_areas(own, other) > _INSIDE * np.minimum(box_areas(own), box_areas(other))
    return (
        inside & (elementwise_iou(own, other) > DUPLICATE_IOU) & (scores[:, None] < scores)
    ).any(1)


def _compact(found: Detections, name: str | None) -> np.ndarray:
    if name is None:
        return np.zeros((len(found), 0), np.float16)
    vectors = found.embedding(name)
    if vectors.shape[1] > _EMBEDDING_SIZE:
        vectors = vectors @ _projection(vectors.shape[1])
    return vectors.astype(np.float16)


@cache
def _projection(size: int) -> np.ndarray:
    """A fixed random projection: it keeps distances, and hours of video fit in memory."""
    basis, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(size, _EMBEDDING_SIZE)))
    return (basis * np.sqrt(size / _EMBEDDING_SIZE)).astype(np.float32)
