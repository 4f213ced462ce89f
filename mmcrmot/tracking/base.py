"""The interfaces of the stages that need no network. Each keeps no state between calls."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from mmcrmot.structures import Observation, Scene, Step, Tracks

#: Gives evidence for the best crops of each id in some rows, with the `ids` of those crops.
type CropFeaturesOf = Callable[[Tracks], dict[str, np.ndarray]]


class Scheduler(ABC):
    """Decides which frames are sampled for the detector."""

    #: Whether no frame is skipped, to be filled in from a later one.
    online: bool = False

    @abstractmethod
    def next_steps(self, scene: Scene, latest: Sequence[Observation]) -> list[Step]:
        """The steps after `latest`, the observations of the previous call's steps.

        `scene` holds one camera, so that its work never depends on the others. `latest` is empty
        at the start, and an empty result ends the scene. The steps of one call are stored
        together, as a segment. Frames must increase.
        """


class Associator(ABC):
    """Turns detections into tracks whose ids are shared across views."""

    #: Whether no later frame affects a frame's rows and ids.
    online: bool = False

    #: Seconds that a decision may depend on, before its frame and after. With them, a long
    #: recording is given to `associate` in overlapping windows; without, all at once.
    horizon: tuple[float, float] | None = None

    def for_class(self, name: str | None) -> Associator:
        """An associator that suits what a detector calls `name`."""
        return self

    def with_features(self, features: CropFeaturesOf) -> Associator:
        """An associator that may ask for the scorer's features of its single-view tracklets."""
        return self

    @abstractmethod
    def associate(self, scene: Scene, observations: Iterable[Observation]) -> Tracks:
        """Consume the observations in order. Ids start at 1, and occur once per frame and view."""


class CropPicker(ABC):
    """Says which rows are scored against the sentences."""

    #: Whether no later frame affects the choice of a row.
    online: bool = False

    #: Whether the crops' evidence is stored in the index. If not, each query decodes the videos.
    keeps_evidence: bool = True

    @abstractmethod
    def pick(self, scene: Scene, tracks: Tracks) -> np.ndarray:
        """The `uids` of the detections to crop, ascending and distinct."""


@dataclass(frozen=True, eq=False)
class Selection:
    """The result of a selector for one sentence.

    Attributes:
        rows: (N,) mask of the rows that are returned.
        identities: a score for each id that has such rows.
        near_misses: a score for the best of the ids that were left out.
    """

    rows: np.ndarray
    identities: dict[int, float]
    near_misses: dict[int, float] = field(default_factory=dict)


class Selector(ABC):
    """Decides which rows a sentence means."""

    #: Whether no later frame affects the decision on a row.
    online: bool = False

    #: Whether it returns all rows of an id or none. It is then shown only the rows with a score.
    keeps_whole_identities: bool = False

    @abstractmethod
    def select(self, scene: Scene, tracks: Tracks, scores: np.ndarray) -> Selection:
        """`scores` (N,) holds the score of each row's source detection, NaN if it has none."""
