"""The baseline for CenterNet's heads: every head at every cell, as CRTracker's authors run them."""

from typing import Any

from torch import Tensor


def use_dense_heads(detector: Any) -> None:
    """The results stay the same. `del detector.read_heads` undoes it."""
    heads = {"edges": detector.head.edges, "offset": detector.head.offset, **detector.reid_heads}

    def read_heads(features: Tensor, images: Tensor, cells: Tensor) -> dict[str, Tensor]:
        xs, ys = cells.T
        return {name: head.dense(features)[images, :, ys, xs] for name, head in heads.items()}

    detector.read_heads = read_heads
