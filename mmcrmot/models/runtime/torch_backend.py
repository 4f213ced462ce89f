"""Networks run by PyTorch."""

import numpy as np
import torch

from mmcrmot.models.runtime import precision
from mmcrmot.models.runtime.base import Backend, Forward, Network
from mmcrmot.models.runtime.memory import ShrinkingBatches, reporting_full_memory
from mmcrmot.registry import MODELS


@MODELS.register_module()
class TorchBackend(Backend):
    """A batch crosses to the device once.

    Args:
        half_precision: on CUDA. Other devices always use float32.
    """

    def __init__(self, half_precision: bool = True) -> None:
        self.half_precision = half_precision

    def tag(self, device: torch.device) -> str:
        return "float16" if self.half_precision and device.type in precision.HALF_DEVICES else ""

    def load(self, network: Network, device: torch.device) -> Forward:
        with reporting_full_memory():
            module = network.load().to(device)
            for weight in module.parameters():
                if weight.ndim == 4:
                    weight.data = weight.data.contiguous(memory_format=torch.channels_last)
        batches = ShrinkingBatches()

        @torch.no_grad()
        def run(batch: np.ndarray) -> list[np.ndarray]:
            with precision.autocast(device, self.half_precision):
                outputs = module(torch.from_numpy(batch).to(device))
            return [output.float().cpu().numpy() for output in outputs]

        def forward(batch: np.ndarray) -> list[np.ndarray]:
            return [np.concatenate(parts) for parts in zip(*batches.map(run, batch), strict=True)]

        return forward


def build_backend(config: dict | None) -> Backend:
    return MODELS.build(config) if config else TorchBackend()
