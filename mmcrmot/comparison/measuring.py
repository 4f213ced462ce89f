"""One method on one scene, in a process of its own, and what that cost."""

import json
import multiprocessing
import os
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from mmcrmot.comparison.methods import Method, is_online
from mmcrmot.datasets.base import LabelledScene
from mmcrmot.engine.building import build_model, recipe_of
from mmcrmot.errors import InputError
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.io.atomic import write_text
from mmcrmot.io.labels import read_json
from mmcrmot.pipeline.publishing import prepare_sample, publish_tracked
from mmcrmot.progress import show_progress
from mmcrmot.structures.data_sample import SceneSample
from mmcrmot.terminal import short_errors

_RECORD = "measurement.json"
_MIB = 2**20


@dataclass(frozen=True)
class Measurement:
    """The cost of one run, from building the model to the last answer.

    Attributes:
        run: the digest of the tracks that it made, as in `results.json`.
        frames: of all views together, whether the method sampled them or not.
        peak_mib: the most resident memory of the process.
        gpu_mib: the most that PyTorch allocated on a CUDA device.
    """

    run: str
    online: bool
    hardware: str
    frames: int
    sentences: int
    seconds: float
    cpu_seconds: float
    peak_mib: float
    gpu_mib: float | None


def read_measurement(folder: Path, sentences: int) -> Measurement | None:
    """None unless these very tracks were measured, with this many sentences."""
    path = folder / _RECORD
    if not path.exists():
        return None
    try:
        measured = Measurement(**read_json(path))
    except TypeError:
        raise InputError(f"{path} is damaged; delete {folder}") from None
    same = (measured.run, measured.sentences) == (ResultsFolder(folder).summary()["run"], sentences)
    return measured if same else None


def measure(method: Method, item: LabelledScene, device: torch.device, folder: Path) -> None:
    """Make `folder` a `track` output with its measurement. It appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    # On Linux a spawned process inherits its parent's peak memory; a fork server's child does not.
    context = multiprocessing.get_context("forkserver")
    # Starting in an empty folder means that no index can be reused.
    with TemporaryDirectory(prefix=".unfinished-", dir=folder.parent) as scratch:
        fresh = Path(scratch, "run")
        try:
            with ProcessPoolExecutor(1, context) as pool:
                pool.submit(_run, method, item, device, fresh).result()
        except SystemExit as error:  # from `short_errors` in the other process
            raise InputError(str(error.code).removeprefix("error: ")) from None
        except BrokenProcessPool:
            raise InputError(f"its process died on {item.name}; memory may have run out") from None
        fresh.rename(folder)


def _run(method: Method, item: LabelledScene, device: torch.device, root: Path) -> None:
    with short_errors(), show_progress():
        config, folder = method.load(), ResultsFolder(root)
        recipe = recipe_of(config, method.checkpoint)
        texts = [query.text for query in item.labels.queries]
        sample = SceneSample(name=item.name, scene=item.scene, texts=texts, recipe=recipe)
        on_gpu = device.type == "cuda"
        with folder.claim():
            prepare_sample(folder, sample)
            # Some models load their weights on first use, so loading is timed for all.
            start, cpu_start = time.perf_counter(), time.process_time()
            model = build_model(config.model, method.checkpoint).to(device)
            model.test_step({"inputs": None, "data_samples": [sample]})
            seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
            peak_mib = _peak_bytes() / _MIB
            publish_tracked(folder, model, sample, video=False)
        measured = Measurement(
            run=folder.summary()["run"],
            online=is_online(model),
            hardware=_hardware(device),
            frames=sum(map(len, item.scene.views)),
            sentences=len(texts),
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            peak_mib=peak_mib,
            gpu_mib=torch.cuda.max_memory_allocated(device) / _MIB if on_gpu else None,
        )
        write_text(root / _RECORD, json.dumps(asdict(measured), indent=2) + "\n")


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _hardware(device: torch.device) -> str:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return f"{name} ({platform.machine()}, {torch.get_num_threads()} of {os.cpu_count()} threads)"
