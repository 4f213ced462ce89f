"""What the detector and embedder found."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from mmcrmot.errors import InputError
from mmcrmot.structures.scene import Step
from mmcrmot.structures.table import Table

_COLUMNS = ("views", "frames", "boxes", "scores", "confident", "uids")
_EMBEDDING = "embedding."


@dataclass(frozen=True, eq=False)
class Detections(Table):
    """One row per detected box.

    Attributes:
        views: (N,) position of the view in its scene, from 0.
        frames: (N,) the view's own frame number.
        boxes: (N, 4) float32 left, top, right, bottom, in the view's pixels.
        scores: (N,) the detector's confidence.
        confident: (N,) whether the box is sure enough to start a track. The detector decides,
            because every detector's scores have their own scale.
        uids: (N,) names the detection by its view, frame and rank. The model fills this in;
            detectors leave it at -1.
        embeddings: (N, D) float32 unit vectors by name.
    """

    views: np.ndarray
    frames: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    confident: np.ndarray
    uids: np.ndarray
    embeddings: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def build(
        cls,
        views: ArrayLike,
        frames: ArrayLike,
        boxes: ArrayLike,
        scores: ArrayLike = 1.0,
        confident: ArrayLike = True,
        uids: ArrayLike = -1,
        embeddings: dict[str, np.ndarray] | None = None,
    ) -> Detections:
        """Make detections from lists or arrays; a single value is repeated for every box."""
        corners = np.asarray(boxes, np.float32).reshape(-1, 4)

        def column(values: ArrayLike, dtype: type) -> np.ndarray:
            return np.broadcast_to(np.asarray(values, dtype), len(corners)).copy()

        return cls(
            column(views, np.int64),
            column(frames, np.int64),
            corners,
            column(scores, np.float32),
            column(confident, bool),
            column(uids, np.int64),
            {name: np.asarray(rows, np.float32) for name, rows in (embeddings or {}).items()},
        )

    @classmethod
    def empty(cls) -> Detections:
        return cls.build([], [], [])

    @classmethod
    def from_columns(cls, columns: dict[str, np.ndarray]) -> Detections:
        embeddings = {
            name.removeprefix(_EMBEDDING): rows
            for name, rows in columns.items()
            if name.startswith(_EMBEDDING)
        }
        return cls(**{name: columns[name] for name in _COLUMNS}, embeddings=embeddings)

    def columns(self) -> dict[str, np.ndarray]:
        embeddings = {_EMBEDDING + name: rows for name, rows in self.embeddings.items()}
        return {name: getattr(self, name) for name in _COLUMNS} | embeddings

    def embedding(self, name: str) -> np.ndarray:
        """The (N, D) embeddings called `name`. With no rows, any name gives (0, 0)."""
        if not len(self):
            return np.empty((0, 0), np.float32)
        if name not in self.embeddings:
            raise InputError(
                f"the config asks for the embedding {name!r}, but its detector and embedder give "
                f"{sorted(self.embeddings) or 'none'}"
            )
        return self.embeddings[name]

    def in_view(self, view: int) -> Detections:
        return self[self.views == view]


@dataclass(frozen=True, eq=False)
class Observation:
    """All that was detected at one step. Within a view, rows are in order of falling score.

    Attributes:
        camera: for each view where it was measured, how the picture has moved since the last look
            at it: (zoom, x, y) takes a pixel p of this frame to zoom * p + (x, y) in that one.
    """

    step: Step
    detections: Detections
    camera: dict[int, np.ndarray] = field(default_factory=dict)
