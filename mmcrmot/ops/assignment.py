"""One-to-one matching of scored pairs: Hungarian assignment, and mutual best match."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from mmcrmot.ops.grouping import joined
from mmcrmot.structures.tracks import group_rows


def contested(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Which pairs share their row or column with another pair."""
    return (np.bincount(rows)[rows] > 1) | (np.bincount(columns)[columns] > 1)


def assign(rows: list[int], columns: list[int], weights: list[float]) -> list[int]:
    """Positions of the one-to-one pairs of greatest total weight, in one small problem.

    Pairs are distinct and weights positive. Plain lists are quicker than arrays at this size.
    """
    row_at = {row: at for at, row in enumerate(sorted(set(rows)))}
    column_at = {column: at for at, column in enumerate(sorted(set(columns)))}
    if len(row_at) == 1 or len(column_at) == 1:
        return [weights.index(max(weights))]
    cells = [(row_at[row], column_at[column]) for row, column in zip(rows, columns, strict=True)]
    matrix = np.zeros((len(row_at), len(column_at)))
    for cell, weight in zip(cells, weights, strict=True):
        matrix[cell] = weight
    best_rows, best_columns = linear_sum_assignment(matrix, maximize=True)
    best = set(zip(best_rows.tolist(), best_columns.tolist(), strict=True))
    return [at for at, cell in enumerate(cells) if cell in best]


def best_matching(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Like `assign`, as a mask, for any number of pairs that fall into small connected groups."""
    if not len(rows):
        return np.zeros(0, bool)
    # A pair that outweighs all its rivals together is in every best matching.
    rivals = np.bincount(rows, weights)[rows] + np.bincount(columns, weights)[columns] - 2 * weights
    chosen = weights * (1 - 1e-9) > rivals  # rounding must not let both sides of a tie win
    taken = np.bincount(rows, chosen)[rows] + np.bincount(columns, chosen)[columns]
    undecided = np.flatnonzero(taken == 0)
    if len(undecided):
        ends = 2 * rows[undecided], 2 * columns[undecided] + 1
        groups = joined(np.max(ends) + 1, *ends)[ends[0]]
        for _, members in group_rows(groups):
            pairs = undecided[members]
            best = assign(rows[pairs].tolist(), columns[pairs].tolist(), weights[pairs].tolist())
            chosen[pairs[best]] = True
    return chosen


def margins(first: np.ndarray, second: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """By how much each pair beats every rival pair that shares an end with it, and zero."""
    rivals = np.zeros(len(scores))
    for ends in (first, second):
        order = np.lexsort((-scores, ends))
        leader = ends[order].searchsorted(ends[order])
        leads = leader == np.arange(len(order))
        ranked, owners = np.append(scores[order], 0), np.append(ends[order], -1)
        runner_up = np.where(owners[leader + 1] == owners[leader], ranked[leader + 1], 0)
        rivals[order] = np.maximum(rivals[order], np.where(leads, runner_up, ranked[leader]))
    return scores - rivals


def mutual_best(first: np.ndarray, second: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A mask of the pairs whose score is positive, and above all others of both their items."""
    return margins(first, second, scores) > 0


def mutual_best_partners(first: np.ndarray, second: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`mutual_best` among items of one kind. Of equal pairs, the later wins."""
    ends, both_ways = np.append(first, second), np.tile(scores + 1e-9 * np.arange(len(first)), 2)
    return mutual_best(ends, np.arange(len(ends)), both_ways).reshape(2, -1).all(0)


def mutual_best_cells(scores: np.ndarray) -> np.ndarray:
    """A mask of the positive cells of (..., A, B) matrices that lead their row and their column."""
    best = (scores == scores.max(-1, keepdims=True)) & (scores == scores.max(-2, keepdims=True))
    return best & (scores > 0)
