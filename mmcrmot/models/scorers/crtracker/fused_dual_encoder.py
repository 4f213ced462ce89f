"""CRTracker's feature fusion on a SigLIP-style model, which needs no converted weights."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from mmcrmot.io.digests import value_digest
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections


@MODELS.register_module()
class FusedDualEncoderScorer(Scorer):
    """A crop's score is the product of its fused feature with the sentence's.

    Args:
        encoder: a `DualEncoder`.
        feature_fusion: joins its image feature and the detector's embedding.
        embedding: the name of that embedding.
    """

    def __init__(self, encoder: dict, feature_fusion: dict, embedding: str = "full") -> None:
        super().__init__()
        self.encoder = MODELS.build(encoder)
        self.feature_fusion = MODELS.build(feature_fusion)
        self.embedding = embedding

    def fingerprint(self) -> str:
        return value_digest(self.encoder.fingerprint(), super().fingerprint())

    def check_texts(self, texts: Sequence[str]) -> None:
        self.encoder.check_texts(texts)

    def image_features(self, crops: Sequence[np.ndarray]) -> Tensor:
        return torch.tensor(self.encoder.encode_images(crops), device=self.device)

    def text_features(self, texts: Sequence[str]) -> Tensor:
        return torch.tensor(self.encoder.encode_texts(texts), device=self.device)

    def fuse(self, image_features: Tensor, embeddings: Tensor) -> Tensor:
        return self.feature_fusion(image_features, embeddings)

    @torch.no_grad()
    def encode(self, crops: Sequence[np.ndarray], detections: Detections) -> Evidence:
        embeddings = torch.tensor(detections.embedding(self.embedding), device=self.device)
        return {"fused": self.fuse(self.image_features(crops), embeddings).cpu().numpy()}

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self.encoder.encode_texts(texts)

    def score(self, evidence: Evidence, texts: np.ndarray) -> np.ndarray:
        return evidence["fused"] @ texts.T
