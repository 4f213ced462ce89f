"""The interface between stages and the engines that run their pretrained networks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from mmcrmot.errors import InputError
from mmcrmot.models.runtime.memory import is_out_of_memory

#: A batch to the network's outputs for it, each float32 with the batch as its first axis.
Forward = Callable[[np.ndarray], list[np.ndarray]]


@dataclass(frozen=True)
class Network:
    """Part of a frozen model, described so that a back end need not load it.

    Attributes:
        model: a hub name or a folder.
        part: tells the networks of one model apart.
        load: gives a module on the CPU that maps one batch to a tuple of tensors.
        samples: gives at least two typical inputs, without the batch axis, always the same. They
            differ in length along each axis that may vary.
    """

    model: str
    part: str
    load: Callable[[], nn.Module]
    samples: Callable[[], list[np.ndarray]]


class Backend(ABC):
    """Runs frozen networks."""

    @abstractmethod
    def tag(self, device: torch.device) -> str:
        """Names the arithmetic used on this device. It is empty for PyTorch in float32."""

    @property
    def settings_tag(self) -> str:
        """Names the back end and its settings alone, so that it is the same on every machine."""
        return ""

    def for_untried_network(self) -> Backend:
        """This back end, without the shortcuts that the config did not ask for by name."""
        return self

    @abstractmethod
    def load(self, network: Network, device: torch.device) -> Forward:
        """Make the network ready to run."""


@contextmanager
def refusing_size(model: str, pixels: Tensor, setting: str) -> Iterator[None]:
    """Names the `setting` to change if a network fails on this (N, C, H, W) batch."""
    try:
        yield
    except (AssertionError, RuntimeError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{model} cannot take an input of {pixels.shape[3]}x{pixels.shape[2]} pixels "
            f"({cause}); set {setting} to one that it was made for"
        ) from error


def unit_rows(features: np.ndarray) -> np.ndarray:
    return nn.functional.normalize(torch.from_numpy(features)).numpy()
