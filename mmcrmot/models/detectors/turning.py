"""Which way up a camera is, judged by the turn at which a detector is surest of what it sees."""

from collections.abc import Iterator

import numpy as np

from mmcrmot.io.video.frames import FrameReader, read_straight
from mmcrmot.models.detectors.base import Detector
from mmcrmot.models.detectors.windows import changes, thumbnail
from mmcrmot.structures import Detections, Scene, View
from mmcrmot.structures.boxes import box_areas, box_centres, box_sizes, crop_box
from mmcrmot.structures.straightening import turned

# Confidence is in nats of doubt below that of a 0.95 box. DETR gives a clear person about 4.
_DOUBT = 0.05
_UPRIGHT_MARGIN = 2.0
_TURN_MARGIN = 3.0
_SETTLED_MARGIN = 8.0
_MIN_PICTURES = 3  # pictures that show somebody, before a turn ends the search early

_MIN_GAP, _MAX_GAP = 0.5, 4.0  # seconds between the frames that are compared
_FREE_PICTURES = 4
_SECONDS_PER_PICTURE = 10  # beyond those, so that trees in the wind cost little
_MIN_WINDOW = 768  # pixels


def find_turns(scene: Scene, detector: Detector) -> dict[int, int]:
    """By view, the quarter turns anticlockwise that stand its people upright."""
    if not detector.finds_turns:
        return {}
    return dict(enumerate(_find_turn(view, detector) for view in scene.with_turns({}).views))


def _find_turn(view: View, detector: Detector) -> int:
    """A sequential test, which for upright footage ends at the first picture of a person."""
    totals, with_people = np.zeros(4), 0
    for picture in _pictures(view):
        upright = detector.glance(picture)
        inverted = _confidence(detector.glance(turned(picture, 2)))
        # On their side, people give wide boxes, so tall ones leave only upside down to rule out.
        widths, heights = box_sizes(upright.boxes).T
        if _confidence(upright[heights > widths]) - inverted - _margin(totals) >= _UPRIGHT_MARGIN:
            return 0
        left, right = (_confidence(detector.glance(turned(picture, turn))) for turn in (1, 3))
        by_turn = np.array([_confidence(upright), left, inverted, right])
        totals += by_turn
        with_people += bool(by_turn.any())
        second, first = np.sort(totals)[-2:]
        if first - second >= _SETTLED_MARGIN and with_people >= _MIN_PICTURES:
            break
    return int(totals.argmax()) if _margin(totals) >= _TURN_MARGIN else 0


def _margin(totals: np.ndarray) -> float:
    """How far the best turn is ahead of none."""
    return float(totals.max() - totals[0])


def _confidence(found: Detections) -> float:
    doubts = np.clip(1 - found.scores[found.confident], _DOUBT / 100, _DOUBT)
    return float(np.log(_DOUBT / doubts).sum())


def _pictures(view: View) -> Iterator[np.ndarray]:
    """The first frame, then the surroundings of the largest change in later ones."""
    elapsed = view.timestamps - view.timestamps[0]
    least_gap = min(_MIN_GAP, elapsed[-1] / _FREE_PICTURES)
    position, shown, previous = 0, 0, None
    with FrameReader(view) as reader:
        while position < len(view):
            seconds = elapsed[position]
            if shown < _FREE_PICTURES + seconds / _SECONDS_PER_PICTURE:
                image = read_straight(reader, view.first_frame + position)
                small = thumbnail(image, 0.5)
                if previous is None:
                    shown += 1
                    yield image
                elif len(moved := changes(previous, small, image)):
                    shown += 1
                    yield _surroundings(image, moved[box_areas(moved).argmax()])
                previous = small
            gap = np.clip(seconds / 20, least_gap, _MAX_GAP)
            position = int(elapsed.searchsorted(seconds + gap, "right"))


def _surroundings(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    size = np.array(image.shape[1::-1])
    half = np.minimum(max(4 * box_sizes(box).max(), _MIN_WINDOW), size) / 2
    centre = np.clip(box_centres(box), half, size - half)
    return crop_box(image, np.r_[centre - half, centre + half])
