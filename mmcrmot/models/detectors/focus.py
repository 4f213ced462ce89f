"""Where a detector need look, and how closely, given what it saw last."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from mmcrmot.errors import InputError
from mmcrmot.models.detectors.collage import Collage
from mmcrmot.models.lighting import exposure_gain
from mmcrmot.registry import MODELS
from mmcrmot.structures import Frame
from mmcrmot.structures.boxes import box_iou, box_sizes, intersection_areas, xywh_to_xyxy

_CHANGE = 20  # levels of 255 in any colour; in good light, compression noise stays below
_MARGIN = 0.2  # around a person or a change, in its own heights
_MIN_MARGIN = 12  # pixels of the input
_MIN_ZOOM = 0.4  # of a full look's scale, so that a small newcomer beside large people is seen
_SMALL_PERSON = 100  # pixels of the input
_PATIENCE = 3  # looks at a place after its person was last found


@dataclass
class _Memory:
    """Of one view: its last picture, made small, and boxes with the looks since each was found."""

    picture: np.ndarray
    boxes: np.ndarray
    ages: np.ndarray
    looks: int = 0


@MODELS.register_module()
class ChangeFocus:
    """Looks only at what changed or held a person, at the scale that the people there need.

    When the camera moves everything changes, so the whole frame is looked at.

    Args:
        person_height: a window is shrunk until its smallest person is this many pixels tall.
            Below about this default, DETR runs together people who stand close.
        full_every: one look in this many takes in the whole frame at full scale, to find people
            who stand still or are very small. So does the first look after `forget`.
    """

    def __init__(self, person_height: float = 160, full_every: int = 16) -> None:
        if not (person_height > 0 and full_every >= 1):
            raise InputError(
                "the focus needs a person_height above 0 and a full_every of 1 or more"
            )
        self.person_height = person_height
        self.full_every = full_every
        self._views: dict[int, _Memory] = {}

    def forget(self) -> None:
        self._views.clear()

    def plan(self, frame: Frame, usual_scale: float, max_scale: float) -> Collage | None:
        """The input for this frame; None if there is nothing to look at. `note` must follow.

        Nothing is enlarged past the usual scale unless most people last seen are very small.
        """
        height, width = frame.image.shape[:2]
        size = [max(round(side * min(usual_scale / 2, 1)), 1) for side in (width, height)]
        picture = cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
        memory = self._views.get(frame.view)
        if memory is None or memory.picture.shape != picture.shape:
            memory = self._views[frame.view] = _Memory(picture, np.empty((0, 4)), np.empty(0))
        previous, memory.picture = memory.picture, picture
        memory.looks += 1
        typical = np.median(box_sizes(memory.boxes)[:, 1]) if len(memory.boxes) else np.inf
        full_scale = float(np.clip(_SMALL_PERSON / max(typical, 1), usual_scale, max_scale))
        if (memory.looks - 1) % self.full_every == 0:
            return Collage.of_frame(width, height, full_scale)

        changes = _changes(previous, picture, _CHANGE / exposure_gain(frame.image))
        changes = changes * np.tile(np.divide((width, height), size), 2)
        boxes = np.concatenate([memory.boxes, changes])
        heights = box_sizes(boxes)[:, 1]
        margins = np.maximum(_MARGIN * heights, _MIN_MARGIN / full_scale)
        grown = np.rint(boxes + margins[:, None] * (-1, -1, 1, 1)).astype(int)
        grown = np.clip(grown, 0, (width, height) * 2)
        visible = (box_sizes(grown) > 0).all(1)
        if not visible.any():
            return None
        is_person = (np.arange(len(boxes)) < len(memory.boxes))[visible]
        windows, owners = _merge(grown[visible])
        scales = np.empty(len(windows))
        for window in range(len(windows)):
            inside = owners == window
            # A change may be only a limb or a shadow, so people decide wherever there are any.
            deciding = inside & is_person if (inside & is_person).any() else inside
            scales[window] = self.person_height / max(heights[visible][deciding].min(), 1)
        scales = np.clip(scales, _MIN_ZOOM * full_scale, full_scale)
        whole = Collage.of_frame(width, height, scales.max())
        return min(whole, Collage.of_windows(windows, scales), key=lambda collage: collage.pixels)

    def note(self, frame: Frame, boxes: np.ndarray) -> None:
        """Remember the (N, 4) boxes found in the frame that was just planned."""
        memory = self._views[frame.view]
        found_again = (box_iou(memory.boxes[:, None], boxes[None]) > 0.1).any(1)
        kept = ~found_again & (memory.ages + 1 < _PATIENCE)
        memory.boxes = np.concatenate([boxes, memory.boxes[kept]])
        memory.ages = np.concatenate([np.zeros(len(boxes)), memory.ages[kept] + 1])


def _changes(before: np.ndarray, after: np.ndarray, least: float) -> np.ndarray:
    """(N, 4) boxes around the patches that differ, leaving out specks and thin lines."""
    red, green, blue = cv2.split(cv2.absdiff(before, after))
    changed = (cv2.max(cv2.max(red, green), blue) > least).astype(np.uint8)
    changed = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    changed = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((7, 3), np.uint8))
    patches = cv2.connectedComponentsWithStats(changed)[2][1:]
    return xywh_to_xyxy(patches[patches[:, cv2.CC_STAT_HEIGHT] > 4, :4])


def _merge(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Disjoint boxes that cover these, and for each given box the one that holds it."""
    owners = np.arange(len(boxes))
    while True:
        count, groups = connected_components(intersection_areas(boxes[:, None], boxes[None]) > 0)
        if count == len(boxes):
            return boxes, owners
        members = [boxes[groups == group] for group in range(count)]
        boxes = np.array([[*each[:, :2].min(0), *each[:, 2:].max(0)] for each in members])
        owners = groups[owners]
