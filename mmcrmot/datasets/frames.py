"""The single frames of labelled scenes, for training a detector."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine.dataset import Compose
from torch.utils.data import Dataset

from mmcrmot.datasets.base import LabelledScene
from mmcrmot.datasets.frame_cache import FrameCache
from mmcrmot.datasets.people import number_people
from mmcrmot.errors import InputError
from mmcrmot.registry import DATASETS, TRANSFORMS
from mmcrmot.structures import Tracks
from mmcrmot.structures.boxes import intersection_areas
from mmcrmot.structures.tracks import group_rows


class Draw(NamedTuple):
    """A frame of a dataset, and the seed of its augmentation."""

    frame: int
    seed: tuple[int, ...]


@DATASETS.register_module()
class SceneFrames(Dataset):
    """Every frame of every view of a `SceneDataset`.

    The pipeline starts from `img` (RGB), `gt_bboxes` and `ignored_bboxes` (corners in its pixels),
    `gt_rows` (each box's row in `boxes` and `people`) and `rng`, the source of all randomness.
    A box with no area inside its frame is left out.

    Args:
        dataset: config of the scenes.
        pipeline: configs of the transforms.
        compact_ids: give classes only to the ids that occur. Otherwise every number from 1 to a
            scene's largest id has one, as in the CRTracker release.
        frame_cache: where the frames of videos are saved. A training run gives `<work_dir>/frames`.

    Attributes:
        boxes: (N, 4) all labelled boxes.
        box_frames: (N,) the item that holds each, ascending.
        people: their identities and sentences.
        moments: the items of each tick of each scene.
        wanted_originals: a flag for each item, which the loader's workers share. Where it is set,
            the sample gets `original`: the item's number, and its frame before the pipeline.
    """

    def __init__(
        self,
        dataset: dict,
        pipeline: Sequence[dict],
        compact_ids: bool = True,
        frame_cache: str | None = None,
    ) -> None:
        scenes = [_usable(item) for item in DATASETS.build(dataset).labelled_scenes()]
        if not any(len(item.labels.tracks) for item in scenes):
            raise InputError(f"{dataset['data_root']} has no labelled box in the chosen frames")
        self.pipeline = Compose([TRANSFORMS.build(step) for step in pipeline])
        self.people = number_people([item.labels for item in scenes], compact_ids)
        self.boxes = np.concatenate([item.labels.tracks.boxes for item in scenes])
        self.metainfo = {
            "scenes": [item.title for item in scenes],
            "identities": self.people.num_identities,
            "view_identities": self.people.num_view_identities,
        }

        self._frames: list[tuple[FrameCache, int]] = []
        self._ignored: dict[int, np.ndarray] = {}
        self.moments: list[list[int]] = []
        self.box_frames = np.concatenate([self._add_scene(item, frame_cache) for item in scenes])
        self.wanted_originals = torch.zeros(len(self), dtype=torch.bool).share_memory_()

    def _add_scene(self, item: LabelledScene, cache: str | None) -> np.ndarray:
        """Append the scene's frames, and return the item that holds each of its boxes."""
        origins = []  # for each view, the item that its frame 0 would be
        for view in item.scene.views:
            origins.append(len(self._frames) - view.first_frame)
            images = FrameCache(view, cache)
            self._frames += [(images, view.first_frame + offset) for offset in range(len(view))]
        for tick in range(item.scene.num_ticks):
            frames = item.scene.step_at(tick).frames
            self.moments.append([origins[view] + number for view, number in frames.items()])
        tracks, ignored = item.labels.tracks, item.labels.ignored
        for index, rows in group_rows(np.array(origins)[ignored.views] + ignored.frames):
            self._ignored[index] = ignored.boxes[rows]
        return np.array(origins)[tracks.views] + tracks.frames

    def __len__(self) -> int:
        return len(self._frames)

    def read_image(self, index: int) -> np.ndarray:
        images, number = self._frames[index]
        return images.read([number])[0]

    def rows_of(self, index: int) -> np.ndarray:
        """The rows of the boxes of one frame."""
        return np.arange(*self.box_frames.searchsorted([index, index + 1]))

    def __getitem__(self, key: int | Draw) -> Any:
        index, seed = key if isinstance(key, Draw) else (key, np.random.randint(1 << 31))
        rows, image = self.rows_of(index), self.read_image(index)
        original = image.copy() if self.wanted_originals[index] else None
        item = self.pipeline(
            {
                "img": image,
                "gt_bboxes": self.boxes[rows],
                "gt_rows": rows,
                "ignored_bboxes": self._ignored.get(index, np.empty((0, 4))),
                "rng": np.random.default_rng(seed),
            }
        )
        if original is not None:
            item["data_samples"].original = index, original
        return item


def _usable(item: LabelledScene) -> LabelledScene:
    """The scene with only those boxes that show in one of its frames, ordered by view and frame."""

    def showing(tracks: Tracks) -> Tracks:
        parts = []
        for index, view in enumerate(item.scene.views):
            rows = tracks.in_view(index)
            picture = np.array([0, 0, view.width, view.height])
            filmed = (rows.frames >= view.first_frame) & (rows.frames <= view.last_frame)
            parts.append(rows[filmed & (intersection_areas(rows.boxes, picture) > 0)])
        return Tracks.concat(parts).sorted()

    tracks = showing(item.labels.tracks)
    ignored = showing(Tracks.concat([item.labels.ignored, item.labels.distractors]))
    return replace(item, labels=replace(item.labels, tracks=tracks, ignored=ignored))
