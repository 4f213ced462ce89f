"""What a CenterNet should output for a frame."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from mmengine.structures import BaseDataElement, InstanceData

from mmcrmot.registry import TRANSFORMS
from mmcrmot.structures.boxes import box_sizes
from mmcrmot.structures.letterbox import centres_on_map


@TRANSFORMS.register_module()
@dataclass
class PackCenterTargets:
    """The last transform. Gives `inputs`, the (H, W, 3) uint8 image, and `data_samples`, with:

    - `heatmap`: (H / stride, W / stride), 1 at each person's cell and falling off around it;
    - `ignored`: a mask of that shape, where finding somebody is no mistake;
    - `gt_instances`: for each person `bboxes` in the input's pixels, `rows` in the dataset (an
      array, which stays on the CPU), `cells` (column, row), `offset` of the centre in its cell,
      and `edges`, the distances in cells from the centre to the left, top, right and bottom.
    """

    stride: int = 4

    def __call__(self, results: dict) -> dict:
        height, width = (side // self.stride for side in results["img"].shape[:2])
        boxes = results["gt_bboxes"] / self.stride
        centres = centres_on_map(boxes, width, height)
        cells = centres.astype(np.int64)
        edges = np.concatenate([centres - boxes[:, :2], boxes[:, 2:] - centres], axis=1)

        heatmap = np.zeros((height, width), np.float32)
        for (x, y), size in zip(cells, np.ceil(box_sizes(boxes)), strict=True):
            _draw_gaussian(heatmap, x, y, _radius(*size))
        ignored = np.zeros((height, width), bool)
        for box in np.maximum(results["ignored_bboxes"] / self.stride, 0):
            ignored[int(box[1]) : math.ceil(box[3]), int(box[0]) : math.ceil(box[2])] = True

        people = InstanceData(
            bboxes=torch.tensor(results["gt_bboxes"], dtype=torch.float32),
            rows=results["gt_rows"],
            cells=torch.tensor(cells),
            offset=torch.tensor(centres - cells, dtype=torch.float32),
            edges=torch.tensor(edges, dtype=torch.float32),
        )
        sample = BaseDataElement(
            heatmap=torch.tensor(heatmap), ignored=torch.tensor(ignored), gt_instances=people
        )
        return {"inputs": results["img"], "data_samples": sample}


def _radius(width: float, height: float, overlap: float = 0.7) -> int:
    """CornerNet's rule as CenterNet applies it. MMDetection's corrected form is a third as wide."""
    linear = 2 * overlap * (width + height)
    return int((math.sqrt(linear**2 + 16 * overlap * (1 - overlap) * width * height) - linear) / 2)


def _draw_gaussian(heatmap: np.ndarray, x: int, y: int, radius: int) -> None:
    rows = slice(max(y - radius, 0), min(y + radius + 1, heatmap.shape[0]))
    columns = slice(max(x - radius, 0), min(x + radius + 1, heatmap.shape[1]))
    ys, xs = np.ogrid[rows, columns]
    sigma = (2 * radius + 1) / 6
    bump = np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / (2 * sigma**2))
    heatmap[rows, columns] = np.maximum(heatmap[rows, columns], bump)
