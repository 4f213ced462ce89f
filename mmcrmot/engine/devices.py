"""Which device the networks run on."""

import re
import warnings

import torch

from mmcrmot.errors import InputError, InputWarning

# PyTorch's words where there is simply no GPU, or the user has hidden it.
_NO_GPU = re.compile("Found no NVIDIA driver|No \\w+ GPUs are available|not compiled with CUDA")


def choose_device(name: str | None) -> torch.device:
    """The named device. By default CUDA if it works; of a GPU that does not, a warning says why."""
    try:
        device = torch.device(name or "cuda")
    except RuntimeError:
        raise InputError(f"unknown device {name!r}; use cpu, cuda or cuda:N") from None
    if device.type == "cpu" or (problem := _problem_with(device)) is None:
        return device
    if name:
        cause = f" that works ({problem})" if problem else ""
        raise InputError(f"this machine has no device {name}{cause}; use --device cpu")
    if problem:
        message = f"running on the CPU, because PyTorch cannot use the GPU: {problem}"
        warnings.warn(message, InputWarning, stacklevel=1)
    return torch.device("cpu")


def _problem_with(device: torch.device) -> str | None:
    """PyTorch's reason why the device is unusable; empty if it is absent, and None if it works."""
    if device.type != "cuda":
        present = getattr(torch.accelerator.current_accelerator(check_available=True), "type", None)
        exists = device.type == present and (device.index or 0) < torch.accelerator.device_count()
        return None if exists else ""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            if torch.cuda.is_available() and (device.index or 0) >= torch.cuda.device_count():
                return ""
            # Only running something shows a GPU that this PyTorch has no kernels for. It also
            # repeats the driver's fault, which is warned of once, as MMEngine is imported.
            torch.ones(1, device=device).add(1).item()
        except (AssertionError, RuntimeError) as error:
            reasons = [" ".join(str(warning.message).split()) for warning in caught]
            reasons.append(str(error).strip().partition("\n")[0])
            reason = reasons[0].partition(" (Triggered internally")[0]
            return "" if _NO_GPU.search(reason) else reason
    return None
