"""A two-stage config without networks, for the scenes of `tiny_crtracker.write_scene`."""

import os

import numpy as np
import torch

from mmcrmot.models.scorers.base import Scorer
from mmcrmot.registry import MODELS

CONFIG = """
custom_imports = dict(imports=["toy_methods"])
model = dict(
    type="TwoStageTracker",
    scheduler=dict(type="EveryFrame"),
    detector=dict(type="FileDetector", files={files}),
    embedder=dict(type="ColourEmbedder"),
    associator=dict(type="MvMHAT", single_view="appearance", cross_view="appearance"),
    picker=dict(type="EveryRow"),
    scorer=dict(type="ToyMethodScorer"),
    selector=dict(type="ThresholdSelector"),
)
test_dataloader = dict(dataset=dict(type="OwnScenes", data_root="elsewhere", frames=(1, 2)))
test_evaluator = dict(type="CrossViewMetric", protocol="official")
"""


@MODELS.register_module()
class ToyMethodScorer(Scorer):
    """Knows red and blue. It can hold memory, have a weight, or die."""

    def __init__(self, ballast_mib=0, weighted=False, dies=False):
        super().__init__()
        self.ballast_mib, self.dies = ballast_mib, dies
        self.gain = torch.nn.Parameter(torch.ones(())) if weighted else 1.0

    def encode(self, crops, detections):
        return {"channel": np.array([crop.mean(axis=(0, 1)).argmax() for crop in crops])}

    def encode_texts(self, texts):
        if self.dies:
            os._exit(1)
        np.ones(self.ballast_mib << 20, np.uint8)
        return np.array([["blue" not in text, False, "red" not in text] for text in texts])

    def score(self, evidence, texts):
        return texts.T[evidence["channel"]] * float(self.gain)
