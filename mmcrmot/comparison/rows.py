"""A method's figures for each scene, and for all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mmcrmot.comparison.bootstrap import Statistic, interval, mean_of, paired_interval, pooled_hota
from mmcrmot.evaluation.hota import HotaScore, scene_hota
from mmcrmot.evaluation.scenes import SceneScore, score_scene, summarise
from mmcrmot.structures import SceneResult

if TYPE_CHECKING:
    from mmcrmot.comparison.measuring import Measurement
    from mmcrmot.datasets.base import LabelledScene

COMPARED = ("CVIDF1", "CVRIDF1", "CVRMA", "HOTA")


@dataclass(frozen=True)
class Outcome:
    """One method on one scene.

    Only a single view has `hotas`, one for each sentence, and only a timed run has `measured`.
    """

    folder: Path
    score: SceneScore
    hotas: list[HotaScore]
    measured: Measurement | None = None


@dataclass(frozen=True)
class Row:
    """One line of the table.

    Attributes:
        scene, folder: None for the row of all scenes.
        online: None if unknown.
        figures: those of `summarise` and of `HotaScore`; `<name>_difference`, which is the figure
            minus the first method's, for each name in `COMPARED`; the intervals of those that
            come from sentences, such as `CVRMA_low` and `CVRMA_difference_high`; and
            `frames_per_second`, `cpu_seconds`, `peak_mib` and `gpu_mib`. Unknown ones are absent.
    """

    method: str
    scene: str | None
    folder: Path | None
    online: bool | None
    hardware: frozenset[str]
    figures: dict[str, float]


def scored(folder: Path, result: SceneResult, item: LabelledScene, protocol: str) -> Outcome:
    """`result.answers` follows the scene's sentences."""
    score = score_scene(result, item.labels, protocol, item.scene, item.name)
    hotas = scene_hota(result, item.labels) if item.labels.num_views == 1 else []
    return Outcome(folder, score, hotas)


def method_rows(
    label: str, outcomes: Sequence[Outcome], baseline: Sequence[Outcome], seed: int
) -> list[Row]:
    """A row for each scene, and one for all if there are several. `baseline` may be empty."""
    rows = [
        _row(label, one.score.name, one.folder, [one], baseline[at : at + 1], seed)
        for at, one in enumerate(outcomes)
    ]
    return [*rows, _row(label, None, None, outcomes, baseline, seed)] if len(rows) > 1 else rows


def _row(
    label: str,
    scene: str | None,
    folder: Path | None,
    outcomes: Sequence[Outcome],
    baseline: Sequence[Outcome],
    seed: int,
) -> Row:
    figures = _figures(outcomes) | _differences(outcomes, baseline, seed)
    for name, (statistic, size) in _statistics(outcomes).items():
        figures[f"{name}_low"], figures[f"{name}_high"] = interval(statistic, size, seed)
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


def _hotas(outcomes: Sequence[Outcome]) -> list[HotaScore]:
    """Of all sentences, or none if a scene has none."""
    whole = all(one.hotas for one in outcomes)
    return [score for one in outcomes for score in one.hotas] if whole else []


def _figures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    figures = summarise([one.score for one in outcomes])
    return figures | HotaScore.pool(hotas).figures() if (hotas := _hotas(outcomes)) else figures


def _statistics(outcomes: Sequence[Outcome]) -> dict[str, tuple[Statistic, int]]:
    """The figures that come from two sentences or more, each with their number."""
    scores = [item.score for one in outcomes for item in one.score.descriptions]
    statistics = {}
    if len(scores) > 1:
        statistics["CVRIDF1"] = mean_of([score.cvidf1 for score in scores]), len(scores)
        statistics["CVRMA"] = mean_of([max(score.cvma, 0) for score in scores]), len(scores)
    if len(hotas := _hotas(outcomes)) > 1:
        statistics["HOTA"] = pooled_hota(hotas), len(hotas)
    return statistics


def _differences(
    outcomes: Sequence[Outcome], baseline: Sequence[Outcome], seed: int
) -> dict[str, float]:
    """An entry answers all sentences or none, so those of the two come in one order."""
    ours, theirs, paired = _figures(outcomes), _figures(baseline), _statistics(baseline)
    figures = {
        f"{name}_difference": ours[name] - theirs[name]
        for name in COMPARED
        if name in ours and name in theirs
    }
    for name, (statistic, size) in _statistics(outcomes).items():
        if name in paired:
            low, high = paired_interval(statistic, paired[name][0], size, seed)
            figures |= {f"{name}_difference_low": low, f"{name}_difference_high": high}
    return figures
