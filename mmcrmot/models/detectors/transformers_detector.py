"""Any object detector of the transformers library."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import torch

from mmcrmot.models import hub
from mmcrmot.models.detectors.base import Detector, class_index
from mmcrmot.models.images import Normaliser, resize
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame


@MODELS.register_module()
class TransformersDetector(Detector):
    """
    Args:
        model: a hub name or a folder.
        target: the class to track, by the model's name for it.
        input_pixels: frames are scaled to about this area, keeping their shape.
        max_upscale: small frames are enlarged by no more than this.
        min_score: weaker boxes are dropped.
        confident_score: weaker boxes can continue a track but not start one.
    """

    def __init__(
        self,
        model: str,
        target: str = "person",
        input_pixels: int = 768 * 576,
        max_upscale: float = 1.5,
        min_score: float = 0.3,
        confident_score: float = 0.5,
    ) -> None:
        super().__init__()
        self.model = model
        self.target = target
        self.input_pixels = input_pixels
        self.max_upscale = max_upscale
        self.min_score = min_score
        self.confident_score = confident_score

    def fingerprint(self) -> str:
        return hub.model_fingerprint(self.model)

    @cached_property
    def _processor(self) -> Any:
        from transformers import AutoImageProcessor

        return hub.load_pretrained(AutoImageProcessor, self.model)

    @cached_property
    def _network(self) -> Any:
        from transformers import AutoModelForObjectDetection

        network = hub.load_network(AutoModelForObjectDetection, self.model)
        return network.to(self.device, memory_format=torch.channels_last)

    @cached_property
    def _normalise(self) -> Normaliser:
        return hub.load_normaliser(self.model)

    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        results = []
        for _, same_size in groupby(frames, key=lambda frame: frame.image.shape):
            results += self._detect_batch(list(same_size))
        return results

    def _detect_batch(self, frames: list[Frame]) -> list[Detections]:
        target = class_index(self.target, self._network.config.id2label, self.model)
        height, width = frames[0].image.shape[:2]
        scale = min((self.input_pixels / (width * height)) ** 0.5, self.max_upscale)
        size = [max(round(side * scale / 32), 1) * 32 for side in (width, height)]
        batch = self._normalise([resize(frame.image, *size) for frame in frames], self.device)
        found = self._processor.post_process_object_detection(
            self._network(pixel_values=batch), self.min_score, [(height, width)] * len(frames)
        )
        results = []
        for frame, objects in zip(frames, found, strict=True):
            wanted = objects["labels"] == target
            boxes, scores = (objects[key][wanted].cpu().numpy() for key in ("boxes", "scores"))
            confident = np.greater_equal(scores, self.confident_score)
            results.append(Detections.build(frame.view, frame.number, boxes, scores, confident))
        return results
