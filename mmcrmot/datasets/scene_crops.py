"""Crops cut from labelled scenes."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmcrmot.datasets.crops import CropDataset
from mmcrmot.errors import InputError
from mmcrmot.io.video.frames import read_frames
from mmcrmot.ops.crop_quality import visibility
from mmcrmot.registry import DATASETS
from mmcrmot.structures import Tracks, View
from mmcrmot.structures.boxes import box_areas, crop_box, intersection_areas
from mmcrmot.structures.tracks import group_rows


@DATASETS.register_module()
class SceneCrops(CropDataset):
    """The people of a `SceneDataset`. No two scenes share a person or a camera.

    The crops are cut in one pass over each view, and held in memory as JPEG.

    Args:
        dataset: config of the scenes.
        crops_per_track: the most of one person in one view, spread evenly over their boxes.
        min_visible: the share of a box that must be in the picture, and clear of other boxes.
    """

    def __init__(
        self,
        dataset: dict,
        pipeline: Sequence[dict] = (),
        crops_per_track: int = 32,
        min_visible: float = 0.6,
    ) -> None:
        self._images: list[np.ndarray] = []
        people: dict[tuple[int, int], int] = {}
        ids, cameras = [], []
        views = [
            (scene, view, item.filmed(item.labels.tracks).in_view(number))
            for scene, item in enumerate(DATASETS.build(dataset).labelled_scenes())
            for number, view in enumerate(item.scene.views)
        ]
        for camera, (scene, view, tracks) in enumerate(views):
            chosen = _spread(_visible(tracks, view, min_visible), crops_per_track)
            groups = dict(group_rows(chosen.frames))
            for image, rows in zip(read_frames(view, groups), groups.values(), strict=True):
                for identity, box in zip(chosen.ids[rows], chosen.boxes[rows], strict=True):
                    self._images.append(_jpeg(crop_box(image, box)))
                    ids.append(people.setdefault((scene, identity), len(people)))
                    cameras.append(camera)
        if not ids:
            raise InputError(f"{dataset['data_root']} has no labelled box that is in clear view")
        super().__init__(np.array(ids), np.array(cameras), pipeline)

    def read_image(self, index: int) -> np.ndarray:
        return cv2.imdecode(self._images[index], cv2.IMREAD_COLOR_RGB)


def _visible(tracks: Tracks, view: View, min_visible: float) -> Tracks:
    shown = intersection_areas(tracks.boxes, np.array([0, 0, view.width, view.height]))
    clear = np.empty(len(tracks))
    for _, rows in group_rows(tracks.frames):
        clear[rows] = visibility(tracks.boxes[rows])
    return tracks[(shown > 0) & (shown * clear >= min_visible * box_areas(tracks.boxes))]


def _spread(tracks: Tracks, most: int) -> Tracks:
    tracks = tracks.sorted()
    kept = np.zeros(len(tracks), bool)
    for _, rows in group_rows(tracks.ids):
        kept[rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]] = True
    return tracks[kept]


def _jpeg(crop: np.ndarray) -> np.ndarray:
    return cv2.imencode(".jpg", cv2.cvtColor(crop, cv2.COLOR_RGB2BGR))[1]
