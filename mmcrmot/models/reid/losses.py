"""The identity loss of a Re-ID model. The triplet loss is MMDetection's."""

from torch import Tensor, nn
from torch.nn import functional as F

from mmcrmot.registry import MODELS


@MODELS.register_module()
class SoftmaxLoss(nn.Module):
    """The cross-entropy of a linear classifier over the training set's people."""

    def __init__(self, channels: int, num_identities: int, label_smoothing: float = 0.1) -> None:
        super().__init__()
        self.label_smoothing = label_smoothing
        # With no bias, only an embedding's direction tells people apart, as when they are matched.
        self.classifier = nn.Linear(channels, num_identities, bias=False)
        nn.init.normal_(self.classifier.weight, std=0.001)

    def forward(self, embeddings: Tensor, identities: Tensor) -> Tensor:
        logits = self.classifier(embeddings)
        return F.cross_entropy(logits, identities, label_smoothing=self.label_smoothing)
