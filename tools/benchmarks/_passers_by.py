"""Stages that simulate a street: people cross a square, seen by cameras on opposite sides."""

from collections.abc import Sequence

import numpy as np

from mmcrmot.models.detectors.base import Detector
from mmcrmot.models.encoders.part_encoder import PARTS, PartEncoder
from mmcrmot.models.encoders.stripes import STRIPES
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Frame, Scene

WIDTH, HEIGHT = 128, 96
_SECONDS_APART, _SECONDS_IN_VIEW = 15, 30


@MODELS.register_module()
class SimulatedDetector(Detector):
    """Boxes and appearance embeddings follow from the time alone."""

    target = "person"

    def prepare(self, scene: Scene) -> None:
        self.scene = scene

    def detect(self, frames: Sequence[Frame]) -> list[Detections]:
        return [self._at(frame) for frame in frames]

    def _at(self, frame: Frame) -> Detections:
        time = float(self.scene.views[frame.view].times_of(frame.number))
        latest, side = int(time // _SECONDS_APART), 1 - 2 * (frame.view % 2)
        boxes, embeddings = [], []
        for person in range(max(latest - _SECONDS_IN_VIEW // _SECONDS_APART + 1, 0), latest + 1):
            traits = np.random.default_rng(person).normal(size=35)
            along = (time - person * _SECONDS_APART) / _SECONDS_IN_VIEW
            x = side * np.sign(traits[0]) * (2 * along - 1) * 0.4 * WIDTH + WIDTH / 2
            y = side * np.sin(3 * along * traits[1] + traits[2]) * 0.25 * HEIGHT + HEIGHT / 2
            boxes.append((x - 4, y - 10, x + 4, y + 10))
            embeddings.append(traits[3:] / np.linalg.norm(traits[3:]))
        appearance = {"appearance": np.array(embeddings)}
        return Detections.build(frame.view, frame.number, boxes, embeddings=appearance)


@MODELS.register_module()
class SimulatedPartEncoder(PartEncoder):
    """Random crop features of the real size. Sentences go through the real text model."""

    def encode_pairs(self, crops: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        size = self._settings["vision_config"]["hidden_size"]
        random, counts = np.random.default_rng(0), {"parts": len(PARTS), "stripes": len(STRIPES)}
        return {n: random.normal(0, size**-0.5, (len(crops), k, size)) for n, k in counts.items()}
