"""Coarse-to-fine detection: a close-up of whoever is tiny once a large frame is shrunk."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from mmcrmot.models.detectors.collage import CloseUp, Collage
from mmcrmot.models.detectors.windows import Whereabouts, changes, grown, merged, thumbnail
from mmcrmot.ops.nms import nms
from mmcrmot.structures import Detections, Frame
from mmcrmot.structures.boxes import box_areas, box_sizes, intersection_areas

FAITHFUL_SCALE = 0.55  # an overview at this scale or more is left as it is
_SEARCH_SCALE = 0.4  # down to this, an overview still gives a rough box for 80 pixels of person
_SWEEP_SCALE = 0.5
_SWEEP_EVERY = 16  # sampled frames
_SWEEP_OVERLAP = 64  # pixels of the frame
TINY = 56  # pixels of the overview, below which its boxes are rough
_CLOSE_HEIGHT = 120  # pixels of a close-up
_SPARE_ZOOM = 1.5  # where an input has room, as a small frame on its own would be enlarged
_MARGIN = 0.4  # of a box's longer side: it is rough, and its person may have moved
_MIN_MARGIN = 16  # pixels of the frame
_TALLNESS = 1.0  # of an input; in a narrow one, DETR misplaces the boxes of many small people
_EDGE = 2  # pixels of the frame
_REPEAT_IOU = 0.6

Detect = Callable[[Frame, Collage], Detections]


@dataclass
class _Memory:
    """Of one view: where tiny and other people were, and its last picture, made small."""

    tiny: Whereabouts = field(default_factory=Whereabouts)
    large: Whereabouts = field(default_factory=Whereabouts)
    picture: np.ndarray | None = None
    frames_until_sweep: int = 0


class Magnifier:
    """Replaces an overview's tiny boxes by what a close-up shows there, and where they were.

    Where an overview could miss such people altogether, small changes get a close-up too, and
    now and then the frame is swept in tiles.

    Args:
        input_pixels: the area of an ordinary input. A tile has up to about twice that.
    """

    def __init__(self, input_pixels: int) -> None:
        self.input_pixels = input_pixels
        self._views: dict[int, _Memory] = defaultdict(_Memory)

    def forget(self) -> None:
        self._views.clear()

    def refine(
        self, frame: Frame, overview: Detections, scale: float, detect: Detect
    ) -> Detections:
        """`overview` is what was found with the frame at `scale`."""
        if scale >= FAITHFUL_SCALE:
            return overview
        memory, limit = self._views[frame.view], TINY / scale
        is_tiny = _longer_sides(overview.boxes) < limit
        large = overview[~is_tiny]
        memory.large.note(large.boxes[large.confident])
        places = np.concatenate([overview.boxes[is_tiny], memory.tiny.boxes])
        mostly_tiny = len(places) > len(memory.large.boxes)
        if mostly_tiny or scale < _SEARCH_SCALE:
            # A camera that shows mostly large people is near them, so it is not swept.
            sweeps = mostly_tiny or not len(memory.large.boxes)
            missed = self._search(frame, memory, places, scale, sweeps, detect)
            places = np.concatenate([places, *missed])
        close = Detections.concat(
            uncut(detect(frame, collage), collage, frame) for collage in self._plan(frame, places)
        )
        # Someone near the limit stays with the close-ups, and is not handed to and fro.
        memory.tiny.note(close.boxes[_longer_sides(close.boxes) < 1.5 * limit])
        if not len(close):
            return large
        found = Detections.concat([close, large])
        ranks = found.scores + (np.arange(len(found)) < len(close))  # close boxes are the better
        return found[nms(found.boxes, ranks, _REPEAT_IOU)]

    def _search(
        self,
        frame: Frame,
        memory: _Memory,
        known: np.ndarray,
        scale: float,
        sweeps: bool,
        detect: Detect,
    ) -> Iterator[np.ndarray]:
        """Boxes that may hold tiny people whom the overview has missed."""
        previous, memory.picture = memory.picture, thumbnail(frame.image, _SWEEP_SCALE)
        memory.frames_until_sweep -= 1
        if memory.frames_until_sweep <= 0 and sweeps:
            memory.frames_until_sweep = _SWEEP_EVERY
            whole = np.array([0, 0, *frame.image.shape[1::-1]])
            for tile in self._tiles(whole, max(_SWEEP_SCALE, 1.5 * scale), _SWEEP_OVERLAP):
                boxes = detect(frame, tile).boxes
                yield boxes[_longer_sides(boxes) * scale < TINY]
        elif previous is not None and previous.shape == memory.picture.shape:
            boxes = changes(previous, memory.picture, frame.image)
            near_large = _around(memory.large.boxes, frame)
            explained = intersection_areas(boxes[:, None], near_large[None]).any(1)
            boxes = boxes[~explained & (_longer_sides(boxes) * scale < TINY)]
            changed, occupied = (box_areas(_around(each, frame)).sum() for each in (boxes, known))
            if changed < occupied + self.input_pixels / 4:  # more is rain, or a camera that moves
                yield boxes

    def _plan(self, frame: Frame, places: np.ndarray) -> Iterator[Collage]:
        """Inputs that together show each place whole."""
        areas = _around(places, frame)
        visible = (box_sizes(areas) > 0).all(1)
        if not visible.any():
            return
        sides = _longer_sides(places[visible])
        windows, owners = merged(areas[visible])
        scales, fits = np.empty(len(windows)), np.empty(len(windows), bool)
        for number, window in enumerate(windows):
            own = sides[owners == number]
            scales[number] = _CLOSE_HEIGHT / max(own.min(), _CLOSE_HEIGHT)
            tiles = list(self._tiles(window, scales[number], own.max() + _MIN_MARGIN))
            fits[number] = len(tiles) == 1
            if not fits[number]:
                yield from tiles
        windows, scales = windows[fits], scales[fits]
        shares = box_areas(windows) * scales**2 / (self.input_pixels / 2)
        inputs = np.floor(shares.cumsum())
        for packed in (inputs == number for number in np.unique(inputs)):
            zoom = np.clip(shares[packed].sum() ** -0.5, 1, _SPARE_ZOOM)
            yield CloseUp.of_windows(windows[packed], zoom * scales[packed], _TALLNESS)

    def _tiles(self, window: np.ndarray, scale: float, overlap: float) -> Iterator[Collage]:
        """Equal parts of a window. Anything up to `overlap` long lies whole in one of them."""
        longest = max((2 * self.input_pixels) ** 0.5 / scale, 2 * overlap)
        spans = []
        for start, end in window.reshape(2, 2).T:
            count = max(int(np.ceil((end - start - overlap) / (longest - overlap))), 1)
            cuts = np.linspace(start, end - overlap, count + 1)
            spans.append(np.rint(np.c_[cuts[:-1], cuts[1:] + overlap]).astype(int))
        for across, down in product(*spans):
            yield CloseUp.of_windows(
                np.c_[across, down].reshape(1, 4), np.array([scale]), _TALLNESS
            )


def _longer_sides(boxes: np.ndarray) -> np.ndarray:
    return box_sizes(boxes).max(1)


def _around(boxes: np.ndarray, frame: Frame) -> np.ndarray:
    return grown(boxes, np.maximum(_MARGIN * _longer_sides(boxes), _MIN_MARGIN), frame.image)


def uncut(found: Detections, collage: Collage, frame: Frame) -> Detections:
    """Without the boxes that reach their window's edge, unless that is the frame's."""
    inward = np.array([1, 1, -1, -1])
    at_border = collage.windows == (0, 0, *frame.image.shape[1::-1])
    clear = (found.boxes[:, None] - collage.windows[None]) * inward > _EDGE
    return found[(clear | at_border).all(2).any(1)]
