"""Hierarchical tracklet association in one view: safe links first, then Hungarian assignment."""

from dataclasses import dataclass

import numpy as np

from mmcrmot.ops.assignment import (
    best_matching,
    margins,
)
from mmcrmot.ops.grouping import group_ends, joined, pairs_within
from mmcrmot.registry import TASK_UTILS
from mmcrmot.tracking.appearance import (
    AppearanceModel,
    fit_appearance_model,
    mean_embeddings,
    whitened,
)
from mmcrmot.tracking.detection_table import DetectionTable, checked_seconds
from mmcrmot.tracking.single_view.motion import end_states, motion_llr, time_decay

_PAIRS_AT_ONCE = 100_000
_APPEARANCE_MEMORY = 2.5  # seconds
_SAFE_MARGIN = 3.0  # LLR
_RELINK_PERIOD, _RELINK_STEP = 3.0, 0.2  # seconds
_APPEARANCE_LIMITS = -10.0, 5.0  # LLR
_AWAY = 1.0  # seconds unseen at the edge, after which a person has left the picture
_LOW_SCORE_COST = 1.5  # LLR, for each end without a confident box


@dataclass(frozen=True, eq=False)
class TrackletLinks:
    """Each detection's successor in its view.

    Attributes:
        successors: (N,) the row of the same person's next detection, or -1.
        margin: (N,) LLR by which that step beat its best rival.
    """

    successors: np.ndarray
    margin: np.ndarray

    def labels(self, min_margin: float = -np.inf) -> np.ndarray:
        """A tracklet number for each row, with the links cut at every less certain step."""
        rows = np.flatnonzero((self.successors >= 0) & (self.margin >= min_margin))
        return joined(len(self.successors), rows, self.successors[rows])

    def of(self, kept: np.ndarray) -> TrackletLinks:
        """The links of the rows of a mask. No kept row may lead to a dropped one."""
        successors = np.where(self.successors >= 0, np.cumsum(kept)[self.successors] - 1, -1)
        return TrackletLinks(successors[kept], self.margin[kept])


@TASK_UTILS.register_module()
class ViewTracker:
    """Joins detections into ever longer tracklets, the most certain steps first.

    Each round knows more of the tracklets' speeds and embeddings, and so can bridge a longer gap.

    Args:
        max_gap: the longest that a person can be hidden and still be followed by motion, seconds.
    """

    def __init__(self, max_gap: float = 6.0) -> None:
        self.max_gap = checked_seconds("max_gap", max_gap)

    def track(self, detections: DetectionTable) -> TrackletLinks:
        """`seen` holds one view."""
        links = TrackletLinks(np.full(len(detections), -1), np.zeros(len(detections)))
        appearance = AppearanceModel()
        self._join(detections, links, appearance, 0, 5.0)
        raw, detections = detections, whitened(detections, links.labels())
        for min_margin in (4.0, 3.0, 2.0):
            appearance = fit_appearance_model(detections, links.labels(), 0.3)
            self._join(detections, links, appearance, 0, min_margin)
        gap = 0.5
        while gap < 2 * self.max_gap:
            for min_margin in (3, 1.5):
                self._join(detections, links, appearance, min(gap, self.max_gap), min_margin)
            if gap > 0.5:
                self._join(detections, links, appearance, min(gap, self.max_gap) / 2, None)
            appearance = fit_appearance_model(detections, links.labels(), 1.0)
            gap *= 2
        self._join(detections, links, appearance, self.max_gap, None)
        # Only safe steps teach what to play down, or a track that has jumped would hide its jump.
        detections = whitened(raw, links.labels(_SAFE_MARGIN))
        appearance = fit_appearance_model(detections, links.labels(), 1.0)
        for phase in np.arange(0, _RELINK_PERIOD, _RELINK_STEP).tolist():
            self._relink(detections, links, appearance, phase)
        return links

    def _relink(
        self,
        detections: DetectionTable,
        links: TrackletLinks,
        appearance: AppearanceModel,
        phase: float,
    ) -> None:
        """Cut all tracks at regular times and join them again, knowing the paths on both sides."""
        periods = (detections.times - phase - _RELINK_STEP / 2) // _RELINK_PERIOD
        links.successors[periods[links.successors] != periods] = -1
        self._join(detections, links, appearance, self.max_gap, None)

    def _join(
        self,
        detections: DetectionTable,
        links: TrackletLinks,
        appearance: AppearanceModel,
        gap: float,
        min_margin: float | None,
    ) -> None:
        """Take the steps of up to `gap` seconds that lead their rivals, or else the best set."""
        tracks = links.labels()
        firsts, lasts = group_ends(tracks, detections.times)
        ends, starts = end_states(detections, tracks, lasts), end_states(detections, tracks, firsts)
        end_embeddings, start_embeddings = (
            mean_embeddings(
                tracks,
                detections.embeddings,
                detections.quality * time_decay(detections, tracks, rows, _APPEARANCE_MEMORY),
            )
            for rows in (lasts, firsts)
        )
        confident = np.bincount(tracks, detections.confident)

        # The next sampled frame is always in reach, however slow the schedule. Longer steps than
        # are being taken still count as rivals.
        sample_times = np.append(np.unique(detections.times), np.inf)
        next_sample = sample_times[sample_times.searchsorted(detections.times[lasts], "right")]
        reach = np.maximum(
            detections.times[lasts] + 2 * gap, np.minimum(next_sample, sample_times[-2])
        )
        first, second = pairs_within(detections.times[firsts], detections.times[lasts], reach)
        skipped = detections.samples[firsts[second]] - detections.samples[lasts[first]] - 1
        skipped += detections.events[firsts[second]] - detections.events[lasts[first]]
        elapsed = detections.times[firsts[second]] - detections.times[lasts[first]]
        # A box that the detector doubts is not worth a search.
        possible = (skipped == 0) | (
            (elapsed <= 2 * gap)
            & ((confident[first] > 0) & (confident[second] > 0) | (elapsed < 0.5))
        )
        # Everyone comes and goes at the edge, so who returns there is for the linker to recognise.
        at_edge = detections.at_side
        possible &= (
            (skipped == 0) | (elapsed <= _AWAY) | ~(at_edge[lasts[first]] & at_edge[firsts[second]])
        )
        first, second, skipped, elapsed = (x[possible] for x in (first, second, skipped, elapsed))

        llr = np.empty(len(first))
        for at in range(0, len(first), _PAIRS_AT_ONCE):
            part = slice(at, at + _PAIRS_AT_ONCE)
            a, b = first[part], second[part]
            embeddings = np.clip(
                appearance(end_embeddings[a], start_embeddings[b]), *_APPEARANCE_LIMITS
            )
            llr[part] = motion_llr(detections, ends, starts, a, b) + embeddings
        hidden = elapsed * skipped / (skipped + 1)
        llr -= np.log1p(hidden / 0.2) + _LOW_SCORE_COST * (
            (confident[first] == 0) * 1.0 + (confident[second] == 0)
        )

        likely = llr > 0
        first, second, llr = first[likely], second[likely], llr[likely]
        margin = margins(first, second, llr)
        near = np.flatnonzero(((skipped == 0) | (elapsed <= gap))[likely])
        if min_margin is None:
            taken = near[best_matching(first[near], second[near], llr[near])]
        else:
            taken = near[margin[near] >= min_margin]
        links.successors[lasts[first[taken]]] = firsts[second[taken]]
        links.margin[lasts[first[taken]]] = margin[taken]
