"""Which device the networks run on."""

import torch

from mmcrmot.errors import InputError


def choose_device(name: str | None) -> torch.device:
    """The named device; by default CUDA if there is one."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise InputError(f"unknown device {name!r}; use cpu, cuda or cuda:N") from None
    if device.type != "cpu":
        present = getattr(torch.accelerator.current_accelerator(check_available=True), "type", None)
        if device.type != present or (device.index or 0) >= torch.accelerator.device_count():
            raise InputError(f"this machine has no device {name}; use --device cpu")
    return device
