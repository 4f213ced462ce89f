"""Crops in the layout of Market-1501 (Zheng et al., ICCV 2015), which many other sets share."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mmcrmot.datasets.crops import CropDataset
from mmcrmot.errors import InputError
from mmcrmot.io.video.image_folder import IMAGE_SUFFIXES, read_image
from mmcrmot.registry import DATASETS

QUERY_FOLDER = "query"
SPLIT_FOLDERS = {"train": ("bounding_box_train",), "test": (QUERY_FOLDER, "bounding_box_test")}
_NAME = re.compile(r"(-1|\d{1,18})_c(\d{1,9})", re.IGNORECASE)
_JUNK = -1


@DATASETS.register_module()
class Market1501(CropDataset):
    """A picture's name starts with its person and camera, as in `0002_c1s1_000451_03.jpg`.

    Person -1 is junk, and is left out.

    Args:
        split: "train" reads `bounding_box_train/`; "test" reads `query/` and `bounding_box_test/`.
    """

    def __init__(self, data_root: str, split: str, pipeline: Sequence[dict] = ()) -> None:
        if split not in SPLIT_FOLDERS:
            raise InputError(f"split must be train or test, not {split}")
        root = Path(data_root).expanduser()
        crops = [crop for name in SPLIT_FOLDERS[split] for crop in _labelled_files(root / name)]
        self.paths, ids, cameras = zip(*crops, strict=True)
        queries = np.array([path.parent.name == QUERY_FOLDER for path in self.paths])
        super().__init__(np.array(ids), np.array(cameras), pipeline, queries)

    def read_image(self, index: int) -> np.ndarray:
        return read_image(self.paths[index])


def _labelled_files(folder: Path) -> list[tuple[Path, int, int]]:
    crops = []
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            continue
        if not (match := _NAME.match(path.name)):
            raise InputError(f"{path} must be named by person and camera, as 0002_c1_x.jpg is")
        if int(match[1]) != _JUNK:
            crops.append((path, int(match[1]), int(match[2])))
    if not crops:
        raise InputError(
            f"found no crops in {folder}; name the dataset with --cfg-options data_root=FOLDER"
        )
    return crops
