"""Plain data shared by all stages. `data_sample` needs torch and is imported by its own name."""

from mmcrmot.structures.cutoff import Cutoff
from mmcrmot.structures.detections import Detections, Observation
from mmcrmot.structures.results import Answer, LabelledQuery, Labels, SceneResult, Understanding
from mmcrmot.structures.scene import Frame, Scene, Step, View
from mmcrmot.structures.tracklets import Span, Tracklets
from mmcrmot.structures.tracks import Tracks

__all__ = [
    "Answer",
    "Cutoff",
    "Detections",
    "Frame",
    "LabelledQuery",
    "Labels",
    "Observation",
    "Scene",
    "SceneResult",
    "Span",
    "Step",
    "Tracklets",
    "Tracks",
    "Understanding",
    "View",
]
