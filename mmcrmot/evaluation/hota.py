"""HOTA (Luiten et al., IJCV 2021) and its parts, pooled over sequences."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.evaluation.matching import drop_ignored, find_overlaps, pair_ids
from mmcrmot.evaluation.scenes import answered_queries
from mmcrmot.ops.assignment import best_matching
from mmcrmot.structures import Labels, SceneResult, Tracks

ALPHAS = np.arange(0.05, 0.99, 0.05)
FRAME_OFFSETS = ("corrected", "legacy")
_EPSILON = np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class HotaScore:
    """Sums that add up over sequences, each (19,): one for every IoU threshold in `ALPHAS`.

    Attributes:
        tp, fn, fp: counts of boxes.
        association, association_recall, association_precision, iou: summed over true positives.
    """

    tp: np.ndarray
    fn: np.ndarray
    fp: np.ndarray
    association: np.ndarray
    association_recall: np.ndarray
    association_precision: np.ndarray
    iou: np.ndarray

    @classmethod
    def pool(cls, scores: Iterable[HotaScore]) -> HotaScore:
        return cls(*sum(map(np.array, map(astuple, scores)), np.zeros((7, len(ALPHAS)))))

    def per_alpha(self) -> dict[str, np.ndarray]:
        """HOTA, DetA, AssA, DetRe, DetPr, AssRe, AssPr and LocA at each threshold, in percent."""

        def percent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
            return 100 * part / np.maximum(whole, 1)

        detection = percent(self.tp, self.tp + self.fn + self.fp)
        association = percent(self.association, self.tp)
        return {
            "HOTA": np.sqrt(detection * association),
            "DetA": detection,
            "AssA": association,
            "DetRe": percent(self.tp, self.tp + self.fn),
            "DetPr": percent(self.tp, self.tp + self.fp),
            "AssRe": percent(self.association_recall, self.tp),
            "AssPr": percent(self.association_precision, self.tp),
            "LocA": np.where(self.tp > 0, percent(self.iou, self.tp), 100),
        }

    def figures(self) -> dict[str, float]:
        """The same as means over the thresholds, which is how they are reported."""
        return {name: float(values.mean()) for name, values in self.per_alpha().items()}


def hota_score(truth: Tracks, predicted: Tracks) -> HotaScore:
    """Score one sequence. Rows of several views count as one sequence with shared ids."""
    overlaps = find_overlaps(truth, predicted)
    rows, columns, iou = overlaps.true_rows, overlaps.predicted_rows, overlaps.iou
    pairs = pair_ids(truth, predicted, overlaps)
    lengths = pairs.true_lengths + pairs.predicted_lengths

    rivalry = np.bincount(rows, iou)[rows] + np.bincount(columns, iou)[columns] - iou
    shared = np.bincount(pairs.of_overlap, np.where(rivalry > _EPSILON, iou / rivalry, 0))
    alignment = shared / (lengths - shared)
    matched = best_matching(rows, columns, alignment[pairs.of_overlap] * iou)

    # A match counts at every threshold up to its IoU: tally it at the last, and sum downwards.
    passed = np.searchsorted(ALPHAS - _EPSILON, iou[matched], "right")
    levels = len(ALPHAS) + 1
    cells = pairs.of_overlap[matched] * levels + passed
    hits = _at_least(np.bincount(cells, minlength=len(lengths) * levels).reshape(-1, levels)).T
    tp = hits.sum(axis=1)
    return HotaScore(
        tp,
        len(truth) - tp,
        len(predicted) - tp,
        (hits**2 / (lengths - hits)).sum(axis=1),
        (hits**2 / pairs.true_lengths).sum(axis=1),
        (hits**2 / pairs.predicted_lengths).sum(axis=1),
        _at_least(np.bincount(passed, iou[matched], levels)),
    )


def _at_least(tallies: np.ndarray) -> np.ndarray:
    return np.cumsum(tallies[..., :0:-1], axis=-1)[..., ::-1]


def check_frame_offset(frame_offset: str) -> None:
    if frame_offset not in FRAME_OFFSETS:
        raise InputError(
            f"the frame offset must be {' or '.join(FRAME_OFFSETS)}, not {frame_offset!r}"
        )


def scene_hota(
    result: SceneResult, labels: Labels, frame_offset: str = "corrected"
) -> list[HotaScore]:
    """A score for each sentence, pooled over the views, which are sequences of their own.

    Args:
        frame_offset: "corrected" takes the labels as they are. "legacy" gives each true row the
            box that its object has one frame later, as the TransRMOT release does.
    """
    check_frame_offset(frame_offset)
    scores = []
    for query, answer in answered_queries(result, labels):
        truth = query.tracks
        if frame_offset == "legacy":
            truth = _with_next_boxes(truth, labels.tracks)
        predicted = drop_ignored(answer.tracks, labels, query)
        scores.append(
            HotaScore.pool(
                hota_score(truth.in_view(view), predicted.in_view(view))
                for view in range(labels.num_views)
            )
        )
    return scores


def _with_next_boxes(truth: Tracks, everyone: Tracks) -> Tracks:
    earlier = replace(everyone, frames=everyone.frames - 1)
    both = Tracks.concat([truth, earlier]).sorted()  # stable: a true row precedes its twin
    twins = (np.diff(both.views) == 0) & (np.diff(both.frames) == 0) & (np.diff(both.ids) == 0)
    return both[np.flatnonzero(twins) + 1]
