"""SigLIP's view of each part of a body, for the price of one pass.

A whole crop's embedding knows which colours are present, but hardly which garment has which.
Pooling only the patches of one part ties them together.

A person fills half of the model's square without distortion, so each pass takes two crops of one
person, side by side. That halves the cost, and what one crop shows helps to read the other.

A model without attention pooling, such as CLIP, is shown each part as a picture of its own.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mmcrmot.errors import InputError
from mmcrmot.io.cache import ensure_cached
from mmcrmot.io.digests import files_digest, value_digest
from mmcrmot.models import hub
from mmcrmot.models.encoders import stripes
from mmcrmot.models.encoders.dual_encoder import DualEncoder
from mmcrmot.models.encoders.image_tower import ImageTower
from mmcrmot.models.images import resize
from mmcrmot.models.runtime.base import Forward, Network, unit_rows
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.paths import cache_dir
from mmcrmot.registry import MODELS

#: Left, top, right and bottom, as shares of an upright person's box.
PARTS = {
    "whole": (0.0, 0.0, 1.0, 1.0),
    "head": (0.15, 0.0, 0.85, 0.15),
    "torso": (0.2, 0.15, 0.8, 0.45),
    "legs": (0.2, 0.57, 0.8, 0.85),
    "feet": (0.0, 0.85, 1.0, 1.0),
}
_WIDE = 0.8  # of its height: a car, or a face from close by, which needs the whole square


class _TokenTower(ImageTower):
    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        if not hasattr(self.config, "patch_size"):
            raise InputError(f"{self.model} has no patch tokens; the scorer needs a ViT")
        side = images.shape[1] // self.config.patch_size
        tokens = self.outputs(images).last_hidden_state[:, -side * side :]  # after a class token
        return (tokens.unflatten(1, (side, side)),)


class _PartTower(_TokenTower):
    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        (grid,) = super().forward(images)
        side = grid.shape[1]
        across = side // 2
        pooled = []
        for half in (grid[:, :, :across], grid[:, :, -across:]):
            for left, top, right, bottom in PARTS.values():
                part = half[:, cells(top, bottom, side), cells(left, right, across)]
                pooled.append(self.network.vision_model.head(part.flatten(1, 2)))
        return torch.stack(pooled, dim=1).unflatten(1, (2, len(PARTS))), grid


def cells(start: float, end: float, count: int) -> slice:
    """At least one of `count` cells, between two shares of their length."""
    first = min(round(start * count), count - 1)
    return slice(first, max(round(end * count), first + 1))


def _cut_parts(crop: np.ndarray) -> list[np.ndarray]:
    height, width = crop.shape[:2]
    return [
        crop[cells(top, bottom, height), cells(left, right, width)]
        for left, top, right, bottom in PARTS.values()
    ]


@MODELS.register_module()
class PartEncoder(DualEncoder):
    """A dual encoder that also gives a vector for each part of a body."""

    @cached_property
    def _pools_parts(self) -> bool:
        return self._settings["model_type"].startswith("siglip")

    @cached_property
    def _part_forward(self) -> Forward:
        tower = _PartTower if self._pools_parts else _TokenTower
        network = Network(
            self.model,
            f"halves-and-tokens-{value_digest(PARTS)[:8]}",
            lambda: tower(self.model, self._image_size),
            lambda: sample_pictures(self._image_size),
        )
        return self.backend.load(network, self.device)

    @cached_property
    def _foreground_probe(self) -> np.ndarray:
        arithmetic = hub.cache_key(self.model) + self.backend.tag(self.device)
        name = value_digest(arithmetic, files_digest([Path(stripes.__file__)]))
        path, side = cache_dir() / "probes" / f"{name}.npy", self._image_size[0]

        def fit(folder: Path) -> None:
            probe = stripes.fit_foreground_probe(lambda batch: self._part_forward(batch)[-1], side)
            np.save(folder / path.name, probe)

        ensure_cached([path], fit)
        return np.load(path)

    def encode_pairs(self, crops: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """RGB uint8 crops to unit vectors, (N, K, D) under each name.

        `parts`, in the order of `PARTS`, are comparable with texts. `stripes` re-identify people.
        The crops come two by two, and each two must show one person.
        """
        width, height = self._image_size
        squares: list[np.ndarray] = []
        halves: list[tuple[int, int]] = []  # for each crop, the two halves that stand for it
        for pair in zip(crops[::2], crops[1::2], strict=True):
            at = 2 * len(squares)
            if all(crop.shape[1] > _WIDE * crop.shape[0] for crop in pair):
                squares += [resize(crop, width, height) for crop in pair]
                halves += [(at, at + 1), (at + 2, at + 3)]
            else:
                squares.append(np.hstack([resize(crop, width // 2, height) for crop in pair]))
                halves += [(at, at), (at + 1, at + 1)]
        *of_squares, grid = self._part_forward(np.stack(squares))
        across = grid.shape[2] // 2
        tokens = np.stack([grid[:, :, :across], grid[:, :, -across:]], 1)
        pooled = stripes.pool_stripes(np.concatenate(tokens), self._foreground_probe)

        def of_crops(of_halves: np.ndarray) -> np.ndarray:
            sums = of_halves[np.array(halves)].sum(1)
            return unit_rows(sums.reshape(-1, sums.shape[-1])).reshape(sums.shape)

        if self._pools_parts:
            parts = of_crops(np.concatenate(of_squares[0]))
        else:
            parts = np.stack([self.encode_images(_cut_parts(crop)) for crop in crops])
        return {"parts": parts, "stripes": of_crops(pooled)}
