"""From the authors' downloads to the rows of their papers' tables."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mmengine
from tabulate import tabulate

from mmcrmot.comparison.methods import load_test_set
from mmcrmot.config import find_config, load_config, shipped_configs
from mmcrmot.converters.crtracker import convert_crtracker
from mmcrmot.converters.keys import write_checkpoint
from mmcrmot.converters.rmot import convert_rmot
from mmcrmot.datasets.base import LabelledScene
from mmcrmot.engine.runner import run_test
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.digests import files_digest


@dataclass(frozen=True)
class Benchmark:
    """A published test set.

    Attributes:
        sentences: how many each scene has.
        prefix: of the figures that papers report, among those of `evaluators`.
        dataset: the settings that select it.
        has_seqmap: whether papers score only the sentences that their release lists.
    """

    sentences: Mapping[str, int]
    prefix: str
    evaluators: Sequence[dict]
    dataset: Mapping[str, Any] = field(default_factory=dict)
    has_seqmap: bool = False


_OFFICIAL = "official", [{"type": "CrossViewMetric", "protocol": "official"}]
_HOTA = "corrected", [{"type": "HOTAMetric", "frame_offset": x} for x in ("corrected", "legacy")]
#: By the names that metafiles use.
BENCHMARKS = {
    "CRTrack in-domain": Benchmark(
        {"Circle": 20, "Gate2": 5, "Side": 15}, *_OFFICIAL, {"domain": "in"}
    ),
    "CRTrack cross-domain": Benchmark(
        {"Garden1": 16, "Garden2": 17, "ParkingLot": 15}, *_OFFICIAL, {"domain": "cross"}
    ),
    "Refer-KITTI": Benchmark({"0005": 48, "0011": 62, "0013": 40}, *_HOTA, has_seqmap=True),
    "Refer-KITTI-V2": Benchmark(
        {"0005": 197, "0011": 228, "0013": 207, "0019": 230}, *_HOTA, has_seqmap=True
    ),
    "KITTI": Benchmark(dict.fromkeys(("0005", "0011", "0013", "0019"), 1), *_HOTA),
}


@dataclass(frozen=True)
class Downloads:
    """The dataset's folder, the authors' checkpoint, and what only some papers need."""

    data: Path
    weights: Path
    aptm: Path | None = None
    seqmap: Path | None = None


@dataclass(frozen=True)
class Figure:
    """`is_comparable` if the test set is the published one."""

    dataset: str
    name: str
    published: float
    ours: float | None
    is_comparable: bool


def published_results(config: str) -> dict[str, dict[str, float]]:
    """A config's figures by dataset, from its metafile. A copy of a config keeps its name."""
    results = {
        model["Name"]: {result["Dataset"]: result["Metrics"] for result in model["Results"]}
        for folder in {path.parent for path in shipped_configs().values()}
        for model in mmengine.load(folder / "metafile.yml")["Models"]
        if model.get("Metadata", {}).get("Source of Results", "").startswith("published")
    }
    if (name := find_config(config).stem) not in results:
        raise InputError(
            f"no paper has a row for {name}; try crtracker_released, transrmot_refer-kitti or "
            "temprmot_refer-kitti"
        )
    return results[name]


def reproduce(
    config: str,
    downloads: Downloads,
    work_dir: Path,
    options: Mapping[str, Any] | None = None,
    only: str | None = None,
    partial: bool = False,
) -> list[Figure]:
    """Check the data, convert the weights, and test on each dataset that the paper did.

    Args:
        options: overrides of the config.
        only: one of those datasets.
        partial: go on although a test set is not the published one.
    """
    published = published_results(config)
    if only and only not in published:
        raise InputError(f"the paper tests {config} on {' and '.join(published)}, not on {only}")
    tests = {
        name: {**(options or {}), **_test_options(name, downloads)}
        for name in ([only] if only else published)
    }
    whole = {name: _check(name, load_test_set(config, tests[name]), partial) for name in tests}
    checkpoint = _converted(load_config(config, options).model, downloads, work_dir)

    figures = []
    for name, overrides in tests.items():
        settings, benchmark = load_config(config, overrides), BENCHMARKS[name]
        settings.test_evaluator = benchmark.evaluators
        settings.work_dir = str(work_dir / name.lower().replace(" ", "_"))
        ours = run_test(settings, checkpoint)
        for metric, value in published[name].items():
            key = metric if "/" in metric else f"{benchmark.prefix}/{metric}"
            figures.append(Figure(name, metric, value, ours.get(key), whole[name]))
    return figures


def _test_options(name: str, downloads: Downloads) -> dict[str, Any]:
    dataset = {**BENCHMARKS[name].dataset, "data_root": str(downloads.data)}
    if BENCHMARKS[name].has_seqmap:
        if downloads.seqmap is None:
            raise InputError(f"{name} is scored on its release's list of sentences; add --seqmap")
        dataset["seqmap"] = str(downloads.seqmap)
    return {f"test_dataloader.dataset.{key}": value for key, value in dataset.items()}


def _check(name: str, scenes: Sequence[LabelledScene], partial: bool) -> bool:
    """Whether the scenes are the published ones. Reading them has checked their files."""
    found = {item.name: len(item.labels.queries) for item in scenes}
    wanted = BENCHMARKS[name].sentences
    for scene in sorted({*wanted, *found}):
        if (count := found.get(scene, 0)) != wanted.get(scene, 0):
            problem = f"{name} has {wanted.get(scene, 0)} sentences in {scene}, but yours {count}"
            if not partial:
                raise InputError(f"{problem}; check the download, or test anyway with --partial")
            warnings.warn(problem, InputWarning, stacklevel=2)
            return False
    return True


def _converted(model: dict, downloads: Downloads, work_dir: Path) -> Path:
    """Named after the authors' files, so that a second run converts only new ones."""
    files = [file for file in (downloads.weights, downloads.aptm) if file]
    if missing := [file for file in files if not file.is_file()]:
        raise InputError(f"the checkpoint {missing[0]} does not exist")
    if (path := work_dir / f"converted-{files_digest(files)[:12]}.pth").exists():
        return path
    if model["type"] != "CRTracker":
        weights = convert_rmot(model, downloads.weights).weights
    elif downloads.aptm:
        weights, _, _ = convert_crtracker(model, downloads.aptm, downloads.weights)
    else:
        raise InputError("CRTracker needs APTM's checkpoint too; add --aptm")
    write_checkpoint(path, weights)
    return path


def side_by_side(figures: Sequence[Figure]) -> str:
    """A table for the terminal."""

    def line(one: Figure) -> list[str]:
        start = [one.dataset, one.name, f"{one.published:.2f}"]
        if one.ours is None:
            return [*start, "-", "nothing to score"]
        gap = f"{one.ours - one.published:+z.2f}" if one.is_comparable else "another test set"
        return [*start, f"{one.ours:.2f}", gap]

    titles = ["Dataset", "Figure", "Published", "Ours", "Difference"]
    sides = ["left", "left", "right", "right", "right"]
    return tabulate([*map(line, figures)], titles, disable_numparse=True, colalign=sides)
