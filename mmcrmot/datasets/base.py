"""Labelled scenes, whatever their layout on disk."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset

from mmcrmot.errors import InputError
from mmcrmot.structures import LabelledQuery, Labels, Scene, Tracks
from mmcrmot.structures.data_sample import SceneSample


@dataclass(frozen=True, eq=False)
class LabelledScene:
    name: str
    scene: Scene
    labels: Labels

    @property
    def title(self) -> str:
        """The name, with the frames that the scene covers."""
        first = min(view.first_frame for view in self.scene.views)
        last = max(view.last_frame for view in self.scene.views)
        return f"{self.name} (frames {first} to {last})"

    def filmed(self, tracks: Tracks) -> Tracks:
        """The rows of frames that the scene has."""
        spans = np.array([(view.first_frame, view.last_frame) for view in self.scene.views])
        first, last = spans[tracks.views].T
        return tracks[(tracks.frames >= first) & (tracks.frames <= last)]

    def clip(self, first: int, last: int) -> LabelledScene:
        """Frames `first` to `last` of every view, with their labels."""

        def within(tracks: Tracks) -> Tracks:
            return tracks[(tracks.frames >= first) & (tracks.frames <= last)]

        labels = replace(
            self.labels,
            tracks=within(self.labels.tracks),
            queries=[
                LabelledQuery(q.text, within(q.tracks), within(q.ignored))
                for q in self.labels.queries
            ],
            ignored=within(self.labels.ignored),
            distractors=within(self.labels.distractors),
            clutter=within(self.labels.clutter),
        )
        return LabelledScene(self.name, self.scene.clip(first, last), labels)


class SceneDataset(BaseDataset):
    """A test sample is a whole scene with all its sentences. Training datasets wrap one of these.

    Args:
        data_root: the dataset's folder.
        scenes: names of the scenes to use; all of them by default.
        frames: the first and last frame to use, inclusive; all of them by default.
        indices, lazy_init, metainfo: as in MMEngine.
    """

    def __init__(
        self,
        data_root: str,
        scenes: Sequence[str] | str | None = None,
        frames: Sequence[int] | None = None,
        indices: int | Sequence[int] | None = None,
        lazy_init: bool = False,
        metainfo: dict | None = None,
    ) -> None:
        self.root = Path(data_root).expanduser()
        if not self.root.is_dir():
            raise InputError(
                f"the dataset folder {data_root} does not exist; "
                "name it with --cfg-options data_root=FOLDER"
            )
        self.wanted = [scenes] if isinstance(scenes, str) else scenes
        self.frames = frames
        super().__init__(
            metainfo=metainfo,
            indices=indices,
            serialize_data=False,
            test_mode=True,
            lazy_init=lazy_init,
        )

    @abstractmethod
    def scene_names(self) -> list[str]:
        """Every scene under `self.root`, sorted."""

    @abstractmethod
    def load_scene(self, name: str) -> LabelledScene:
        """Open a scene's views and read its labels. No pixels are kept."""

    def load_data_list(self) -> list[dict]:
        available = self.scene_names()
        if not available:
            raise InputError(f"{type(self).__name__} found no scene in {self.root}")
        names = [str(name) for name in self.wanted or available]
        if missing := [name for name in names if name not in available]:
            raise InputError(f"{self.root} has no scene {missing[0]}, only {', '.join(available)}")
        scenes = [self.load_scene(name) for name in names]
        return [{"scene": scene.clip(*self.frames) if self.frames else scene} for scene in scenes]

    def labelled_scenes(self) -> list[LabelledScene]:
        self.full_init()
        return [item["scene"] for item in self.data_list]

    def prepare_data(self, idx: int) -> dict[str, Any]:
        item = self.data_list[idx]["scene"]
        texts = [query.text for query in item.labels.queries]
        sample = SceneSample(name=item.name, scene=item.scene, texts=texts, labels=item.labels)
        # `inputs` is empty because models stream the frames themselves.
        return {"inputs": None, "data_samples": sample}
