"""The detector interface."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.models.stage import Stage
from mmcrmot.structures import Detections, Frame, Scene, View


class Detector(Stage, ABC):
    """Finds people in frames. A joint model also fills in embeddings."""

    #: Whether it gets frames as stored. Others get square pixels, with a sideways camera upright.
    takes_stored_pixels: bool = False

    #: Whether it is surer of upright things, so that `glance` tells which way up a camera is.
    finds_turns: bool = False

    def prepare(self, scene: Scene) -> None:
        """Called before each scene. Raises `InputError` if the detector cannot serve it."""

    def view_fingerprint(self, view: View) -> str:
        """Names what is done only for views like this one. The index records it."""
        return ""

    def possible_targets(self) -> list[str]:
        """The classes that `for_targets` takes. Sentences can then ask for them."""
        return []

    def for_targets(self, targets: Sequence[str]) -> Sequence[Detector]:
        """A detector like this one for each class. They will be shown the same frames in turn."""
        raise NotImplementedError

    def forget(self) -> None:
        """Called before each segment of the index, since a resumed run may start at any of them.

        A detector that learns from earlier frames must drop that here.
        """

    @abstractmethod
    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        """One result per frame, in that frame's pixels. Frames may differ in size."""

    def glance(self, image: np.ndarray) -> Detections:
        """Detect in a picture that belongs to no view, at low cost."""
        self.forget()
        return self.detect([Frame(0, 0, image)])[0]


def checked_target(target: object) -> str:
    """A config's `target`, which names one class."""
    if not isinstance(target, str):
        raise InputError(
            f"the detector's target is the name of one class, such as person, not {target!r}; "
            "sentences can ask for further classes"
        )
    return target


def checked_limits[T](min_score: T, confident_score: T) -> tuple[T, T]:
    """A config's score limits, of which None stands for the model's usual one."""
    for name, limit in ("min_score", min_score), ("confident_score", confident_score):
        if not (limit is None or (isinstance(limit, int | float) and limit <= 1)):
            raise InputError(f"the detector's {name} is a number up to 1, not {limit!r}")
    return min_score, confident_score


def class_index(target: str, classes: Mapping[int, str], model: str) -> int:
    """The number that a detector gives to the class called `target`."""
    numbers = {name.lower(): number for number, name in classes.items()}
    if target.lower() not in numbers:
        nearest = ", ".join(get_close_matches(target.lower(), numbers, cutoff=0))
        raise InputError(f"{model} has no class {target!r}; the nearest are {nearest}")
    return numbers[target.lower()]
