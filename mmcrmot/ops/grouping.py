"""Array helpers for rows that are labelled 0, 1, 2 and so on."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

#: How many pairs are scored in one array, to bound memory.
PAIRS_AT_ONCE = 100_000


def relabel(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without gaps."""
    return np.unique(labels, return_inverse=True)[1]


def joined(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A label for each of `count` items, shared by those that a chain of pairs connects."""
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def group_sums(labels: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(groups, D): the weighted sum of each group's (N, D) values."""
    membership = coo_array((weights.astype(np.float32), (labels, np.arange(len(labels)))))
    return membership.tocsr() @ values.astype(np.result_type(values, np.float32), copy=False)


def group_means(labels: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    totals = np.maximum(np.bincount(labels, weights), 1e-12)
    return group_sums(labels, values, weights) / totals[:, None]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def group_ends(labels: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row of each group's first and of its last time."""
    order = np.lexsort((times, labels))
    bounds = np.searchsorted(labels[order], np.arange(labels.max() + 2))
    return order[bounds[:-1]], order[bounds[1:] - 1]


def spans(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with `starts[i] <= j < stops[i]`."""
    counts = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(starts)), counts)
    return owners, starts[owners] + np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def pairs_within(
    values: np.ndarray, lows: np.ndarray, highs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with `lows[i] < values[j] <= highs[i]`."""
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    first, ranks = spans(ordered.searchsorted(lows, "right"), ordered.searchsorted(highs, "right"))
    return first, order[ranks]


def overlapping_pairs(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of closed intervals that share a moment, once."""
    order = np.argsort(starts, kind="stable")
    stops = starts[order].searchsorted(ends[order], "right")
    first, second = spans(np.arange(len(order)) + 1, stops)
    return order[first], order[second]


def mean_per_id(ids: np.ndarray, scores: np.ndarray) -> dict[int, float]:
    """The mean score of each id that has one other than NaN, in order of id."""
    scored = ~np.isnan(scores)
    distinct, of_row = np.unique(ids[scored], return_inverse=True)
    means = np.bincount(of_row, scores[scored]) / np.bincount(of_row)
    return dict(zip(distinct.tolist(), means.tolist(), strict=True))
