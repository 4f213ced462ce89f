"""The Python interface."""

from mmcrmot.apis.inferencer import CRMOTInferencer

__all__ = ["CRMOTInferencer"]
