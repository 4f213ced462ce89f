"""Predicates of motion. Speeds are in heights of the box a second: a walk is about 0.8."""

import numpy as np

from mmcrmot.structures.row_set import RowSet
from mmcrmot.tracking.predicates.paths import Paths
from mmcrmot.tracking.predicates.registry import predicate

_RUN = 1.5
_PACES = {False: (0.4, 1.05), True: (3.0, 8.0)}  # slow and fast, by whether they are vehicles
_OBLIQUE = 0.7  # a heading counts when it is this share of the velocity at right angles to it
_TURN = np.radians(40)
_SPAN = 1.5  # seconds before and after a row, between which speeds and headings are compared
_VOTING = 3.0  # seconds
_SLOWING = 0.55


def _mostly(paths: Paths, mask: np.ndarray) -> np.ndarray:
    """From a camera that advances, each instant says less, so more of them vote."""
    return np.where(paths.motion.camera == 0, paths.steady(mask), paths.steady(mask, _VOTING))


@predicate("moving")
def moving(paths: Paths) -> np.ndarray:
    return _mostly(paths, paths.motion.effort > 1)


@predicate("standing")
@predicate("parked")
def standing(paths: Paths) -> np.ndarray:
    return ~moving(paths) & ~np.isnan(paths.motion.effort)


@predicate("running")
def running(paths: Paths) -> np.ndarray:
    if paths.of_vehicles:
        return moving(paths)
    doubt = np.abs(paths.motion.camera) / 2
    return moving(paths) & paths.steady(paths.motion.speed > _RUN + doubt)


@predicate("walking")
def walking(paths: Paths) -> np.ndarray:
    return moving(paths) & ~running(paths)


@predicate("fast")
def fast(paths: Paths) -> np.ndarray:
    return moving(paths) & paths.steady(paths.motion.speed > _PACES[paths.of_vehicles][1])


@predicate("slowly")
def slowly(paths: Paths) -> np.ndarray:
    return moving(paths) & paths.steady(paths.motion.speed < _PACES[paths.of_vehicles][0])


def _heading(paths: Paths, along: np.ndarray, beside: np.ndarray) -> np.ndarray:
    return moving(paths) & _mostly(paths, along > _OBLIQUE * np.abs(beside))


@predicate("heading left")
def heading_left(paths: Paths) -> np.ndarray:
    return _heading(paths, -paths.motion.drift, paths.motion.away / 2)


@predicate("heading right")
def heading_right(paths: Paths) -> np.ndarray:
    return _heading(paths, paths.motion.drift, paths.motion.away / 2)


@predicate("heading toward")
def heading_toward(paths: Paths) -> np.ndarray:
    return _heading(paths, -paths.motion.away, paths.motion.across)


@predicate("heading away")
def heading_away(paths: Paths) -> np.ndarray:
    return _heading(paths, paths.motion.away, paths.motion.across)


def _waiting(paths: Paths, facing: RowSet | None) -> np.ndarray | bool:
    """What stands still has the direction in which it faces, if the scorer can tell."""
    return facing is not None and standing(paths) & facing.holds(paths.rows)


@predicate("oncoming")
def oncoming(paths: Paths, facing: RowSet | None = None) -> np.ndarray:
    return heading_toward(paths) | _waiting(paths, facing)


@predicate("same direction")
def same_direction(paths: Paths, facing: RowSet | None = None) -> np.ndarray:
    return heading_away(paths) | _waiting(paths, facing)


@predicate("faster")
def faster(paths: Paths) -> np.ndarray:
    """Than the camera, and in its direction if it advances."""
    motion = paths.motion
    return moving(paths) & paths.steady((motion.camera == 0) | (motion.away > motion.camera))


@predicate("slower")
def slower(paths: Paths) -> np.ndarray:
    motion = paths.motion
    return paths.steady(motion.away < motion.camera) & (motion.camera > 0) & ~heading_toward(paths)


def _before_and_after(paths: Paths, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return paths.mean(values, _SPAN, 0), paths.mean(values, 0, _SPAN)


def _slows(paths: Paths, order: int) -> np.ndarray:
    """With an `order` of -1, time runs backwards."""
    before, after = _before_and_after(paths, paths.motion.speed)[::order]
    surely_moved = _before_and_after(paths, paths.motion.effort)[::order][0] > 1.5
    # From a camera that advances, speeds are too rough for anything less than a full stop.
    halts = (paths.motion.camera == 0) | (_before_and_after(paths, standing(paths))[::order][1] > 0)
    return paths.steady(surely_moved & halts & (after < _SLOWING * before), 0.3)


@predicate("stopping")
def stopping(paths: Paths) -> np.ndarray:
    return _slows(paths, 1)


@predicate("speeding up")
def speeding_up(paths: Paths) -> np.ndarray:
    return _slows(paths, -1)


def _turn(paths: Paths) -> np.ndarray:
    """Radians by which the heading changes around a row, clockwise from above; 0 at rest."""
    motion, yaw = paths.motion, -paths.camera[:, 0] / paths.focal_lengths
    heading = np.where(moving(paths), np.arctan2(motion.across, motion.away) + yaw, np.nan)
    before, after = np.array(_before_and_after(paths, np.cos(heading))) + 1j * np.array(
        _before_and_after(paths, np.sin(heading))
    )
    return np.nan_to_num(np.angle(after * before.conj()))


@predicate("turning")
def turning(paths: Paths) -> np.ndarray:
    return paths.steady(np.abs(_turn(paths)) > _TURN, 0.3)


@predicate("turning left")
def turning_left(paths: Paths) -> np.ndarray:
    """To their own left."""
    return paths.steady(_turn(paths) < -_TURN, 0.3)


@predicate("turning right")
def turning_right(paths: Paths) -> np.ndarray:
    return paths.steady(_turn(paths) > _TURN, 0.3)
