"""The contract of every top-level model."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseModel

from mmcrmot.errors import InputError
from mmcrmot.structures import SceneResult
from mmcrmot.structures.data_sample import SceneSample


class ReferringTracker(BaseModel):
    """A scene and its sentences in, tracks per sentence out.

    The command, the Python API and the runner all reach `track` through `test_step`.
    """

    #: Whether the model itself reads no future frame. Its stages each say so for themselves.
    online: bool = False

    @property
    def needs_checkpoint(self) -> bool:
        """Whether the model has weights that mean nothing until a checkpoint is loaded."""
        return bool(self.state_dict())

    def test_step(self, data: dict) -> list[SceneSample]:
        # Scenes hold no tensors, so there is nothing for the data preprocessor to do.
        return self(data["inputs"], data["data_samples"], mode="predict")

    def val_step(self, data: dict) -> list[SceneSample]:
        return self.test_step(data)

    def forward(self, inputs: Any, data_samples: Any = None, mode: str = "predict") -> Any:
        if mode == "loss":
            return self.loss(inputs, data_samples)
        if mode == "predict":
            return self.predict(data_samples)
        raise ValueError(f"mode must be 'loss' or 'predict', not {mode!r}")

    @torch.no_grad()
    def predict(self, data_samples: Sequence[SceneSample]) -> list[SceneSample]:
        """Set `result` on each sample."""
        for sample in data_samples:
            sample.result = self.track(sample)
        return list(data_samples)

    @abstractmethod
    def track(self, sample: SceneSample) -> SceneResult:
        """Stream the scene's frames and answer `sample.texts`.

        Raises `InputError` for a sentence that cannot be read whole, before any frame is decoded.
        """

    def loss(self, inputs: Any, data_samples: Any) -> dict[str, torch.Tensor]:
        raise InputError(f"{type(self).__name__} has nothing to train")
