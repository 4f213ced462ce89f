"""The metrics for MMEngine's runner. Each keeps one result per sample, as gathering expects."""

from collections.abc import Sequence
from typing import Any

from mmengine.evaluator import BaseMetric

from mmcrmot.evaluation import reid  # noqa: F401  (registers its metric)
from mmcrmot.evaluation.cross_view import check_protocol
from mmcrmot.evaluation.hota import HotaScore, check_frame_offset, scene_hota
from mmcrmot.evaluation.scenes import SceneScore, merge_scenes, score_scene, summarise
from mmcrmot.registry import METRICS


@METRICS.register_module()
class CrossViewMetric(BaseMetric):
    """The figures of `summarise`, as `<protocol>/<figure>` and `<protocol>/<scene>/<figure>`."""

    def __init__(self, protocol: str = "paper", collect_device: str = "cpu") -> None:
        check_protocol(protocol)
        super().__init__(collect_device=collect_device, prefix=protocol)
        self.protocol = protocol

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results.extend(
            score_scene(
                sample["result"], sample["labels"], self.protocol, sample["scene"], sample["name"]
            )
            for sample in data_samples
        )

    def compute_metrics(self, results: list[SceneScore]) -> dict[str, float]:
        figures = summarise(results)
        for scene in merge_scenes(results):
            figures |= {f"{scene.name}/{key}": value for key, value in summarise([scene]).items()}
        # MMEngine leaves NumPy integers out of its JSON log.
        return {key: float(value) for key, value in figures.items()}


@METRICS.register_module()
class HOTAMetric(BaseMetric):
    """HOTA and its parts, pooled over sentences and views, as `<frame_offset>/<figure>`.

    Each scene's own HOTA is `<frame_offset>/<scene>/HOTA`.
    """

    def __init__(self, frame_offset: str = "corrected", collect_device: str = "cpu") -> None:
        check_frame_offset(frame_offset)
        super().__init__(collect_device=collect_device, prefix=frame_offset)
        self.frame_offset = frame_offset

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            scores = scene_hota(sample["result"], sample["labels"], self.frame_offset)
            self.results.append((sample["name"], HotaScore.pool(scores)))

    def compute_metrics(self, results: list[tuple[str, HotaScore]]) -> dict[str, float]:
        figures = HotaScore.pool(score for _, score in results).figures()
        for scene in dict(results):
            pooled = HotaScore.pool(score for name, score in results if name == scene)
            figures[f"{scene}/HOTA"] = pooled.figures()["HOTA"]
        return figures
