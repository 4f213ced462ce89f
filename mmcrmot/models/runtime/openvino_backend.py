"""Networks converted once for OpenVINO, and kept in the cache."""

import warnings
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mmcrmot.errors import InputError
from mmcrmot.io.cache import ensure_cached
from mmcrmot.io.digests import value_digest
from mmcrmot.models import hub
from mmcrmot.models.runtime.base import Forward, Network
from mmcrmot.models.runtime.torch_backend import TorchBackend
from mmcrmot.paths import cache_dir
from mmcrmot.progress import progress
from mmcrmot.registry import MODELS

# Raise this whenever conversion, calibration or a stage's module changes what is computed.
_RECIPE = 2


@MODELS.register_module()
class OpenVINOBackend(TorchBackend):
    """OpenVINO on the CPU. On other devices, and where it is not installed, PyTorch does the work.

    Args:
        int8: run convolutions and large linear layers on 8-bit integers. By default it does,
            except for a detector that runs through its own processor.
        half_precision: as for `TorchBackend`.
    """

    def __init__(self, int8: bool | None = None, half_precision: bool = True) -> None:
        super().__init__(half_precision)
        self.int8 = int8 is None or int8
        self._asked_for_int8 = bool(int8)

    def for_untried_network(self) -> OpenVINOBackend:
        return OpenVINOBackend(self._asked_for_int8, self.half_precision)

    @property
    def settings_tag(self) -> str:
        return "openvino-int8" if self.int8 else "openvino-float32"

    def tag(self, device: torch.device) -> str:
        if not _serves(device):
            return super().tag(device)
        return f"{self.settings_tag}-{version('openvino')}-{_RECIPE}"

    def load(self, network: Network, device: torch.device) -> Forward:
        if not _serves(device):
            return super().load(network, device)
        key = value_digest(hub.cache_key(network.model), network.part, self.tag(device))
        path = cache_dir() / "openvino" / f"{key}.xml"

        def make(folder: Path) -> None:
            from mmcrmot.compat.quiet_openvino import ov

            with progress(f"Converting {network.model}, once", 1, "network") as advance:
                ov.save_model(self._convert(network), folder / path.name, compress_to_fp16=False)
                advance(1)

        ensure_cached([path, path.with_suffix(".bin")], make)
        return _compile(path)

    def _convert(self, network: Network) -> Any:
        from mmcrmot.models.runtime.quantisation import quantise

        module, samples = network.load().eval(), network.samples()
        with torch.no_grad():
            wanted = module(torch.from_numpy(samples[1][None]))
        try:
            graph = _trace(module, samples)
            _check(graph, samples[1][None], wanted)
        except Exception as error:  # OpenVINO's conversion errors have no narrower base
            raise InputError(
                f"OpenVINO cannot run {network.model}; set its stage's backend to None"
            ) from error
        if self.int8:
            quantise(graph, samples, _compile)
        return graph


def _serves(device: torch.device) -> bool:
    return device.type == "cpu" and find_spec("openvino") is not None


def _trace(module: torch.nn.Module, samples: list[np.ndarray]) -> Any:
    """The module's graph, for one input at a time."""
    from mmcrmot.compat.quiet_openvino import ov

    # isort: split
    # `ov.convert_model` does the same, but reports it if the caller has loaded the telemetry.
    from openvino._offline_transformations import apply_moc_transformations
    from openvino.frontend.pytorch.fx_decoder import TorchFXPythonDecoder

    axes = zip(*(sample.shape for sample in samples), strict=True)
    shape = [1, *(lengths[0] if len(set(lengths)) == 1 else -1 for lengths in axes)]
    free = {axis: torch.export.Dim.DYNAMIC for axis, length in enumerate(shape) if length < 0}
    with warnings.catch_warnings(action="ignore"), hub.quiet_transformers(), torch.no_grad():
        example = torch.from_numpy(samples[0][None])
        program = torch.export.export(module, (example,), dynamic_shapes=(free,))
        traced = TorchFXPythonDecoder.from_exported_program(program)
    frontend = ov.frontend.FrontEndManager().load_by_framework("pytorch")
    source = frontend.load(traced)
    (place,) = source.get_inputs()
    source.set_partial_shape(place, ov.PartialShape(shape))
    source.set_element_type(place, ov.Type(samples[0].dtype))
    graph = frontend.convert(source)
    apply_moc_transformations(graph, False)  # folds constants and batch norms
    return graph


def _check(graph: Any, batch: np.ndarray, outputs: tuple[torch.Tensor, ...]) -> None:
    """A trace can hold on to its example's size or branches, so try another input."""
    for got, wanted in zip(_compile(graph)(batch), outputs, strict=True):
        if not np.median(np.abs(got - wanted.numpy())) <= 0.01 * wanted.abs().median():
            raise ValueError("the converted network computes something else")


@cache
def _core() -> Any:
    """The only one. Each core swaps in its own signal stack, and cores that are freed out of order
    leave a dangling one, on which the next signal crashes the process."""
    from mmcrmot.compat.quiet_openvino import ov

    return ov.Core()


def _compile(graph: Any) -> Forward:
    """`graph` is a model or its file."""
    settings = {
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
        "INFERENCE_PRECISION_HINT": "f32",  # some processors would choose bfloat16
        "CPU_RUNTIME_CACHE_CAPACITY": 0,  # it grows with every input size, and saves no time
        "ENABLE_CPU_PINNING": False,  # two runs at once would share the same cores
    }
    request = _core().compile_model(graph, "CPU", settings).create_infer_request()

    def forward(batch: np.ndarray) -> list[np.ndarray]:
        results = [request.infer(item[None]).to_tuple() for item in batch]
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]

    return forward
