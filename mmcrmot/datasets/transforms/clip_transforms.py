"""Resizing and augmentation for `SceneClips`. Each draws once, and treats all frames alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import mmcv
import numpy as np
import torch
from mmengine.dataset import Compose
from mmengine.structures import InstanceData

from mmcrmot.registry import TRANSFORMS
from mmcrmot.structures.boxes import box_centres, box_sizes, intersection_areas
from mmcrmot.structures.clips import ClipSample, scaled_size


def _size(results: dict) -> np.ndarray:
    """Width and height."""
    return np.array(results["imgs"][0].shape[1::-1])


@TRANSFORMS.register_module()
class Sometimes:
    """Applies some transforms with a probability. Unlike mmcv's `RandomApply`, it uses `rng`."""

    def __init__(self, transforms: Sequence[dict], probability: float = 0.5) -> None:
        self.transforms = Compose([TRANSFORMS.build(step) for step in transforms])
        self.probability = probability

    def __call__(self, results: dict) -> dict:
        return self.transforms(results) if results["rng"].random() < self.probability else results


@TRANSFORMS.register_module()
@dataclass
class ResizeClip:
    """Scales the short side to one of `short_sides`, or less if the long one would pass
    `long_side`. Changes `imgs` and `gt_bboxes`."""

    short_sides: Sequence[int]
    long_side: int = 1536

    def __call__(self, results: dict) -> dict:
        old = _size(results)
        short_side = int(results["rng"].choice(self.short_sides))
        new = scaled_size(int(old[0]), int(old[1]), short_side, self.long_side)
        return results | {
            "imgs": [mmcv.imresize(image, new, backend="pillow") for image in results["imgs"]],
            "gt_bboxes": results["gt_bboxes"] * np.tile(new / old, 2),
        }


@TRANSFORMS.register_module()
@dataclass
class CropClip:
    """Cuts out a random window with sides from `min_side` to `max_side`, where the frame allows.

    Changes `imgs` and `gt_bboxes`. Boxes are not clipped to the window.
    """

    min_side: int = 384
    max_side: int = 600

    def __call__(self, results: dict) -> dict:
        size, rng = _size(results), results["rng"]
        limits = np.minimum(size, self.min_side), np.minimum(size, self.max_side)
        width, height = window = rng.integers(*limits, endpoint=True)
        left, top = corner = rng.integers(size - window, endpoint=True)
        return results | {
            "imgs": [image[top : top + height, left : left + width] for image in results["imgs"]],
            "gt_bboxes": results["gt_bboxes"] - np.tile(corner, 2),
        }


@TRANSFORMS.register_module()
class PackClip:
    """The last transform. Gives `inputs`, (T, H, W, 3) uint8, and `data_samples`, a `ClipSample`.

    A box with no area inside the picture is left out.
    """

    def __call__(self, results: dict) -> dict:
        size, corners = _size(results), results["gt_bboxes"]
        boxes = np.concatenate([box_centres(corners) / size, box_sizes(corners) / size], axis=1)
        objects = InstanceData(
            bboxes=torch.tensor(boxes, dtype=torch.float32),
            frame_ids=torch.tensor(results["gt_frames"]),
            instances_id=torch.tensor(results["gt_ids"]),
            referred=torch.tensor(results["gt_referred"]),
            judged=torch.tensor(results["gt_judged"]),
        )
        showing = torch.tensor(intersection_areas(corners, np.array([0, 0, *size])) > 0)
        sample = ClipSample(text=results["text"], gt_instances=objects[showing])
        return {"inputs": np.stack(results["imgs"]), "data_samples": sample}
