"""Pictures of single people, for training and testing re-identification."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.dataset import Compose
from mmengine.structures import BaseDataElement
from torch.utils.data import Dataset

from mmcrmot.datasets.frames import Draw
from mmcrmot.io.digests import value_digest
from mmcrmot.registry import TRANSFORMS


class CropDataset(Dataset, ABC):
    """A sample is a crop, with its `identity`, `camera`, `is_query` and `in_gallery`.

    Args:
        ids, cameras: (N,) who each crop shows, and from where. People are renumbered from 0.
        pipeline: configs of transforms, which get `img` (RGB) and `rng`.
        queries: (N,) the crops to search with; the others are the gallery. By default all are both.
    """

    def __init__(
        self,
        ids: np.ndarray,
        cameras: np.ndarray,
        pipeline: Sequence[dict],
        queries: np.ndarray | None = None,
    ) -> None:
        people, self.identities = np.unique(ids, return_inverse=True)
        self.num_identities = len(people)
        self.cameras, self.queries = cameras, queries
        self.pipeline = Compose([TRANSFORMS.build(step) for step in pipeline])
        labels = value_digest(ids.tolist(), cameras.tolist())  # a run resumes only on the same
        self.metainfo = {"crops": len(ids), "identities": len(people), "labels": labels}

    @abstractmethod
    def read_image(self, index: int) -> np.ndarray:
        """RGB uint8, of any size."""

    def __len__(self) -> int:
        return len(self.identities)

    def __getitem__(self, key: int | Draw) -> dict[str, Any]:
        index, seed = key if isinstance(key, Draw) else (key, np.random.randint(1 << 31))
        drawn = self.pipeline({"img": self.read_image(index), "rng": np.random.default_rng(seed)})
        sample = BaseDataElement(
            identity=int(self.identities[index]),
            camera=int(self.cameras[index]),
            is_query=self.queries is None or bool(self.queries[index]),
            in_gallery=self.queries is None or not self.queries[index],
        )
        return {"inputs": drawn["img"], "data_samples": sample}
