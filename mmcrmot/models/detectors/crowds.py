"""Sliced inference in a crowd, with weighted boxes fusion of the overview and the close-ups."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.models.detectors.collage import CloseUp
from mmcrmot.models.detectors.magnifier import TINY, Detect, uncut
from mmcrmot.models.detectors.windows import grown
from mmcrmot.ops.assignment import best_matching
from mmcrmot.ops.nms import nms
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame
from mmcrmot.structures.boxes import box_areas, box_sizes, elementwise_iou

_ZOOM = 2.2  # of the overview's scale
_SIDE = 608  # pixels of a close-up
_MARGIN = 16  # pixels of a close-up, around each person in it
_SMALL = 160  # pixels of the overview; enlarging someone taller shows nothing new
_DOUBTFUL_SHARE = 1 / 3  # of the boxes' area; with less, they are the background of nearer people
_WORTH_A_LOOK = 3  # doubtful boxes
_SAME_IOU = 0.5
_CLOSE_WEIGHT = 2  # of a close-up's box against the overview's


@MODELS.register_module()
class CrowdZoom:
    """Takes a second, closer look where the detector is unsure of many small people.

    Args:
        min_people: a frame with fewer doubtful boxes than this is no crowd, and costs nothing.
        max_close_ups: the most that one frame gets. Each costs about as much as the frame.
    """

    def __init__(self, min_people: int = 8, max_close_ups: int = 4) -> None:
        if not all(isinstance(n, int) and n >= 1 for n in (min_people, max_close_ups)):
            raise InputError("the crowd's min_people and max_close_ups are whole numbers above 0")
        self.min_people = min_people
        self.max_close_ups = max_close_ups

    def refine(
        self, frame: Frame, overview: Detections, scale: float, max_scale: float, detect: Detect
    ) -> Detections | None:
        """None if it is no crowd. `overview`, at `scale`, includes weak boxes. The scores change,
        so `confident` is for the caller to set again."""
        overview, zoom = _distinct(overview), min(_ZOOM * scale, max_scale)
        sides, areas = box_sizes(overview.boxes).max(1), box_areas(overview.boxes)
        doubtful = ~overview.confident & (sides * scale < _SMALL) & (sides * zoom >= TINY)
        if (
            zoom <= scale
            or doubtful.sum() < self.min_people
            or areas[doubtful].sum() < _DOUBTFUL_SHARE * areas.sum()
        ):
            return None
        places = grown(overview.boxes[doubtful], np.array([_MARGIN / zoom]), frame.image)
        size = np.array(frame.image.shape[1::-1])
        windows = self._windows(places, np.minimum(int(_SIDE / zoom), size), size)
        close_ups = (CloseUp.of_windows(window[None], np.array([zoom])) for window in windows)
        close = Detections.concat(uncut(detect(frame, each), each, frame) for each in close_ups)
        return _fused(overview, _distinct(close))

    def _windows(
        self, places: np.ndarray, window: np.ndarray, frame: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Greedy maximum coverage of the boxes `places`, by windows of this width and height."""
        for _ in range(self.max_close_ups):
            starts, ends = places.T[:2, None], places.T[2:, None]
            corners = starts.swapaxes(1, 2)  # a best window starts where some place does
            across, down = (starts >= corners) & (ends <= corners + window[:, None, None])
            counts = across.astype(float) @ down.T
            if counts.max(initial=0) < _WORTH_A_LOOK:
                return
            left, top = np.unravel_index(counts.argmax(), counts.shape)
            inside = across[left] & down[top]
            middle = (places[inside, :2].min(0) + places[inside, 2:].max(0)) // 2
            corner = np.clip(middle - window // 2, 0, frame - window)
            yield np.append(corner, corner + window)
            places = places[~inside]


def _distinct(found: Detections) -> Detections:
    return found[nms(found.boxes, found.scores, _SAME_IOU)]


def _fused(overview: Detections, close: Detections) -> Detections:
    """One box for each person. It is false only if both looks are wrong, so scores noisy-OR."""
    overlaps = elementwise_iou(overview.boxes[:, None], close.boxes[None])
    a, b = np.nonzero(overlaps > _SAME_IOU)
    matched = best_matching(a, b, overlaps[a, b] * overview.scores[a] * close.scores[b])
    a, b = a[matched], b[matched]
    boxes, scores = overview.boxes.copy(), overview.scores.copy()
    weights = _CLOSE_WEIGHT * close.scores[b]
    boxes[a] += (weights / (weights + scores[a]))[:, None] * (close.boxes[b] - boxes[a])
    scores[a] = 1 - (1 - scores[a]) * (1 - close.scores[b])
    new = close[np.delete(np.arange(len(close)), b)]
    return Detections.concat([replace(overview, boxes=boxes, scores=scores), new])
