"""Short clips of labelled scenes, for training an end-to-end tracker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from mmengine.dataset import Compose
from torch.utils.data import Dataset

from mmcrmot.datasets.frame_cache import FrameCache
from mmcrmot.datasets.frames import Draw
from mmcrmot.errors import InputError
from mmcrmot.registry import DATASETS, TRANSFORMS
from mmcrmot.structures import LabelledQuery, Tracks


@dataclass(frozen=True, eq=False)
class _Video:
    """One view of a scene, with its own rows in order of frame, and the scene's sentences."""

    index: int
    frames: FrameCache
    tracks: Tracks
    queries: list[LabelledQuery]

    def clip_starts(self, length: int) -> np.ndarray:
        view = self.frames.view
        frames = np.arange(view.first_frame, view.last_frame + 1)
        labelled = np.intersect1d(frames, self.tracks.frames)
        ends = labelled[length - 1 :]
        starts = labelled[: len(ends)]
        return starts[ends - starts == length - 1]


@DATASETS.register_module()
class SceneClips(Dataset):
    """Every run of `clip_length` consecutive labelled frames, in each view of a `SceneDataset`.

    So a clip crosses neither the end of a video nor a frame without a box. Each time it is read,
    it gets one of its scene's sentences, whether or not that means anyone in it.

    The pipeline starts from `imgs` (a list of RGB frames), `text` and `rng`, the source of all
    randomness, and from five columns with a row for each box: `gt_bboxes` (corners in pixels),
    `gt_frames` (from 0), `gt_ids` (from 0), `gt_referred` and `gt_judged`, which is false
    where the labels do not know whether the sentence means the row.

    Args:
        dataset: config of the scenes.
        pipeline: configs of the transforms.
        frame_cache: where the frames of videos are saved. A training run gives `<work_dir>/frames`.
    """

    def __init__(
        self,
        dataset: dict,
        clip_length: int,
        pipeline: Sequence[dict],
        frame_cache: str | None = None,
    ) -> None:
        if clip_length < 2:
            raise InputError(f"clip_length is {clip_length}, but tracking takes 2 frames to learn")
        self.clip_length = clip_length
        self.pipeline = Compose([TRANSFORMS.build(step) for step in pipeline])
        scenes = DATASETS.build(dataset).labelled_scenes()
        self.metainfo = {"scenes": [item.title for item in scenes]}
        self._clips: list[tuple[_Video, int]] = []
        for item in scenes:
            if not item.labels.queries:
                raise InputError(f"the scene {item.name} has no sentence to train on; add some")
            for index, view in enumerate(item.scene.views):
                tracks = item.labels.tracks.in_view(index).sorted()
                video = _Video(index, FrameCache(view, frame_cache), tracks, item.labels.queries)
                self._clips += [(video, start) for start in video.clip_starts(clip_length).tolist()]
        if not self._clips:
            raise InputError(
                f"{dataset['data_root']} has no {clip_length} consecutive frames with labelled "
                "boxes; label every frame, or lower clip_length"
            )

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, key: int | Draw) -> Any:
        index, seed = key if isinstance(key, Draw) else (key, np.random.randint(1 << 31))
        rng = np.random.default_rng(seed)
        video, start = self._clips[index]
        end = start + self.clip_length
        rows = video.tracks[slice(*video.tracks.frames.searchsorted([start, end]))]
        query = video.queries[rng.integers(len(video.queries))]

        def among(tracks: Tracks) -> np.ndarray:
            near = tracks.in_view(video.index)
            near = near[(near.frames >= start) & (near.frames < end)]
            return ((rows.frames[:, None] == near.frames) & (rows.ids[:, None] == near.ids)).any(1)

        return self.pipeline(
            {
                "imgs": video.frames.read(range(start, end)),
                "text": query.text,
                "rng": rng,
                "gt_bboxes": rows.boxes,
                "gt_frames": rows.frames - start,
                "gt_ids": np.unique(rows.ids, return_inverse=True)[1],
                "gt_referred": among(query.tracks),
                "gt_judged": ~among(query.ignored),
            }
        )
