"""A method's figures for each scene, and for all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mmcrmot.evaluation.hota import HotaScore
from mmcrmot.evaluation.scenes import SceneScore, summarise

if TYPE_CHECKING:
    from mmcrmot.comparison.measuring import Measurement

RESAMPLES = 10_000


@dataclass(frozen=True)
class Outcome:
    """One method on one scene. Only a single view has `hota`, and only a timed run `measured`."""

    folder: Path
    score: SceneScore
    hota: HotaScore | None
    measured: Measurement | None


@dataclass(frozen=True)
class Row:
    """One line of the table.

    Attributes:
        scene, folder: None for the row of all scenes.
        online: None if unknown.
        figures: those of `summarise`, then `CVRIDF1_low`, `CVRIDF1_high`, the same for `CVRMA`,
            those of `HotaScore`, `frames_per_second`, `cpu_seconds`, `peak_mib` and `gpu_mib`.
            Unknown ones are absent.
    """

    method: str
    scene: str | None
    folder: Path | None
    online: bool | None
    hardware: frozenset[str]
    figures: dict[str, float]


def method_rows(label: str, outcomes: Sequence[Outcome], seed: int) -> list[Row]:
    """A row for each scene, and one for all if there are several."""
    rows = [_row(label, one.score.name, one.folder, [one], seed) for one in outcomes]
    return [*rows, _row(label, None, None, outcomes, seed)] if len(rows) > 1 else rows


def bootstrap_interval(values: Sequence[float], seed: int) -> tuple[float, float]:
    """The 95% percentile interval of the mean. Lists of one length share their resamples."""
    rng, pool = np.random.default_rng(seed), np.asarray(values, float)
    batches = (rng.choice(pool, (RESAMPLES // 100, len(pool))).mean(axis=1) for _ in range(100))
    low, high = np.percentile(np.concatenate(list(batches)), [2.5, 97.5])
    return float(low), float(high)


def _row(
    label: str, scene: str | None, folder: Path | None, outcomes: Sequence[Outcome], seed: int
) -> Row:
    figures = summarise([one.score for one in outcomes])
    scores = [item.score for one in outcomes for item in one.score.descriptions]
    if len(scores) > 1:
        for name, values in (
            ("CVRIDF1", [score.cvidf1 for score in scores]),
            ("CVRMA", [max(score.cvma, 0) for score in scores]),
        ):
            figures[f"{name}_low"], figures[f"{name}_high"] = bootstrap_interval(values, seed)
    if len(hotas := [one.hota for one in outcomes if one.hota]) == len(outcomes):
        figures |= HotaScore.pool(hotas).figures()
    runs = [one.measured for one in outcomes if one.measured]
    if len(runs) < len(outcomes):
        return Row(label, scene, folder, None, frozenset(), figures)
    figures["frames_per_second"] = sum(r.frames for r in runs) / sum(r.seconds for r in runs)
    figures["cpu_seconds"] = sum(run.cpu_seconds for run in runs)
    figures["peak_mib"] = max(run.peak_mib for run in runs)
    if on_gpu := [run.gpu_mib for run in runs if run.gpu_mib is not None]:
        figures["gpu_mib"] = max(on_gpu)
    online, hardware = all(run.online for run in runs), frozenset(run.hardware for run in runs)
    return Row(label, scene, folder, online, hardware, figures)
