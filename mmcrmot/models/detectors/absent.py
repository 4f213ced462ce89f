"""What stands in for the detector of a finished index."""

from collections.abc import Sequence
from typing import NoReturn

from mmcrmot.index.store import DamagedIndexError
from mmcrmot.models.detectors.base import Detector
from mmcrmot.structures import Frame


class AbsentDetector(Detector):
    """`query` builds no detector, so that it needs none of its files and runs none of its code."""

    def __init__(self, target: str | None) -> None:
        super().__init__()
        self.target = target

    def forget(self) -> NoReturn:
        raise DamagedIndexError("a detections file of the index")

    def detect(self, frames: Sequence[Frame]) -> NoReturn:
        self.forget()
