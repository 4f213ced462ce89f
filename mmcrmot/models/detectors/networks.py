"""The detection networks of transformers: pictures in, boxes with a score for each class out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.models import hub
from mmcrmot.models.detectors.base import class_index
from mmcrmot.models.detectors.collage import STRIDE
from mmcrmot.models.detectors.detr_positions import CornerPositions
from mmcrmot.models.runtime.base import Backend, Forward, Network, refusing_size
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.models.runtime.settings import image_format, load_image_processor, model_settings

#: Classes compete for each box, are scored one by one, or are matched with sentences.
Scoring = Literal["softmax", "sigmoid", "prompted"]

_SCORINGS: dict[str, Scoring] = {
    "detr": "softmax",
    "table-transformer": "softmax",
    "yolos": "softmax",
    "owlv2": "prompted",
    "owlvit": "prompted",
}


class Candidates(NamedTuple):
    """Of one picture: (Q, 4) corners in its pixels, and (Q, classes) scores."""

    boxes: np.ndarray
    scores: np.ndarray


def scoring_of(model: str) -> Scoring:
    return _SCORINGS.get(model_settings(model)["model_type"], "sigmoid")


def is_stock_detr(model: str) -> bool:
    """Whether it is a DETR of the paper's input size, and so was trained at many scales."""
    is_detr = model_settings(model)["model_type"] == "detr"
    return is_detr and image_format(model).size == (800, 800)


class DetectionNetwork(ABC):
    """Scores all the `classes`, which go by the model's names for them, in one pass."""

    #: A smaller input is treated as the top left corner of a picture of this width and height.
    canvas: Sequence[int] = (0, 0)

    def __init__(self, model: str, classes: Sequence[str], backend: Backend) -> None:
        self.model = model
        self.classes = list(classes)
        self.backend = backend
        self._settings = model_settings(model)

    @abstractmethod
    def find(self, images: np.ndarray, device: torch.device) -> list[Candidates]:
        """`images` is RGB uint8, (N, H, W, 3)."""

    def with_classes(self, classes: Sequence[str]) -> DetectionNetwork:
        """The same loaded network, read for other classes. Not for an open-vocabulary one."""
        network = copy(self)
        network.classes = list(classes)
        vars(network).pop("_labels", None)
        return network

    @cached_property
    def _labels(self) -> list[int]:
        """The model's number for each of the classes."""
        if scoring_of(self.model) == "prompted":
            return list(range(len(self.classes)))
        names = {int(key): name for key, name in self._settings["id2label"].items()}
        return [class_index(name, names, self.model) for name in self.classes]

    def _load_closed_set(self) -> Any:
        from transformers import AutoModelForObjectDetection

        network = hub.load_network(AutoModelForObjectDetection, self.model)
        network.config.anchor_image_size = None  # RT-DETR's anchors then follow the input
        return network


class ScalableNetwork(DetectionNetwork):
    """Takes each picture at the size that it has. Only a DETR uses the `canvas`."""

    def __init__(
        self, model: str, classes: Sequence[str], backend: Backend, canvas: Sequence[int] | None
    ) -> None:
        super().__init__(model, classes, backend)
        if scoring_of(model) == "prompted":
            raise InputError(f"{model} takes one size; set input_size in place of input_pixels")
        if canvas and self._settings["model_type"] == "detr":
            self.canvas = [side // STRIDE * STRIDE for side in canvas]
        self._forwards: dict[torch.device, Forward] = {}

    def _load(self) -> nn.Module:
        network = self._load_closed_set()
        if any(self.canvas):
            body = network.model
            body.position_embedding = CornerPositions(body.position_embedding, self.canvas)
        return _Normalising(network, self.model)

    def find(self, images: np.ndarray, device: torch.device) -> list[Candidates]:
        labels = self._labels
        if device not in self._forwards:
            samples = partial(sample_pictures, (320, 256), (256, 288))
            network = Network(self.model, f"detector on {self.canvas}", self._load, samples)
            self._forwards[device] = self.backend.load(network, device)
        logits, boxes = self._forwards[device](images)
        if logits.shape[-1] > len(self._settings["id2label"]):  # the last class is "nothing"
            wins = logits[..., :-1].argmax(-1, keepdims=True) == labels
            scores = softmax(logits, -1)[..., labels] * wins
        else:
            scores = expit(logits[..., labels])
        centres, sizes = boxes[..., :2], boxes[..., 2:]
        corners = np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)
        corners = corners * np.tile(np.maximum(images.shape[2:0:-1], self.canvas), 2)
        return list(map(Candidates, corners, scores, strict=True))


class ProcessedNetwork(DetectionNetwork):
    """Its own processor resizes, pads and normalises each picture, and decodes the boxes.

    Args:
        size: a width and height in place of the processor's.
        prompt: for an open-vocabulary model, the sentence that a class's name is put into.
    """

    def __init__(
        self,
        model: str,
        classes: Sequence[str],
        backend: Backend,
        size: Sequence[int] | None,
        prompt: str,
    ) -> None:
        super().__init__(model, classes, backend)
        self.size = size
        self.prompts = [prompt.replace("{}", name) for name in classes]
        self._forwards: dict[tuple, Forward] = {}

    @cached_property
    def _processor(self) -> Any:
        processor = load_image_processor(self.model)
        if not hasattr(processor, "post_process_object_detection"):
            raise InputError(f"{self.model} is not an object detector")
        return processor

    @cached_property
    def _module(self) -> nn.Module:
        if scoring_of(self.model) != "prompted":
            return _Detecting(self._load_closed_set(), self.model)
        return _OpenVocabulary(self.model, self.prompts, is_resized=self.size is not None)

    def _prepare(self, images: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """(N, 3, H, W). Where the processor pads to a set size, its mask is a fourth channel."""
        options: dict[str, Any] = {"input_data_format": "channels_last", "return_tensors": "pt"}
        pads = getattr(self._processor, "pad_size", None) is not None
        if self.size:
            options["size"] = {"width": self.size[0], "height": self.size[1]}
            options |= {"do_pad": False} if pads else {}
        inputs = self._processor(list(images), **options)
        if pads and "pixel_mask" in inputs:
            return torch.cat([inputs.pixel_values, inputs.pixel_mask[:, None]], 1).numpy()
        return inputs.pixel_values.numpy()

    def find(self, images: np.ndarray, device: torch.device) -> list[Candidates]:
        batch, labels = self._prepare(images), self._labels
        # One graph for each size, since many of these models fix their size when traced.
        if (key := (device, batch.shape[1:])) not in self._forwards:
            network = Network(
                self.model,
                f"detector of {self.prompts} at {key[1]}",
                lambda: self._module,
                lambda: list(self._prepare(sample_pictures(images.shape[2:0:-1]))),
            )
            self._forwards[key] = self.backend.load(network, device)
        logits, boxes = map(torch.from_numpy, self._forwards[key](batch))
        results = self._processor.post_process_object_detection(
            SimpleNamespace(logits=logits, pred_boxes=boxes),
            threshold=0,
            target_sizes=[images.shape[1:3]] * len(images),
        )
        candidates = []
        for result in results:
            matches = result["labels"].numpy()[:, None] == labels
            scores, wanted = result["scores"].numpy()[:, None] * matches, matches.any(1)
            candidates.append(Candidates(result["boxes"].numpy()[wanted], scores[wanted]))
        return candidates


class _Detecting(nn.Module):
    def __init__(self, network: nn.Module, model: str) -> None:
        super().__init__()
        self.network, self.model = network, model

    def _other_inputs(self, batch: Tensor) -> dict[str, Any]:
        return {"pixel_mask": batch[:, 3].long()} if batch.shape[1] > 3 else {}

    def forward(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        with refusing_size(self.model, batch, "the detector's input_size"):
            result = self.network(pixel_values=batch[:, :3], **self._other_inputs(batch))
        return result.logits, result.pred_boxes


class _Normalising(_Detecting):
    """Takes RGB uint8, (N, H, W, 3), which is a quarter as much to send to a device."""

    def __init__(self, network: nn.Module, model: str) -> None:
        super().__init__(network, model)
        self.normaliser = image_format(model).normaliser

    def forward(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        return super().forward(self.normaliser.scale(batch))


class _OpenVocabulary(_Detecting):
    """OWL-ViT or OWLv2 (Minderer et al., 2022, 2023), whose classes are these sentences."""

    def __init__(self, model: str, prompts: list[str], is_resized: bool) -> None:
        from transformers import AutoModelForZeroShotObjectDetection, AutoTokenizer

        network = hub.load_network(AutoModelForZeroShotObjectDetection, model)
        super().__init__(network, model)
        self.is_resized = is_resized
        limit = network.config.text_config.max_position_embeddings
        tokens = hub.load_pretrained(AutoTokenizer, model)(prompts, padding=True, verbose=False)
        if len(tokens.input_ids[0]) > limit:
            raise InputError(f"{model} reads at most {limit} tokens; shorten the detector's target")
        self.tokens = nn.Buffer(torch.tensor([tokens.input_ids, tokens.attention_mask]))

    def _other_inputs(self, batch: Tensor) -> dict[str, Any]:
        words, mask = self.tokens.repeat(1, len(batch), 1)
        return {
            "input_ids": words,
            "attention_mask": mask,
            "interpolate_pos_encoding": self.is_resized,
        }
