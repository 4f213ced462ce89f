"""Non-maximum suppression (NMS)."""

import numpy as np

from mmcrmot.structures.boxes import elementwise_iou


def nms(boxes: np.ndarray, scores: np.ndarray, max_iou: float) -> np.ndarray:
    """Positions of the boxes that overlap no better kept one by more than `max_iou`, best first."""
    order = np.argsort(-scores, kind="stable")
    overlaps = np.triu(elementwise_iou(boxes[order, None], boxes[None, order]) > max_iou, 1)
    kept = np.ones(len(order), bool)
    for row in np.flatnonzero(overlaps.any(1)):
        if kept[row]:
            kept &= ~overlaps[row]
    return order[kept]
