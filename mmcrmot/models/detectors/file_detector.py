"""Detections that another program made."""

from collections.abc import Sequence
from pathlib import Path

from mmcrmot.errors import InputError
from mmcrmot.io.digests import files_digest
from mmcrmot.io.formats.mot import read_detections
from mmcrmot.models.detectors.base import Detector
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame, Scene


@MODELS.register_module()
class FileDetector(Detector):
    """Reads one MOTChallenge detection file per view."""

    takes_stored_pixels = True

    def __init__(self, files: Sequence[str]) -> None:
        super().__init__()
        self.files = [Path(file) for file in files]
        self._by_view: list[Detections] = []

    def fingerprint(self) -> str:
        return files_digest(self.files)

    def prepare(self, scene: Scene) -> None:
        if len(self.files) != len(scene.views):
            raise InputError(
                f"{len(scene.views)} views need {len(scene.views)} detection files, "
                f"not {len(self.files)}"
            )
        self._by_view = []
        for number, (path, view) in enumerate(zip(self.files, scene.views, strict=True)):
            found = read_detections(path, number, (view.width, view.height))
            self._by_view.append(found)
            first, last = view.source_frames
            outside = (found.frames < first) | (found.frames > last)
            if outside.any():
                raise InputError(
                    f"{path} names frame {found.frames[outside][0]}, but {view.source} has "
                    f"frames {first} to {last}"
                )

    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        results = []
        for frame in frames:
            found = self._by_view[frame.view]
            results.append(
                found[slice(*found.frames.searchsorted([frame.number, frame.number + 1]))]
            )
        return results
