"""Detections that another program made."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.io.digests import files_digest
from mmcrmot.io.mot import read_detections
from mmcrmot.models.detectors.base import Detector
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame, Scene


@MODELS.register_module()
class FileDetector(Detector):
    """Reads one MOTChallenge detection file per view."""

    def __init__(self, files: Sequence[str]) -> None:
        super().__init__()
        self.files = [Path(file) for file in files]

    def fingerprint(self) -> str:
        return files_digest(self.files)

    def check(self, scene: Scene) -> None:
        if len(self.files) != len(scene.views):
            raise InputError(
                f"{len(scene.views)} views need {len(scene.views)} detection files, "
                f"not {len(self.files)}"
            )
        self.__dict__.pop("_by_view", None)  # the files may have changed since the last scene
        for path, view, found in zip(self.files, scene.views, self._by_view, strict=True):
            outside = (found.frames < view.first_frame) | (found.frames > view.last_frame)
            if outside.any():
                raise InputError(
                    f"{path} names frame {found.frames[outside][0]}, but {view.source} has "
                    f"frames {view.first_frame} to {view.last_frame}"
                )

    @cached_property
    def _by_view(self) -> list[Detections]:
        parts = [read_detections(path, view) for view, path in enumerate(self.files)]
        return [part[np.argsort(part.frames, kind="stable")] for part in parts]

    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        results = []
        for frame in frames:
            found = self._by_view[frame.view]
            results.append(
                found[slice(*found.frames.searchsorted([frame.number, frame.number + 1]))]
            )
        return results
