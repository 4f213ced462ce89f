"""Tracking metrics as plain functions. Their MMEngine wrappers, in `metrics`, need torch."""

from mmcrmot.evaluation.cross_view import PROTOCOLS, CrossViewScore, cross_view_score
from mmcrmot.evaluation.hota import HotaScore, hota_score, scene_hota
from mmcrmot.evaluation.scenes import SceneScore, SentenceScore, score_scene, summarise

__all__ = [
    "PROTOCOLS",
    "CrossViewScore",
    "HotaScore",
    "SceneScore",
    "SentenceScore",
    "cross_view_score",
    "hota_score",
    "scene_hota",
    "score_scene",
    "summarise",
]
