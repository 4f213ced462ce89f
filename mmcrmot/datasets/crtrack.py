"""CRTrack, the benchmark of cross-view referring tracking."""

import re
import warnings
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mmcrmot.datasets.base import LabelledScene, SceneDataset
from mmcrmot.datasets.crtrack_descriptions import read_queries
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.formats.mot import read_tracks
from mmcrmot.io.views import open_view
from mmcrmot.registry import DATASETS
from mmcrmot.structures import Labels, Scene, Tracks, View

_SPLITS = {"in": ("train", "test"), "cross": ("test",)}


@DATASETS.register_module()
class CRTrack(SceneDataset):
    """The dataset as its authors lay it out. Frames keep their numbers, which may start at 0.

    Args:
        data_root: the folder that holds `CRTrack_In-domain` and `CRTrack_Cross-domain`, the one
            above it, or one of those two.
        domain: "in" or "cross".
        split: "train" or "test". The cross-domain set has only "test".
        options: as for `SceneDataset`.
    """

    def __init__(self, data_root: str, domain: str, split: str, **options: Any) -> None:
        if split not in _SPLITS.get(domain, ()):
            raise InputError(
                f"CRTrack has no domain {domain!r} with a split {split!r}; "
                "there are in/train, in/test and cross/test"
            )
        self.domain, self.split = domain, split
        super().__init__(data_root, **options)

    @cached_property
    def _folder(self) -> Path:
        root = self.root.resolve()
        for folder in (root, *sorted(root.glob("*")), *sorted(root.glob("CRTrack/*"))):
            if re.fullmatch(rf"(crtrack[-_ ])?{self.domain}[-_ ]?domain", folder.name.lower()):
                return folder
        raise InputError(f"{self.root} holds no folder CRTrack_{self.domain.title()}-domain")

    @cached_property
    def _sequences(self) -> dict[str, dict[int, Path]]:
        """The folders by scene, and by view from 1."""
        scenes: dict[str, dict[int, Path]] = {}
        for folder in sorted((self._folder / "images" / self.split).glob("[!.]*/")):
            if match := re.fullmatch(r"(.+)_view(\d+)", folder.name, re.IGNORECASE):
                scenes.setdefault(match[1], {})[int(match[2])] = folder
        return scenes

    def scene_names(self) -> list[str]:
        return sorted(self._sequences)

    def load_scene(self, name: str) -> LabelledScene:
        numbered = self._sequences[name]
        if missing := sorted(set(range(1, len(numbered) + 1)) - numbered.keys()):
            raise InputError(f"{self._folder}/images/{self.split} has no {name}_View{missing[0]}")
        folders = [numbered[number] for number in sorted(numbered)]
        scene = _open_scene(folders)
        tracks = Tracks.concat(
            _read_truth(folder / "gt" / "gt.txt", index, view)
            for index, (folder, view) in enumerate(zip(folders, scene.views, strict=True))
        )
        queries = read_queries(self._folder / "labels_with_ids_text" / self.split, name, tracks)
        return LabelledScene(name, scene, Labels(len(folders), tracks, queries))


def _open_scene(folders: list[Path]) -> Scene:
    """Frames with the same number show the same moment."""
    first = open_view(folders[0])
    views = [first, *(open_view(folder, first.frame_rate) for folder in folders[1:])]
    starts = [_first_frame(view) for view in views]
    return Scene(
        tuple(
            replace(view, first_frame=start, offset=float((start - min(starts)) / view.frame_rate))
            for view, start in zip(views, starts, strict=True)
        )
    )


def _first_frame(view: View) -> int:
    numbers = [int(re.findall(r"\d+", f"0_{name}")[-1]) for name in view.images]
    for expected, (number, name) in enumerate(zip(numbers, view.images, strict=True), numbers[0]):
        if number != expected:
            raise InputError(f"{view.source} has {name} where frame {expected} should be")
    return numbers[0]


def _read_truth(path: Path, index: int, view: View) -> Tracks:
    tracks = read_tracks(path, index, image_size=(view.width, view.height))
    unfilmed = (tracks.frames < view.first_frame) | (tracks.frames > view.last_frame)
    if unfilmed.any():
        message = (
            f"{path} labels frame {tracks.frames[unfilmed][0]}, but the images are of frames "
            f"{view.first_frame} to {view.last_frame}; {unfilmed.sum()} boxes can never be found"
        )
        warnings.warn(message, InputWarning, stacklevel=2)
    return tracks
