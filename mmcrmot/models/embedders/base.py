"""The embedder interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from mmcrmot.models.stage import Stage


class Embedder(Stage, ABC):
    """Gives appearance embeddings. The model stores them under the name `appearance`."""

    @abstractmethod
    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """RGB uint8 crops of any size, at least one, to (N, D) float32 unit vectors."""
