"""Rank-k accuracy and mean average precision of re-identification, by Market-1501's protocol."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric

from mmcrmot.errors import InputError
from mmcrmot.registry import METRICS

_FIELDS = ("embedding", "identity", "camera", "is_query", "in_gallery")
_QUERIES_AT_ONCE = 256


@METRICS.register_module()
class ReIDMetric(BaseMetric):
    """`reid/mAP` and `reid/rank<k>`, in percent. The gallery is ranked by cosine for each query.

    Crops of the query's person from the query's own camera are left out: they are near copies,
    which MMDetection's `ReIDMetrics` counts as hits. A query with no other match is skipped.
    """

    def __init__(self, ranks: Sequence[int] = (1, 5), collect_device: str = "cpu") -> None:
        super().__init__(collect_device=collect_device, prefix="reid")
        self.ranks = ranks

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results.extend([sample[name] for name in _FIELDS] for sample in data_samples)

    def compute_metrics(self, results: list[list]) -> dict[str, float]:
        places = _places_of_matches(*map(np.array, zip(*results, strict=True)))
        if not places:
            raise InputError("no person in the test set is seen by two cameras")
        precisions = [np.mean(np.arange(1, len(found) + 1) / found) for found in places]
        firsts = np.array([found[0] for found in places])
        figures = {f"rank{k}": np.mean(firsts <= k) for k in self.ranks}
        figures["mAP"] = np.mean(precisions)
        return {name: 100 * float(value) for name, value in figures.items()}


def _places_of_matches(
    embeddings: np.ndarray,
    identities: np.ndarray,
    cameras: np.ndarray,
    is_query: np.ndarray,
    in_gallery: np.ndarray,
) -> list[np.ndarray]:
    """For each query that has matches, their places in its ranking, from 1."""
    gallery, people, sources = (column[in_gallery] for column in (embeddings, identities, cameras))
    queries, places = np.flatnonzero(is_query), []
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        block = queries[start : start + _QUERIES_AT_ONCE]
        for query, cosines in zip(block, embeddings[block] @ gallery.T, strict=True):
            same = people == identities[query]
            matches = np.sort(-cosines[same & (sources != cameras[query])])
            # A stranger wins a tie, or a model that gives everyone one vector could score well.
            ahead = np.sort(-cosines[~same]).searchsorted(matches, side="right")
            if len(matches):
                places.append(ahead + np.arange(1, len(matches) + 1))
    return places
