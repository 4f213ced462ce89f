"""The common base of detectors, embedders and scorers."""

import hashlib
from typing import Self

import torch
from mmengine.model import BaseModule


class Stage(BaseModule):
    """A stage of the two-stage model that may hold weights."""

    #: The usual `batch_size` on a CPU, whose caches lose from batches, and on other devices.
    batch_sizes = 1, 16

    _batch_size: int | None = None

    def __init__(self, init_cfg: dict | None = None) -> None:
        super().__init__(init_cfg)
        self.register_buffer("_device_marker", torch.empty(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self._device_marker.device

    @property
    def batch_size(self) -> int:
        """Frames at a time for a detector, and crops for a scorer. The model may set it."""
        return self._batch_size or self.batch_sizes[self.device.type != "cpu"]

    @batch_size.setter
    def batch_size(self, size: int | None) -> None:
        self._batch_size = size

    def for_worker(self) -> Self | None:
        """A version that a worker thread may call while other workers call theirs, if there is one.

        It runs its network through `on_device_thread`. Only the library's own classes are asked.
        """
        return None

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
