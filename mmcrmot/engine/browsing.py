"""Pictures of training samples, as the network gets them."""

from pathlib import Path

import cv2
import numpy as np
from mmengine import Config, DefaultScope
from PIL import Image

from mmcrmot.datasets.frames import Draw, SceneFrames
from mmcrmot.errors import InputError
from mmcrmot.io.atomic import atomic_path
from mmcrmot.registry import DATASETS
from mmcrmot.visualization import draw_boxes

_HEAT_COLOUR = np.array([255, 40, 40])


def draw_sample(dataset: SceneFrames, draw: Draw) -> np.ndarray:
    """Boxes tagged with their cross-view class, the heatmap in red, and ignored parts darkened."""
    item = dataset[draw]
    image, sample = item["inputs"], item["data_samples"]
    heat, ignored = (
        cv2.resize(target.float().numpy(), image.shape[1::-1])[..., None]
        for target in (sample.heatmap, sample.ignored)
    )
    tinted = image * (1 - ignored / 2) * (1 - heat) + _HEAT_COLOUR * heat
    people = sample.gt_instances
    return draw_boxes(
        tinted.astype(np.uint8), people.bboxes, dataset.people.identities[people.rows]
    )


def save_samples(config: Config, folder: Path, count: int, seed: int) -> list[Path]:
    """Draw up to `count` random frames of the config's training set into a new or empty folder."""
    settings = config.get("train_dataloader", {}).get("dataset")
    if not settings:
        raise InputError("the config has no training set")
    if count < 1 or seed < 0:
        raise InputError("--count must be at least 1, and --seed at least 0")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder")
    with DefaultScope.overwrite_default_scope("mmcrmot"):
        dataset = DATASETS.build(settings)
    if not isinstance(dataset, SceneFrames):
        raise InputError(f"only SceneFrames can be drawn, not {type(dataset).__name__}")
    paths = []
    for frame in np.random.default_rng(seed).permutation(len(dataset))[:count].tolist():
        paths.append(folder / f"{frame:06d}.jpg")
        picture = Image.fromarray(draw_sample(dataset, Draw(frame, (seed, frame))))
        with atomic_path(paths[-1]) as partial:
            picture.save(partial, "JPEG", quality=90)
    return paths
