"""Hierarchical tracklet association in one view: safe links first, then Hungarian assignment."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mmcrmot.ops.assignment import best_matching, margins
from mmcrmot.ops.grouping import PAIRS_AT_ONCE, group_ends, joined, pairs_within
from mmcrmot.registry import TASK_UTILS
from mmcrmot.tracking.appearance import (
    AppearanceModel,
    fit_appearance_model,
    mean_embeddings,
    whitened,
)
from mmcrmot.tracking.detection_table import DetectionTable, checked_seconds
from mmcrmot.tracking.single_view.motion import end_states, motion_llr, time_decay
from mmcrmot.tracking.world import LIFETIMES, MOTION, TIME_STEP, Motion

#: The LLR by which a link must beat its best rival to be trusted.
SAFE_MARGIN = 3.0
_RELINK_PERIOD = 3.0  # seconds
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

    Each round knows more of the tracklets' motion and appearance, and so can bridge a longer gap.

    Args:
        max_gap: the longest that a person can be hidden and still be followed by motion, seconds.
    """

    motion: Motion = MOTION

    def __init__(self, max_gap: float = 6.0) -> None:
        self.max_gap = checked_seconds("max_gap", max_gap)

    def track(self, detections: DetectionTable) -> TrackletLinks:
        """`detections` holds one view."""
        links = TrackletLinks(np.full(len(detections), -1), np.zeros(len(detections)))
        join = partial(_join, self.motion)
        # 1. Short tracklets from motion alone, which then teach the appearance model.
        join(detections, links, AppearanceModel(), 0, safe_only=True)
        raw, detections = detections, whitened(detections, links.labels())
        # 2. Ever longer gaps: first the safe links, then the best assignment of the shorter ones.
        gap = 0.0
        while True:
            appearance = fit_appearance_model(detections, links.labels(), MOTION.straight)
            join(detections, links, appearance, gap, safe_only=True)
            if gap == self.max_gap:
                break
            if gap:
                join(detections, links, appearance, gap / 2)
            gap = min(2 * max(gap, TIME_STEP), self.max_gap)
        join(detections, links, appearance, self.max_gap)
        # 3. Cut all tracks at regular times and join them again, knowing the paths on both sides.
        # Only safe links teach the whitening, or an identity switch would hide itself.
        detections = whitened(raw, links.labels(SAFE_MARGIN))
        appearance = fit_appearance_model(detections, links.labels(), MOTION.straight)
        for phase in np.arange(TIME_STEP / 2, _RELINK_PERIOD, TIME_STEP).tolist():
            periods = (detections.times - phase) // _RELINK_PERIOD
            links.successors[periods[links.successors] != periods] = -1
            join(detections, links, appearance, self.max_gap)
        return links


def _join(
    motion: Motion,
    detections: DetectionTable,
    links: TrackletLinks,
    appearance: AppearanceModel,
    gap: float,
    safe_only: bool = False,
) -> None:
    """Add links over up to `gap` seconds: the Hungarian assignment, or only the safe ones."""
    tracks = links.labels()
    firsts, lasts = group_ends(tracks, detections.times)
    ends, starts = (end_states(detections, tracks, rows, motion) for rows in (lasts, firsts))
    end_embeddings, start_embeddings = (
        mean_embeddings(detections, tracks, time_decay(detections, tracks, rows))
        for rows in (lasts, firsts)
    )
    # Longer links than are being taken still count as rivals.
    low_score = np.bincount(tracks, detections.confident) == 0
    first, second, hidden = _candidates(detections, lasts, firsts, low_score, 2 * gap)
    llr = -np.log1p(hidden / TIME_STEP) - _LOW_SCORE_COST * low_score[[first, second]].sum(0)
    for at in range(0, len(first), PAIRS_AT_ONCE):
        part = slice(at, at + PAIRS_AT_ONCE)
        a, b = first[part], second[part]
        llr[part] += motion_llr(ends[a], starts[b], motion)
        llr[part] += appearance(end_embeddings[a], start_embeddings[b])

    first, second, hidden, llr = (column[llr > 0] for column in (first, second, hidden, llr))
    margin = margins(first, second, llr)
    near = np.flatnonzero((hidden == 0) | (starts.times[second] - ends.times[first] <= gap))
    if safe_only:
        taken = near[margin[near] >= SAFE_MARGIN]
    else:
        taken = near[best_matching(first[near], second[near], llr[near])]
    links.successors[lasts[first[taken]]] = firsts[second[taken]]
    links.margin[lasts[first[taken]]] = margin[taken]


def _candidates(
    detections: DetectionTable,
    lasts: np.ndarray,
    firsts: np.ndarray,
    low_score: np.ndarray,
    gap: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gating: pairs of an end and a start up to `gap` apart, and the seconds unseen between."""
    times = detections.times
    # The next sampled frame is always in reach, however slow the schedule.
    sampled = np.unique(times)
    following = sampled.take(sampled.searchsorted(times[lasts], "right"), mode="clip")
    reach = np.maximum(times[lasts] + gap, following)
    first, second = pairs_within(times[firsts], times[lasts], reach)
    a, b = lasts[first], firsts[second]
    steps = detections.samples + detections.events  # a pause counts as a missed frame
    skipped, elapsed = steps[b] - steps[a] - 1, times[b] - times[a]
    # Everyone comes and goes at the edge, so who returns there is for re-identification to say.
    left = (elapsed > LIFETIMES.away) & detections.at_side[a] & detections.at_side[b]
    # A tracklet without a confident box is not worth a search.
    lost = (elapsed > LIFETIMES.flicker) & (low_score[first] | low_score[second])
    possible = (skipped == 0) | (elapsed <= gap) & ~left & ~lost
    return first[possible], second[possible], (elapsed * skipped / (skipped + 1))[possible]
