"""A CenterNet that also describes the people it finds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.errors import InputError
from mmcrmot.models.detectors.base import Detector
from mmcrmot.models.heads.cell_head import cut_patches
from mmcrmot.models.heads.center_head import decode_boxes
from mmcrmot.models.images import Normaliser
from mmcrmot.models.runtime.memory import ShrinkingBatches
from mmcrmot.models.runtime.precision import autocast
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame
from mmcrmot.structures.letterbox import Letterbox
from mmcrmot.workers import on_device_thread

_BOX_OUTPUTS = ("edges", "offset")


@MODELS.register_module()
class CenterNetDetector(Detector):
    """Finds people as peaks of a heatmap, and reads an embedding from each Re-ID head there.

    Args:
        backbone: gives a pyramid; has `channels` and `strides`.
        neck: merges the pyramid into one map like its finest level; has `channels`.
        head: a `CenterHead`.
        reid_heads: any number of `ReIDHead`s, with different names.
        input_size: (width, height) that frames are letterboxed to.
        pixel_mean, pixel_std: normalisation of RGB values between 0 and 1.
        min_score: only peaks above this are reported.
        confident_score: only peaks above this may start a track.
        max_detections: for each frame.
        half_precision: for the backbone and the neck, when detecting on CUDA.
    """

    takes_stored_pixels = True  # as in training
    batch_sizes = 1, 8

    def __init__(
        self,
        backbone: dict,
        neck: dict,
        head: dict,
        reid_heads: Sequence[dict],
        input_size: Sequence[int],
        pixel_mean: Sequence[float] = (0.0, 0.0, 0.0),
        pixel_std: Sequence[float] = (1.0, 1.0, 1.0),
        min_score: float = 0.5,
        confident_score: float = 0.5,
        max_detections: int = 500,
        half_precision: bool = False,
    ) -> None:
        super().__init__()
        self.backbone = MODELS.build(backbone)
        self.neck = MODELS.build(neck, default_args={"in_channels": self.backbone.channels})
        fed_by_neck = {"in_channels": self.neck.channels}
        self.head = MODELS.build(head, default_args=fed_by_neck)
        self.reid_heads: Any = nn.ModuleDict()
        for config in reid_heads:
            reid_head = MODELS.build(config, default_args=fed_by_neck)
            if reid_head.name in ("heatmap", *_BOX_OUTPUTS, *self.reid_heads):
                raise InputError(f"two heads are named {reid_head.name!r}; rename one")
            self.reid_heads[reid_head.name] = reid_head

        self.stride, coarsest = self.backbone.strides[0], self.backbone.strides[-1]
        self.input_size = (input_size[0], input_size[1])
        if any(side <= 0 or side % coarsest for side in self.input_size):
            raise InputError(f"input_size {self.input_size} must be multiples of {coarsest}")
        self.normaliser = Normaliser(pixel_mean, pixel_std)
        self.min_score, self.confident_score = min_score, confident_score
        self.max_detections = max_detections
        self.half_precision = half_precision
        self._batches = ShrinkingBatches()

    def extract_features(self, images: Sequence[np.ndarray]) -> Tensor:
        """Letterboxed RGB images to the heads' input, (B, C, H / stride, W / stride)."""
        return self.neck(self.backbone(self.normaliser(images, self.device)))

    def read_heads(self, features: Tensor, images: Tensor, cells: Tensor) -> dict[str, Tensor]:
        """The raw (N, channels) outputs at some cells: `edges`, `offset` and each Re-ID head's."""
        heads = {name: getattr(self.head, name) for name in _BOX_OUTPUTS} | dict(self.reid_heads)
        patches = cut_patches(features, images, cells)
        return {name: head(patches) for name, head in heads.items()}

    def letterbox(self, image: np.ndarray) -> Letterbox:
        return Letterbox((image.shape[1], image.shape[0]), self.input_size)

    def for_worker(self) -> CenterNetDetector:
        return self

    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        fitted = [(frame, self.letterbox(frame.image).fit(frame.image)) for frame in frames]
        parts = on_device_thread(self._batches.map, self._detect_batch, fitted, self.batch_size)
        return [detections for part in parts for detections in part]

    @torch.no_grad()
    def _detect_batch(self, fitted: Sequence[tuple[Frame, np.ndarray]]) -> list[Detections]:
        frames, images = zip(*fitted, strict=True)
        with autocast(self.device, self.half_precision):
            # The heads stay in float32. In float16, neighbouring cells would tie for a peak.
            features = self.extract_features(images).float()
        peaks = self.head.find_peaks(features, self.min_score, self.max_detections)
        outputs = self.read_heads(features, peaks.images, peaks.cells)
        boxes = decode_boxes(peaks.cells, outputs["offset"], outputs["edges"])
        # The batch leaves the device whole, since each transfer waits for it.
        boxes, owners, all_scores = (x.cpu() for x in (boxes, peaks.images, peaks.scores))
        embeddings = {name: F.normalize(outputs[name]).cpu() for name in self.reid_heads}
        has_area = (boxes[:, 2:] > boxes[:, :2]).all(dim=1)

        results = []
        for index, frame in enumerate(frames):
            rows = (owners == index) & has_area
            scores = all_scores[rows].numpy()
            results.append(
                Detections.build(
                    frame.view,
                    frame.number,
                    self.letterbox(frame.image).to_frame(boxes[rows].numpy() * self.stride),
                    scores,
                    confident=scores > self.confident_score,
                    embeddings={
                        name: vectors[rows].numpy() for name, vectors in embeddings.items()
                    },
                )
            )
        return results
