"""Correlation clustering, by greedy additive edge contraction."""

import heapq
from dataclasses import dataclass

import numpy as np

from mmcrmot.ops.grouping import joined
from mmcrmot.structures.table import Table


@dataclass(frozen=True, eq=False)
class Links(Table):
    """Log-likelihood ratios that pairs of items are one person; minus infinity forbids it."""

    first: np.ndarray
    second: np.ndarray
    affinity: np.ndarray

    @classmethod
    def empty(cls) -> Links:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    def between(self, labels: np.ndarray) -> Links:
        """The summed affinity between the groups that the items belong to, each pair once."""
        low, high = np.sort([labels[self.first], labels[self.second]], axis=0)
        apart = low != high
        return Links(low[apart], high[apart], self.affinity[apart]).summed()

    def summed(self) -> Links:
        """Each ordered pair once."""
        count = self.second.max(initial=0) + 1
        keys, of_link = np.unique(self.first * count + self.second, return_inverse=True)
        return Links(keys // count, keys % count, np.bincount(of_link, self.affinity))


def correlation_clustering(count: int, links: Links) -> np.ndarray:
    """A label for each item. The groups of highest affinity merge, while it is positive."""
    links = links.between(np.arange(count))
    neighbours: list[dict[int, float]] = [{} for _ in range(count)]
    queue = []
    for a, b, affinity in zip(
        *(c.tolist() for c in (links.first, links.second, links.affinity)), strict=True
    ):
        neighbours[a][b] = neighbours[b][a] = affinity
        if affinity > 0:
            queue.append((-affinity, a, b))
    heapq.heapify(queue)
    merges = []
    while queue:
        priority, a, b = heapq.heappop(queue)
        if neighbours[a].get(b) != -priority:
            continue  # the affinity has changed since
        if len(neighbours[a]) < len(neighbours[b]):
            a, b = b, a
        merges.append((a, b))
        del neighbours[a][b], neighbours[b][a]
        for other, affinity in neighbours[b].items():
            del neighbours[other][b]
            total = neighbours[a][other] = neighbours[other][a] = (
                neighbours[a].get(other, 0) + affinity
            )
            if total > 0:
                heapq.heappush(queue, (-total, a, other))
        neighbours[b] = {}
    return joined(count, *np.array(merges, np.int64).reshape(-1, 2).T)
