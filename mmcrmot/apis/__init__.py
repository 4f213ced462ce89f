"""The Python interface."""

from mmcrmot.apis.inferencer import CRMOTInferencer
from mmcrmot.apis.searcher import Searcher

__all__ = ["CRMOTInferencer", "Searcher"]
