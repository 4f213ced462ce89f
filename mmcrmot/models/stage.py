"""The common base of detectors, embedders and scorers."""

import hashlib

import torch
from mmengine.model import BaseModule


class Stage(BaseModule):
    """A stage of the two-stage model that may hold weights."""

    def __init__(self, init_cfg: dict | None = None) -> None:
        super().__init__(init_cfg)
        self.register_buffer("_device_marker", torch.empty(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self._device_marker.device

    @property
    def batch_size(self) -> int:
        """Frames at a time. A CPU gains nothing from batches, and its caches lose."""
        return 1 if self.device.type == "cpu" else 16

    @property
    def needs_checkpoint(self) -> bool:
        """Whether the stage has weights that mean nothing until a checkpoint is loaded."""
        return bool(self.state_dict())

    def fingerprint(self) -> str:
        """Identifies all that shapes the output besides the config. The index records it."""
        digest = hashlib.sha256()
        for name, tensor in self.state_dict().items():
            digest.update(name.encode())
            digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
        return digest.hexdigest()
