"""Any object detector of the transformers library."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from scipy.special import expit, softmax
from torch import nn

from mmcrmot.errors import InputError
from mmcrmot.models import hub
from mmcrmot.models.detectors.base import Detector, checked_target, class_index
from mmcrmot.models.detectors.collage import STRIDE, Collage
from mmcrmot.models.detectors.detr_positions import CornerPositions
from mmcrmot.models.detectors.focus import ChangeFocus
from mmcrmot.models.detectors.magnifier import FAITHFUL_SCALE, Magnifier
from mmcrmot.models.runtime.base import Forward, Network, PixelModule
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.models.runtime.settings import model_settings
from mmcrmot.models.runtime.torch_backend import build_backend
from mmcrmot.ops.nms import nms
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame, View

_REPEAT_IOU = 0.6
_SAFE_UPSCALE = 1.5


@MODELS.register_module()
class TransformersDetector(Detector):
    """
    Args:
        model: a hub name or a folder.
        target: the class to track, by the model's name for it.
        input_pixels: frames are scaled to about this area, keeping their shape; small ones to as
            little as half of it. Where that makes people tiny, they get a close-up too.
        max_upscale: small frames are enlarged by no more than this.
        min_score: weaker boxes are dropped.
        confident_score: weaker boxes can continue a track but not start one.
        backend: what runs the network; by default PyTorch.
        focus: picks regions of interest on a CPU. Other devices take whole frames, in batches.
        canvas: for DETR only, the least (width, height) at which it places boxes well. A smaller
            input is treated as a corner of that. With DETR, `focus` needs (352, 352) or so.
        finds_turns: whether a camera on its side or upside down is stood upright.
    """

    def __init__(
        self,
        model: str,
        target: str = "person",
        input_pixels: int = 768 * 576,
        max_upscale: float = 3.0,
        min_score: float = 0.3,
        confident_score: float = 0.5,
        backend: dict | None = None,
        focus: dict | None = None,
        canvas: Sequence[int] | None = None,
        finds_turns: bool = True,
    ) -> None:
        super().__init__()
        self.model = model
        self.target = checked_target(target)
        self.input_pixels = input_pixels
        self.max_upscale = max_upscale
        self.min_score = min_score
        self.confident_score = confident_score
        self.backend = build_backend(backend)
        self.focus: ChangeFocus | None = MODELS.build(focus) if focus else None
        self.canvas = [side // STRIDE * STRIDE for side in canvas or (0, 0)]
        self.finds_turns = finds_turns
        self._magnifier = Magnifier(input_pixels)

    def fingerprint(self) -> str:
        return hub.model_fingerprint(self.model) + self.backend.tag(self.device)

    def view_fingerprint(self, view: View) -> str:
        return "magnified" if self._scales(view.width * view.height)[0] < FAITHFUL_SCALE else ""

    @cached_property
    def _classes(self) -> dict[int, str]:
        return {int(key): name for key, name in model_settings(self.model)["id2label"].items()}

    def _load(self) -> nn.Module:
        from transformers import AutoModelForObjectDetection

        network = hub.load_network(AutoModelForObjectDetection, self.model)
        if any(self.canvas):
            if network.config.model_type != "detr":
                raise InputError(f"{self.model} is not a DETR; set the detector's canvas to None")
            body = network.model
            body.position_embedding = CornerPositions(body.position_embedding, self.canvas)
        return PixelModule(network, self.model, ("logits", "pred_boxes"))

    @cached_property
    def _forward(self) -> Forward:
        samples = partial(sample_pictures, (320, 256), (256, 288))
        network = Network(self.model, f"detector on {self.canvas}", self._load, samples)
        return self.backend.load(network, self.device)

    def forget(self) -> None:
        self._magnifier.forget()
        if self.focus:
            self.focus.forget()

    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        return [
            self._magnifier.refine(frame, found, self._scales(frame.pixels)[0], self._detect_one)
            for frame, found in zip(frames, self._overview(frames), strict=True)
        ]

    def glance(self, image: np.ndarray) -> Detections:
        frame, (height, width) = Frame(0, 0, image), image.shape[:2]
        scale = min(self._scales(frame.pixels)[0], (self.input_pixels / frame.pixels) ** 0.5 / 2)
        return self._detect_one(frame, Collage.of_frame(width, height, scale))

    def _overview(self, frames: Sequence[Frame]) -> list[Detections]:
        if self.focus and self.device.type == "cpu":
            return [self._detect_focused(frame, self.focus) for frame in frames]
        shapes = [frame.image.shape for frame in frames]
        results = {}
        for shape in dict.fromkeys(shapes):
            batch = [frame for frame in frames if frame.image.shape == shape]
            whole = Collage.of_frame(shape[1], shape[0], self._scales(batch[0].pixels)[0])
            results[shape] = iter(self._detect_batch(batch, whole))
        return [next(results[shape]) for shape in shapes]

    def _scales(self, pixels: int) -> tuple[float, float]:
        """The usual scale of a whole frame of this area, and the largest."""
        full = (self.input_pixels / pixels) ** 0.5
        largest = min(full, self.max_upscale)
        # Enlarged blur hides people from a detector, but so does a tiny input.
        return min(largest, max(_SAFE_UPSCALE, full / 2**0.5)), largest

    def _detect_focused(self, frame: Frame, focus: ChangeFocus) -> Detections:
        collage = focus.plan(frame, *self._scales(frame.pixels))
        found = self._detect_one(frame, collage) if collage else Detections.build([], [], [])
        focus.note(frame, found.boxes)
        return found

    def _detect_one(self, frame: Frame, collage: Collage) -> Detections:
        return self._detect_batch([frame], collage)[0]

    def _detect_batch(self, frames: list[Frame], collage: Collage) -> list[Detections]:
        corners, scores = self._predict(np.stack([collage.paint(frame.image) for frame in frames]))
        results = []
        for frame, own_corners, own_scores in zip(frames, corners, scores, strict=True):
            boxes, sound = collage.to_frame(own_corners)
            confident = own_scores >= self.confident_score
            found = Detections.build(frame.view, frame.number, boxes, own_scores, confident)
            found = found[sound & (own_scores > self.min_score)]
            if np.less(collage.size, self.canvas).any():
                # Queries that serve the absent part of the canvas repeat their neighbours' boxes.
                found = found[nms(found.boxes, found.scores, _REPEAT_IOU)]
            results.append(found)
        return results

    def _predict(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Boxes (N, Q, 4) in the images' pixels, and the target's scores (N, Q)."""
        target = class_index(self.target, self._classes, self.model)
        logits, boxes = self._forward(images)
        if logits.shape[-1] > len(self._classes):  # the classes compete, and the last is "nothing"
            scores = softmax(logits, -1)[..., target] * (logits[..., :-1].argmax(-1) == target)
        else:
            scores = expit(logits[..., target])
        centres, sizes = boxes[..., :2], boxes[..., 2:]
        corners = np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)
        return corners * np.tile(np.maximum(images.shape[2:0:-1], self.canvas), 2), scores
