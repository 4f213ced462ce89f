"""Predicates of place and time. A side is always that of the row's own picture."""

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.structures import Scene
from mmcrmot.tracking.predicates.paths import Paths
from mmcrmot.tracking.predicates.registry import predicate

_LANE = 1.0  # half the width of the camera's own lane, in heights of a vehicle
_NEARER = 1.2  # times the view's usual height
_MOMENT = 0.5  # seconds either side of "at 0:30"


def _offsets(paths: Paths) -> np.ndarray:
    """Pixels to the right of the picture's middle."""
    return paths.centres[:, 0] - paths.sizes[:, 0] / 2


@predicate("ahead")
def ahead(paths: Paths) -> np.ndarray:
    """In the camera's lane for vehicles, and otherwise in the picture's middle third."""
    reach = _LANE * paths.heights if paths.of_vehicles else paths.sizes[:, 0] / 6
    return np.abs(_offsets(paths)) < np.minimum(reach, paths.sizes[:, 0] / 6)


def _aside(paths: Paths) -> np.ndarray:
    """A vehicle in the camera's lane is on neither side."""
    return np.where(paths.of_vehicles & ahead(paths), np.nan, _offsets(paths))


@predicate("on the left")
def on_the_left(paths: Paths) -> np.ndarray:
    return _aside(paths) < 0


@predicate("on the right")
def on_the_right(paths: Paths) -> np.ndarray:
    return _aside(paths) >= 0


@predicate("at the top")
def at_the_top(paths: Paths) -> np.ndarray:
    return paths.centres[:, 1] < paths.sizes[:, 1] / 2


@predicate("at the bottom")
def at_the_bottom(paths: Paths) -> np.ndarray:
    return ~at_the_top(paths)


@predicate("near")
def near(paths: Paths) -> np.ndarray:
    return paths.steady(
        paths.heights > np.minimum(_NEARER * paths.usual_heights, paths.sizes[:, 1] / 2)
    )


@predicate("far")
def far(paths: Paths) -> np.ndarray:
    return paths.steady(_NEARER * paths.heights < paths.usual_heights) & ~near(paths)


def views_named(scene: Scene, name: str) -> list[int]:
    """The position of the view with this number, or of those whose file has it in its name."""
    if name.isdecimal():
        found = [int(name) - 1] * (1 <= int(name) <= len(scene.views))
    else:
        stems = [
            view.source.stem.lower().replace("-", " ").replace("_", " ") for view in scene.views
        ]
        found = [n for n, stem in enumerate(stems) if f" {name.replace('_', ' ')} " in f" {stem} "]
    if not found:
        listed = ", ".join(f"{n} ({view.source.stem})" for n, view in enumerate(scene.views, 1))
        raise InputError(f'there is no view "{name}", only {listed}')
    return found


@predicate("in view")
def in_view(paths: Paths, name: str) -> np.ndarray:
    return np.isin(paths.rows.views, views_named(paths.scene, name))


@predicate("before")
def before(paths: Paths, seconds: float) -> np.ndarray:
    return paths.times < seconds


@predicate("after")
def after(paths: Paths, seconds: float) -> np.ndarray:
    """A negative time counts from the recording's end."""
    return paths.times >= seconds + (seconds < 0) * paths.scene.end_time


@predicate("at")
def at(paths: Paths, seconds: float) -> np.ndarray:
    return np.abs(paths.times - seconds) <= _MOMENT
