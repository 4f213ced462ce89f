"""The state that an end-to-end tracker carries from frame to frame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mmcrmot.structures.table import Table

NO_ID = -1


@dataclass(frozen=True, eq=False)
class Queries(Table):
    """One row per query of one sentence. After `pad`, every column has a leading batch axis.

    Attributes:
        positions, contents: (N, D) what enters the decoder.
        references: (N, 2) logits of the point to look around, in fractions of the image.
        ids: (N,) the object that the query follows, or `NO_ID`.
        misses: (N,) frames with a low score since the last high one.
        fits: (N,) in training, the IoU with its object when that was last seen.
        memory: (N, L, D) embeddings of the last L frames, oldest first. Without a memory, L is 0.
        remembered: (N, L) which of those slots are filled.
    """

    positions: Tensor
    contents: Tensor
    references: Tensor
    ids: Tensor
    misses: Tensor
    fits: Tensor
    memory: Tensor
    remembered: Tensor

    @classmethod
    def fresh(cls, positions: Tensor, contents: Tensor, references: Tensor, slots: int) -> Queries:
        """Queries that follow nothing yet."""
        count, width = contents.shape
        return cls(
            positions,
            contents,
            references,
            ids=contents.new_full((count,), NO_ID, dtype=torch.int64),
            misses=contents.new_zeros(count, dtype=torch.int64),
            fits=contents.new_zeros(count),
            memory=contents.new_zeros(count, slots, width),
            remembered=contents.new_zeros(count, slots, dtype=torch.bool),
        )

    @classmethod
    def concat(cls, parts: Iterable[Queries]) -> Queries:
        return cls(*map(torch.cat, zip(*map(_columns, parts), strict=True)))

    @classmethod
    def pad(cls, parts: Sequence[Queries]) -> tuple[Queries, Tensor]:
        """A batch of several sentences' queries, and the (B, N) mask of its padding."""
        columns = zip(*map(_columns, parts), strict=True)
        batch = cls(*(pad_sequence(list(column), batch_first=True) for column in columns))
        present = [torch.ones_like(part.ids, dtype=torch.bool) for part in parts]
        return batch, ~pad_sequence(present, batch_first=True)


@dataclass(frozen=True, eq=False)
class Prediction(Table):
    """What one layer says about each query.

    Attributes:
        embeddings: (N, D).
        logits: (N,) whether the query holds an object, described or not.
        boxes: (N, 4) centre x, centre y, width, height, in fractions of the image.
        refer_logits: (N,) whether the sentence describes that object.
    """

    embeddings: Tensor
    logits: Tensor
    boxes: Tensor
    refer_logits: Tensor

    @property
    def scores(self) -> Tensor:
        return self.logits.sigmoid()

    @property
    def corners(self) -> Tensor:
        return to_corners(self.boxes)


@dataclass(frozen=True, eq=False)
class FrameOutput:
    """The network's work on one frame and one sentence.

    Attributes:
        queries: the detect queries, then the tracks that came in, with their memory advanced.
        layers: the prediction of each decoder layer.
        final: the prediction to act on: the last layer's, after any temporal module.
        refined: the fields of `final` that are its own, and so need losses of their own.
    """

    queries: Queries
    layers: list[Prediction]
    final: Prediction
    refined: tuple[str, ...]


def to_corners(boxes: Tensor) -> Tensor:
    """Centre and size to left, top, right, bottom."""
    from torchvision.ops import box_convert

    return box_convert(boxes, "cxcywh", "xyxy")


def _columns(rows: Queries) -> list[Tensor]:
    return [getattr(rows, field.name) for field in fields(rows)]
