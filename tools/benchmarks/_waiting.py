"""One timed run of `feeding.py`. It uses only names that the first release has too."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from mmcrmot.config import load_config
from mmcrmot.io.views import open_scene
from mmcrmot.models.runtime.base import Forward, Network
from mmcrmot.models.runtime.torch_backend import TorchBackend
from mmcrmot.models.stage import Stage
from mmcrmot.registry import MODELS
from mmcrmot.structures import Scene
from mmcrmot.structures.data_sample import SceneSample

_WAIT = 0.005
_VIEWS = 4
_QUERIES = 100


@MODELS.register_module()
class WaitingBackend(TorchBackend):
    """Sleeps, as a thread does while a GPU computes. With `boxes` it stands for a DETR."""

    def __init__(self, boxes: list | None = None) -> None:
        super().__init__()
        self.boxes = boxes

    def load(self, network: Network, device: torch.device) -> Forward:
        answer = self._finding if self.boxes else self._repeating(network, device)

        def forward(batch: np.ndarray) -> list[np.ndarray]:
            time.sleep(_WAIT * len(batch))
            return answer(batch)

        return forward

    def _finding(self, batch: np.ndarray) -> list[np.ndarray]:
        is_upright = batch[:, 1, 1].min(1) > 240  # by its white corner
        return detr_outputs(np.array(self.boxes), is_upright)

    def _repeating(self, network: Network, device: torch.device) -> Forward:
        outputs = super().load(network, device)(network.samples()[0][None])
        return lambda batch: [output.repeat(len(batch), 0) for output in outputs]


def detr_outputs(corners: np.ndarray, finds: np.ndarray) -> list[np.ndarray]:
    """Those of a DETR that finds these boxes, in shares of a picture, where `finds` is true."""
    logits, boxes = (np.zeros((len(finds), _QUERIES, width), np.float32) for width in (2, 4))
    sizes = corners[:, 2:] - corners[:, :2]
    boxes[:, : len(corners)] = np.c_[corners[:, :2] + sizes / 2, sizes]
    logits[finds, : len(corners), 0] = 10
    return [logits, boxes]


def _sampled_frames(model: Any, scene: Scene) -> int:
    return _VIEWS * round(len(scene.views[0]) * model.scheduler.rate / scene.views[0].frame_rate)


def _clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time(), time.thread_time()])


def _time_association(kind: Any) -> np.ndarray:
    """Clocks that count the associator's own work, without the crop features that it asks for."""
    total = np.zeros(3)

    def timed(function: Callable, sign: int) -> Callable:
        def call(*arguments: Any) -> Any:
            start, result = _clocks(), function(*arguments)
            total[:] += sign * (_clocks() - start)
            return result

        return call

    kind.associate = timed(kind.associate, 1)
    if with_features := getattr(kind, "with_features", None):
        kind.with_features = lambda self, features: with_features(self, timed(features, -1))
    return total


def measure(video: str, boxes: list, detector: str, encoder: str) -> list[list[float]]:
    """Wall, CPU and this thread's milliseconds a sampled frame; without association, and with."""
    options = {
        "model.detector": {"model": detector, "input_pixels": 768 * 576, "focus": None},
        "model.detector.backend": {"type": "WaitingBackend", "boxes": boxes},
        "model.scorer.encoder": {"model": encoder, "backend": {"type": "WaitingBackend"}},
    }
    model = MODELS.build(load_config("zero_shot", options).model).eval()
    scene = open_scene([video] * _VIEWS)

    def track(scene: Scene) -> Any:
        sample = SceneSample(name="benchmark", scene=scene, texts=[])
        return model.test_step({"inputs": None, "data_samples": [sample]})[0].result

    track(Scene(scene.views[:1]).clip(1, 30))  # loads the networks
    associating, start = _time_association(type(model.associator)), _clocks()
    tracks = track(scene).tracks
    whole = _clocks() - start
    frames = _sampled_frames(model, scene)
    if len(np.unique(tracks.sources)) < 0.9 * frames * len(boxes):
        raise RuntimeError("not everyone was tracked, so the time would mean nothing")
    return (1000 * np.array([whole - associating, whole]) / frames).tolist()


if __name__ == "__main__":
    # In the first release every stage has the one size, which a scorer multiplies.
    on_a_gpu = property(lambda stage: getattr(stage, "batch_sizes", (1, 16))[1])
    with patch.object(Stage, "batch_size", on_a_gpu):
        print(json.dumps(measure(**json.loads(sys.argv[1]))))
