"""Half precision, on the devices where it pays."""

import torch

HALF_DEVICES = ("cuda",)


def autocast(device: torch.device, half_precision: bool) -> torch.autocast:
    """A context in which heavy layers run in float16, if that is wanted and the device gains."""
    enabled = half_precision and device.type in HALF_DEVICES
    return torch.autocast(device.type if enabled else "cpu", torch.float16, enabled)
