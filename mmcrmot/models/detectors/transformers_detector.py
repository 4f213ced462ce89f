"""Any object detector of the transformers library."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.language.class_sentences import COMMON_CLASSES
from mmcrmot.models import hub
from mmcrmot.models.detectors import networks
from mmcrmot.models.detectors.base import Detector, checked_limits, checked_target
from mmcrmot.models.detectors.collage import Collage
from mmcrmot.models.detectors.crowds import CrowdZoom
from mmcrmot.models.detectors.focus import ChangeFocus
from mmcrmot.models.detectors.magnifier import FAITHFUL_SCALE, Magnifier
from mmcrmot.models.detectors.shared_passes import one_network_each
from mmcrmot.models.images import checked_size
from mmcrmot.models.runtime.settings import model_settings
from mmcrmot.models.runtime.torch_backend import build_backend
from mmcrmot.ops.nms import nms
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame, View
from mmcrmot.workers import DeviceThreadProxy, is_built_in

# `min_score` and `confident_score`. They stand here and not in a config, so that they follow the
# model when only that is swapped. Only DETR's are measured; the others are their authors' habits.
_SCORE_LIMITS = {"softmax": (0.75, 0.95), "sigmoid": (0.3, 0.5), "prompted": (0.1, 0.3)}
_INPUT_PIXELS = 768 * 576
_REPEAT_IOU = 0.6
_HINT = 2 / 3  # of `min_score`: such a box is worth a second look in a crowd
_SAFE_UPSCALE = 1.5


@MODELS.register_module()
class TransformersDetector(Detector):
    """A stock DETR, or any model that is given `input_pixels`, gets inputs that adapt to the scene.

    Other models get whole frames through their own processor, and ignore the last five arguments.

    Args:
        model: a hub name or a folder.
        target: the class to track, by the model's name for it; any, for an open-vocabulary model.
        input_pixels: frames are scaled to about this area, keeping their shape; small ones to as
            little as half of it. Where that makes people tiny, they get a close-up too.
        min_score: weaker boxes are dropped. By default it suits the model's kind of score.
        confident_score: weaker boxes can continue a track but not start one. Likewise.
        backend: what runs the network; by default PyTorch.
        input_size: the (width, height) that the model's processor resizes to, in place of its own.
        prompt: for an open-vocabulary model, a sentence with {} where the target goes.
        max_upscale: small frames are enlarged by no more than this.
        focus: picks regions of interest on a CPU. Other devices take whole frames, in batches.
        canvas: for DETR only, the least (width, height) at which it places boxes well. A smaller
            input is treated as a corner of that. With DETR, `focus` needs (352, 352) or so.
        finds_turns: whether a camera on its side or upside down is stood upright.
        crowd: takes a closer look where many small people are doubtful.
    """

    def __init__(
        self,
        model: str,
        target: str = "person",
        input_pixels: int | None = None,
        max_upscale: float = 3.0,
        min_score: float | None = None,
        confident_score: float | None = None,
        backend: dict | None = None,
        focus: dict | None = None,
        canvas: Sequence[int] | None = None,
        finds_turns: bool = True,
        input_size: Sequence[int] | None = None,
        prompt: str = "a photo of a {}",
        crowd: dict | None = None,
    ) -> None:
        super().__init__()
        if input_pixels is not None and (input_size or not input_pixels > 0):
            raise InputError("give the detector an input_size, or input_pixels above 0, not both")
        if "{}" not in str(prompt):
            raise InputError(f"the detector's prompt needs {{}} where the target goes: {prompt!r}")
        self.model = model
        self.target = checked_target(target)
        self.input_pixels = input_pixels or _INPUT_PIXELS
        self.input_size = checked_size(input_size, "the detector's input_size")
        self.prompt = prompt
        self.max_upscale = max_upscale
        self.backend = build_backend(backend)
        self.focus: ChangeFocus | None = MODELS.build(focus) if focus else None
        self.crowd: CrowdZoom | None = MODELS.build(crowd) if crowd else None
        self._given_pixels = input_pixels is not None
        self._given_limits = checked_limits(min_score, confident_score)
        self._given_canvas = checked_size(canvas, "the detector's canvas")
        self._wants_turns = finds_turns
        self._magnifier = Magnifier(self.input_pixels)

    @cached_property
    def _adapts(self) -> bool:
        return self._given_pixels or (not self.input_size and networks.is_stock_detr(self.model))

    @cached_property
    def _network(self) -> networks.DetectionNetwork:
        classes = [self.target]
        if self._adapts:
            return networks.ScalableNetwork(self.model, classes, self.backend, self._given_canvas)
        backend = self.backend.for_untried_network()
        return networks.ProcessedNetwork(self.model, classes, backend, self.input_size, self.prompt)

    @cached_property
    def min_score(self) -> float:
        given = self._given_limits[0]
        usual = _SCORE_LIMITS[networks.scoring_of(self.model)][0]
        return min(usual, self.confident_score) if given is None else given

    @cached_property
    def confident_score(self) -> float:
        given = self._given_limits[1]
        return _SCORE_LIMITS[networks.scoring_of(self.model)][1] if given is None else given

    @cached_property
    def finds_turns(self) -> bool:  # type: ignore[override]
        return self._wants_turns and self._adapts

    def fingerprint(self) -> str:
        return hub.model_fingerprint(self.model) + self._network.backend.tag(self.device)

    def view_fingerprint(self, view: View) -> str:
        if not self._adapts:
            return "processed"
        return "magnified" if self._scales(view.width * view.height)[0] < FAITHFUL_SCALE else ""

    def for_worker(self) -> TransformersDetector | None:
        """A copy that has its own memory of earlier frames, and shares the network."""
        if not all(map(is_built_in, filter(None, (self.focus, self.crowd)))):
            return None
        network = DeviceThreadProxy(self._network)
        return deepcopy(self, {id(self._network): network, id(self.backend): self.backend})

    def possible_targets(self) -> list[str]:
        if networks.scoring_of(self.model) == "prompted":
            return list(COMMON_CLASSES)
        return list(dict.fromkeys(model_settings(self.model)["id2label"].values()))

    def for_targets(self, targets: Sequence[str]) -> list[TransformersDetector]:
        shared = {id(self._network): self._network, id(self.backend): self.backend}
        detectors = [deepcopy(self, dict(shared)) for _ in targets]
        own = one_network_each(self._network, targets, _HINT * self.min_score)
        for detector, target, network in zip(detectors, targets, own, strict=True):
            detector.target, detector._network = target, network
            if networks.scoring_of(self.model) == "prompted":  # its prompts would compete
                del detector._network
        return detectors

    def forget(self) -> None:
        self._magnifier.forget()
        if self.focus:
            self.focus.forget()

    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        if not self._adapts:
            return [self._likely(found) for found in self._detect_whole(frames)]
        return list(map(self._refine, frames, self._overview(frames), strict=True))

    def _refine(self, frame: Frame, overview: Detections) -> Detections:
        scale = self._scales(frame.pixels)[0]
        found = self._magnifier.refine(frame, self._likely(overview), scale, self._detect_likely)
        if not self.crowd:
            return found
        hinted = Detections.concat([found, overview[overview.scores <= self.min_score]])
        fused = self.crowd.refine(frame, hinted, scale, self.max_upscale, self._detect_one)
        if fused is None:
            return found
        return self._likely(replace(fused, confident=fused.scores >= self.confident_score))

    def _likely(self, found: Detections) -> Detections:
        return found[found.scores > self.min_score]

    def glance(self, image: np.ndarray) -> Detections:
        frame, (height, width) = Frame(0, 0, image), image.shape[:2]
        scale = min(self._scales(frame.pixels)[0], (self.input_pixels / frame.pixels) ** 0.5 / 2)
        return self._detect_likely(frame, Collage.of_frame(width, height, scale))

    def _overview(self, frames: Sequence[Frame]) -> list[Detections]:
        if self.focus and self.device.type == "cpu":
            return [self._detect_focused(frame, self.focus) for frame in frames]
        return self._detect_whole(frames)

    def _detect_whole(self, frames: Sequence[Frame]) -> list[Detections]:
        shapes = [frame.image.shape for frame in frames]
        results = {}
        for shape in dict.fromkeys(shapes):
            batch = [frame for frame in frames if frame.image.shape == shape]
            results[shape] = iter(self._detect_batch(batch, self._whole(shape[1], shape[0])))
        return [next(results[shape]) for shape in shapes]

    def _whole(self, width: int, height: int) -> Collage:
        if self._adapts:
            return Collage.of_frame(width, height, self._scales(width * height)[0])
        box = np.array([[0, 0, width, height]])
        return Collage((width, height), box, box)

    def _scales(self, pixels: int) -> tuple[float, float]:
        """The usual scale of a whole frame of this area, and the largest."""
        full = (self.input_pixels / pixels) ** 0.5
        largest = min(full, self.max_upscale)
        # Enlarged blur hides people from a detector, but so does a tiny input.
        return min(largest, max(_SAFE_UPSCALE, full / 2**0.5)), largest

    def _detect_focused(self, frame: Frame, focus: ChangeFocus) -> Detections:
        collage = focus.plan(frame, *self._scales(frame.pixels))
        found = self._detect_one(frame, collage) if collage else Detections.build([], [], [])
        focus.note(frame, self._likely(found).boxes)
        return found

    def _detect_likely(self, frame: Frame, collage: Collage) -> Detections:
        return self._likely(self._detect_one(frame, collage))

    def _detect_one(self, frame: Frame, collage: Collage) -> Detections:
        return self._detect_batch([frame], collage)[0]

    def _detect_batch(self, frames: list[Frame], collage: Collage) -> list[Detections]:
        images = np.stack([collage.paint(frame.image) for frame in frames])
        candidates = self._network.find(images, self.device)
        results = []
        for frame, (corners, scores) in zip(frames, candidates, strict=True):
            boxes, sound = collage.to_frame(corners)
            own_scores = scores[:, 0]
            confident = own_scores >= self.confident_score
            found = Detections.build(frame.view, frame.number, boxes, own_scores, confident)
            found = found[sound & (own_scores > _HINT * self.min_score)]
            if np.less(collage.size, self._network.canvas).any():
                # Queries that serve the absent part of the canvas repeat their neighbours' boxes.
                found = found[nms(found.boxes, found.scores, _REPEAT_IOU)]
            results.append(found)
        return results
