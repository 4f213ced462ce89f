"""Percentile bootstrap intervals, of a mean and of the difference between two methods."""

from collections.abc import Callable, Sequence
from dataclasses import astuple

import numpy as np

from mmcrmot.evaluation.hota import HotaScore

RESAMPLES = 10_000
_AT_ONCE = 100

#: From how often each resample drew each of N sentences, (resamples, N), to each one's figure.
type Statistic = Callable[[np.ndarray], np.ndarray]


def mean_of(values: Sequence[float]) -> Statistic:
    return lambda counts: counts @ np.asarray(values, float) / len(values)


def pooled_hota(scores: Sequence[HotaScore]) -> Statistic:
    sums = np.stack([astuple(score) for score in scores], axis=1)
    return lambda counts: HotaScore(*counts @ sums).per_alpha()["HOTA"].mean(axis=-1)


def interval(statistic: Statistic, size: int, seed: int) -> tuple[float, float]:
    """The 95% interval over `size` sentences. Calls of one size and seed share their resamples."""
    rng, figures = np.random.default_rng(seed), []
    for _ in range(RESAMPLES // _AT_ONCE):
        draws = rng.integers(size, size=(_AT_ONCE, size)) + size * np.arange(_AT_ONCE)[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        figures.append(statistic(counts))
    low, high = np.percentile(figures, [2.5, 97.5])
    return float(low), float(high)


def paired_interval(
    statistic: Statistic, baseline: Statistic, size: int, seed: int
) -> tuple[float, float]:
    """Of the difference. Both get the same resamples, so a sentence's difficulty cancels."""
    return interval(lambda counts: statistic(counts) - baseline(counts), size, seed)
