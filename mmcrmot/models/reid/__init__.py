"""Re-identification: a network that is trained on crops, and then serves as an embedder."""

from mmcrmot.models.reid import embedder, losses, model, pooling  # noqa: F401
