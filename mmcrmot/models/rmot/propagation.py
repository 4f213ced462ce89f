"""Which queries go on to a training clip's next frame."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import torch

from mmcrmot.models.rmot.queries import NO_ID, Prediction, Queries
from mmcrmot.registry import MODELS


class Propagation(ABC):
    @abstractmethod
    def __call__(self, queries: Queries, prediction: Prediction) -> tuple[Queries, Prediction]:
        """The rows that survive, given a frame's matched queries and its final prediction."""


@MODELS.register_module()
@dataclass(frozen=True)
class FittingTracks(Propagation):
    """TransRMOT's rule: tracks that fit their object, with the mistakes of test time mixed in.

    Attributes:
        min_fit: a track needs a higher IoU with its object.
        drop_rate: the chance that a track is lost, so that its object must be found again.
        false_rate: the chance that a track brings along the free query that overlaps it most.
    """

    min_fit: float = 0.5
    drop_rate: float = 0.1
    false_rate: float = 0.3

    def __call__(self, queries: Queries, prediction: Prediction) -> tuple[Queries, Prediction]:
        from torchvision.ops import box_iou

        free = torch.nonzero(queries.ids == NO_ID)[:, 0]
        rows = torch.nonzero((queries.ids != NO_ID) & (queries.fits > self.min_fit))[:, 0]
        rows = rows[torch.rand(len(rows)) >= self.drop_rate]
        inviting = rows[torch.rand(len(rows)) < self.false_rate]
        if len(inviting) and len(free):
            corners = prediction.corners.detach()
            nearest = box_iou(corners[inviting], corners[free]).argmax(dim=1)
            rows = torch.cat([rows, free[nearest.unique()]])
        return queries[rows], prediction[rows]


@MODELS.register_module()
@dataclass(frozen=True)
class ConfidentQueries(Propagation):
    """TempRMOT's rule: all tracks, and any other query with a high score.

    Attributes:
        min_score: a query without an object needs a higher score.
        min_fit: a track with no higher IoU goes on, but gives up its object.
    """

    min_score: float = 0.5
    min_fit: float = 0.5

    def __call__(self, queries: Queries, prediction: Prediction) -> tuple[Queries, Prediction]:
        kept = (queries.ids != NO_ID) | (prediction.scores > self.min_score)
        ids = queries.ids.masked_fill(queries.fits <= self.min_fit, NO_ID)
        return replace(queries, ids=ids)[kept], prediction[kept]
