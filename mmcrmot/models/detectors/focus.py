"""Regions of interest from frame differencing and the last detections, each with its scale."""

from dataclasses import dataclass, field

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.models.detectors.collage import Collage
from mmcrmot.models.detectors.windows import Whereabouts, changes, grown, merged, thumbnail
from mmcrmot.registry import MODELS
from mmcrmot.structures import Frame
from mmcrmot.structures.boxes import box_sizes

_MARGIN = 0.2  # around a person or a change, in its own heights
_MIN_MARGIN = 12  # pixels of the input
_MIN_ZOOM = 0.4  # of a whole frame's scale, so that a small newcomer beside large people is seen
_SMALL_PERSON = 100  # pixels of the input


@dataclass
class _Memory:
    """Of one view: its last picture, made small, and where people were."""

    picture: np.ndarray
    people: Whereabouts = field(default_factory=Whereabouts)
    frames: int = 0


@MODELS.register_module()
class ChangeFocus:
    """Detects only in what changed or held a person, at the scale that the people there need.

    When the camera moves everything changes, so the input is the whole frame.

    Args:
        person_height: a window is shrunk until its smallest person is this many pixels tall.
            Below about this default, DETR runs together people who stand close.
        full_every: one sampled frame in this many is taken whole and at full scale, to find people
            who stand still or are very small. So is the first after `forget`.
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
        """The input for this frame; None if it has no region of interest. `note` must follow.

        Nothing is enlarged past the usual scale unless most people last seen are very small.
        """
        height, width = frame.image.shape[:2]
        picture = thumbnail(frame.image, usual_scale / 2)
        memory = self._views.get(frame.view)
        if memory is None or memory.picture.shape != picture.shape:
            memory = self._views[frame.view] = _Memory(picture)
        previous, memory.picture = memory.picture, picture
        memory.frames += 1
        people = memory.people.boxes
        typical = np.median(box_sizes(people)[:, 1]) if len(people) else np.inf
        full_scale = float(np.clip(_SMALL_PERSON / max(typical, 1), usual_scale, max_scale))
        if (memory.frames - 1) % self.full_every == 0:
            return Collage.of_frame(width, height, full_scale)

        boxes = np.concatenate([people, changes(previous, picture, frame.image)])
        heights = box_sizes(boxes)[:, 1]
        margins = np.maximum(_MARGIN * heights, _MIN_MARGIN / full_scale)
        areas = grown(boxes, margins, frame.image)
        visible = (box_sizes(areas) > 0).all(1)
        if not visible.any():
            return None
        is_person = (np.arange(len(boxes)) < len(people))[visible]
        windows, owners = merged(areas[visible])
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
        self._views[frame.view].people.note(boxes)
