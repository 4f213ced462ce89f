"""Matching queries to objects over a clip, and the losses."""

from dataclasses import dataclass, replace

import torch
from mmengine.structures import InstanceData
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torchvision.ops import box_iou, generalized_box_iou, sigmoid_focal_loss

from mmcrmot.models.rmot.queries import NO_ID, FrameOutput, Prediction, Queries, to_corners

UNMATCHED = -1
_FIELD_OF = {"ce": "logits", "bbox": "boxes", "giou": "boxes", "refer": "refer_logits"}


@dataclass(frozen=True, eq=False)
class FrameLoss:
    """
    Attributes:
        queries: the frame's queries with the ids that the last layer's match gave them.
        matches: (N,) the row of each query's object in that match, or `UNMATCHED`.
        terms: unweighted sums by stage (`aux0`, `aux1`..., `last`, `temporal`) and kind.
        count: objects, plus tracks whose object is absent. A clip's losses are divided by these.
    """

    queries: Queries
    matches: Tensor
    terms: dict[tuple[str, str], Tensor]
    count: int


class ClipCriterion:
    """A track keeps its object. The other queries and objects are matched by least cost.

    The arguments weigh the losses: focal loss on the object score, L1 and GIoU on matched boxes,
    and focal loss on the referring score of matched queries. The first three also weigh the cost.
    """

    def __init__(self, ce: float = 2, bbox: float = 5, giou: float = 2, refer: float = 2) -> None:
        self.weights = {"ce": ce, "bbox": bbox, "giou": giou, "refer": refer}

    def __call__(self, output: FrameOutput, objects: InstanceData) -> FrameLoss:
        """`objects` has `bboxes` (as in a `Prediction`), `instances_id` and `referred`."""
        queries = output.queries
        held = torch.full_like(queries.ids, UNMATCHED)
        holders, rows = torch.nonzero(queries.ids[:, None] == objects.instances_id, as_tuple=True)
        held[holders] = rows
        free_queries = torch.nonzero(queries.ids == NO_ID)[:, 0]
        free_rows = torch.nonzero(~torch.isin(objects.instances_id, queries.ids))[:, 0]

        terms: dict[tuple[str, str], Tensor] = {}
        stages = [*(f"aux{depth}" for depth in range(len(output.layers) - 1)), "last"]
        for stage, layer in zip(stages, output.layers, strict=True):
            chosen, taken = self._assign(layer[free_queries], objects.bboxes[free_rows])
            matches = held.index_put((free_queries[chosen],), free_rows[taken])
            terms |= _terms(stage, layer, matches, objects)
        if output.refined:
            again = _terms("temporal", output.final, matches, objects)
            terms |= {key: x for key, x in again.items() if _FIELD_OF[key[1]] in output.refined}

        matched = torch.nonzero(matches != UNMATCHED)[:, 0]
        found = objects[matches[matched]]
        fits = box_iou(output.final.corners[matched].detach(), to_corners(found.bboxes)).diagonal()
        vanished = len(queries) - len(free_queries) - len(holders)
        queries = replace(
            queries,
            ids=queries.ids.index_put((matched,), found.instances_id),
            fits=queries.fits.index_put((matched,), fits),
        )
        return FrameLoss(queries, matches, terms, len(objects) + vanished)

    @torch.no_grad()
    def _assign(self, prediction: Prediction, boxes: Tensor) -> tuple[Tensor, Tensor]:
        logits = prediction.logits
        as_object = sigmoid_focal_loss(logits, torch.ones_like(logits))
        as_background = sigmoid_focal_loss(logits, torch.zeros_like(logits))
        costs = (
            self.weights["ce"] * (as_object - as_background)[:, None]
            + self.weights["bbox"] * torch.cdist(prediction.boxes, boxes, p=1)
            - self.weights["giou"] * generalized_box_iou(prediction.corners, to_corners(boxes))
        )
        # A step that overflows in half precision must reach the loss scaler, which skips it.
        chosen, taken = linear_sum_assignment(costs.nan_to_num().cpu())
        return torch.from_numpy(chosen).to(boxes.device), torch.from_numpy(taken).to(boxes.device)


def _terms(
    stage: str, prediction: Prediction, matches: Tensor, objects: InstanceData
) -> dict[tuple[str, str], Tensor]:
    matched = matches != UNMATCHED
    boxes, rows = prediction.boxes[matched], matches[matched]
    targets, referred = objects.bboxes[rows], objects.referred[rows].float()
    overlaps = generalized_box_iou(to_corners(boxes), to_corners(targets)).diagonal()
    refer = sigmoid_focal_loss(prediction.refer_logits[matched], referred)
    if "judged" in objects:
        refer = refer * objects.judged[rows]
    return {
        (stage, "ce"): sigmoid_focal_loss(prediction.logits, matched.float()).sum(),
        (stage, "bbox"): (boxes - targets).abs().sum(),
        (stage, "giou"): (1 - overlaps).sum(),
        (stage, "refer"): refer.sum(),
    }
