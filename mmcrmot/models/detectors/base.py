"""The detector interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from mmcrmot.models.stage import Stage
from mmcrmot.structures import Detections, Frame


class Detector(Stage, ABC):
    """Finds people in frames. A joint model also fills in embeddings."""

    @abstractmethod
    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        """One result per frame, in that frame's pixels. Frames may differ in size."""
