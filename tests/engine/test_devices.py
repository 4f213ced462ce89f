import warnings

import pytest
import torch
from toy_training import line_config

from mmcrmot.engine.devices import choose_device
from mmcrmot.engine.training import run_training
from mmcrmot.errors import InputError, InputWarning

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020)."
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="acts out a faulty GPU")


def fail_to_start_cuda(monkeypatch, reason):
    def start():
        raise RuntimeError(f"{reason}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1")

    monkeypatch.setattr(torch.cuda, "_lazy_init", start)


@without_gpu
@pytest.mark.filterwarnings("error")
def test_a_machine_without_a_gpu_uses_the_cpu_in_silence():
    assert choose_device(None).type == "cpu"
    with pytest.raises(InputError, match="has no device cuda; use"):
        choose_device("cuda")


@without_gpu
@pytest.mark.parametrize("fault", ["raised", "warned of", "listed as usable"])
def test_pytorchs_reason_is_shown_with_the_device_in_use(monkeypatch, fault):
    reason = NO_KERNEL if fault == "listed as usable" else OLD_DRIVER
    if fault == "warned of":
        monkeypatch.setattr(torch.cuda, "is_available", lambda: warnings.warn(reason, stacklevel=1))
    else:
        fail_to_start_cuda(monkeypatch, reason)
    if fault == "listed as usable":
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.warns(InputWarning, match="running on the CPU") as caught:
        assert choose_device(None).type == "cpu"
    assert str(caught[0].message).endswith(reason)
    with pytest.raises(InputError) as refusal:
        choose_device("cuda")
    assert reason in str(refusal.value)


@without_gpu
def test_training_shows_the_reason_too(monkeypatch, tmp_path):
    fail_to_start_cuda(monkeypatch, OLD_DRIVER)
    with pytest.warns(InputWarning, match="on the CPU.*driver"):
        run_training(line_config(tmp_path))


@pytest.mark.cuda
@pytest.mark.filterwarnings("error::mmcrmot.errors.InputWarning")
def test_a_working_gpu_is_chosen():
    assert choose_device(None).type == "cuda"
    with pytest.raises(InputError, match="has no device cuda:99"):
        choose_device("cuda:99")
