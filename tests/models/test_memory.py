import numpy as np
import pytest
import torch
import toy
from commands import error_of

from mmcrmot.errors import InputError
from mmcrmot.models.runtime.base import Network
from mmcrmot.models.runtime.torch_backend import TorchBackend

ITEMS = np.arange(37, dtype=np.float32)[:, None]


def loaded(module, device="cpu"):
    network = Network("toy", "whole", lambda: module, lambda: list(ITEMS))
    return TorchBackend(half_precision=False).load(network, torch.device(device))


class Cramped(torch.nn.Module):
    def __init__(self, room, error):
        super().__init__()
        self.room, self.error, self.failures = room, error, 0

    def forward(self, values):
        if len(values) > self.room:
            self.failures += 1
            raise self.error
        return values + 1, values * 2


@pytest.mark.parametrize("room", [1, 5, 36])
@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")]
)
def test_a_batch_that_does_not_fit_is_split_from_then_on(room, error):
    module = Cramped(room, error)
    forward = loaded(module)
    for _ in range(2):
        module.failures = 0
        np.testing.assert_array_equal(forward(ITEMS), [ITEMS + 1, ITEMS * 2])
    assert module.failures == 0


def test_a_single_item_that_does_not_fit_gets_one_line_and_other_faults_pass():
    with pytest.raises(InputError, match=r"out of memory.*--device cpu"):
        loaded(Cramped(0, torch.OutOfMemoryError()))(ITEMS)
    with pytest.raises(RuntimeError, match="shapes differ"):
        loaded(Cramped(5, RuntimeError("shapes differ")))(ITEMS)


@pytest.mark.parametrize("step", ["_apply", "detect"])
def test_a_model_that_does_not_fit_gets_one_line(tmp_path, monkeypatch, step):
    def fail(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(toy.ToyDetector, step, fail)
    arguments = *toy.write_scene(tmp_path, frames=2), "--config", toy.write_config(tmp_path)
    assert "--device cpu" in error_of("track", *arguments, "--out", tmp_path / "out")


@pytest.mark.cuda
def test_batches_shrink_to_a_real_gpus_memory():
    class Hungry(torch.nn.Module):
        def forward(self, values):
            return (values.repeat(1, 16 << 20).amax(1, keepdim=True),)  # 64 MiB an item

    def leave(megabytes):
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved() + (megabytes << 20)
        total = torch.cuda.get_device_properties(0).total_memory
        torch.cuda.set_per_process_memory_fraction(allowed / total)

    forward = loaded(Hungry(), "cuda")
    try:
        leave(400)
        np.testing.assert_array_equal(forward(ITEMS), [ITEMS])
        leave(30)
        with pytest.raises(InputError, match="out of memory"):
            forward(ITEMS)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
