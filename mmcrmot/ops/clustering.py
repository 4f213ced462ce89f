"""Grouping tracklets by the evidence between them."""

import heapq
from dataclasses import dataclass

import numpy as np

from mmcrmot.ops.grouping import joined


@dataclass(frozen=True, eq=False)
class Links:
    """Log odds that pairs of items are one person; minus infinity forbids it."""

    first: np.ndarray
    second: np.ndarray
    odds: np.ndarray

    @classmethod
    def concat(cls, parts: list[Links]) -> Links:
        empty = np.empty(0, np.int64)
        columns = [(empty, empty, np.empty(0)), *((p.first, p.second, p.odds) for p in parts)]
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    def between(self, labels: np.ndarray) -> Links:
        """The summed odds between the groups that the items belong to, each pair once."""
        low, high = np.sort([labels[self.first], labels[self.second]], axis=0)
        apart = low != high
        return Links(low[apart], high[apart], self.odds[apart]).summed()

    def summed(self) -> Links:
        """Each ordered pair once."""
        count = self.second.max(initial=0) + 1
        keys, of_link = np.unique(self.first * count + self.second, return_inverse=True)
        return Links(keys // count, keys % count, np.bincount(of_link, self.odds))


def cluster(count: int, links: Links) -> np.ndarray:
    """A label for each item. The groups with the best summed odds merge first, while any gain."""
    links = links.between(np.arange(count))
    neighbours: list[dict[int, float]] = [{} for _ in range(count)]
    queue = []
    for a, b, odds in zip(
        *(c.tolist() for c in (links.first, links.second, links.odds)), strict=True
    ):
        neighbours[a][b] = neighbours[b][a] = odds
        if odds > 0:
            queue.append((-odds, a, b))
    heapq.heapify(queue)
    merges = []
    while queue:
        priority, a, b = heapq.heappop(queue)
        if neighbours[a].get(b) != -priority:
            continue  # the odds have changed since
        if len(neighbours[a]) < len(neighbours[b]):
            a, b = b, a
        merges.append((a, b))
        del neighbours[a][b], neighbours[b][a]
        for other, odds in neighbours[b].items():
            del neighbours[other][b]
            total = neighbours[a][other] = neighbours[other][a] = neighbours[a].get(other, 0) + odds
            if total > 0:
                heapq.heappush(queue, (-total, a, other))
        neighbours[b] = {}
    return joined(count, *np.array(merges, np.int64).reshape(-1, 2).T)
