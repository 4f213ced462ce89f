"""How CRTracker combines features, and scores."""

from torch import Tensor, nn
from torch.nn.functional import normalize

from mmcrmot.errors import InputError
from mmcrmot.registry import MODELS


@MODELS.register_module()
class FeatureFusion(nn.Module):
    """A weighted sum of a crop's image feature and the detector's embedding, not renormalised.

    The release has the weights 1 and 0.01; the paper's Eq. 5 has them the other way round.
    """

    def __init__(self, image_weight: float, embedding_weight: float) -> None:
        super().__init__()
        self.image_weight, self.embedding_weight = image_weight, embedding_weight

    def forward(self, image_features: Tensor, embeddings: Tensor) -> Tensor:
        """(N, D) unit image features and (N, D) embeddings of any length to (N, D)."""
        if embeddings.shape[1] != image_features.shape[1]:
            raise InputError(
                f"embeddings of {embeddings.shape[1]} values cannot be added to image features of "
                f"{image_features.shape[1]}; use ProjectedFeatureFusion with those sizes"
            )
        return self.image_weight * image_features + self.embedding_weight * normalize(embeddings)


@MODELS.register_module()
class ProjectedFeatureFusion(FeatureFusion):
    """First projects the embedding to the image feature's size. The referring loss trains that."""

    def __init__(
        self, image_weight: float, embedding_weight: float, in_channels: int, out_channels: int
    ) -> None:
        super().__init__(image_weight, embedding_weight)
        # With no bias, the raw embeddings of training and the unit ones of testing fuse alike.
        self.projection = nn.Linear(in_channels, out_channels, bias=False)

    def forward(self, image_features: Tensor, embeddings: Tensor) -> Tensor:
        return super().forward(image_features, self.projection(embeddings))


@MODELS.register_module()
class ScoreFusion(nn.Module):
    """Eq. 9: text score + `attribute_weight` * exp(attribute score)."""

    def __init__(self, attribute_weight: float = 0.1) -> None:
        super().__init__()
        self.attribute_weight = attribute_weight

    def forward(self, text_scores: Tensor, attribute_scores: Tensor) -> Tensor:
        return text_scores + self.attribute_weight * attribute_scores.exp()
