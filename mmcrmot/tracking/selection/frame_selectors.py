"""Choosing rows frame by frame: CRTracker's prediction module, and a plain threshold."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.ops.grouping import mean_per_id
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.base import Selection, Selector

#: One identity at one tick: the tick, and the row of each view that shows it, in view order.
Moment = tuple[int, list[int]]


class FrameSelector(Selector):
    """Decides on each row. One that was not scored keeps its track's latest score in that view.

    An identity's score is the mean over its returned rows.
    """

    def select(self, scene: Scene, tracks: Tracks, scores: np.ndarray) -> Selection:
        scores = _carry_forward(tracks, scores)
        scored = ~np.isnan(scores)
        chosen = np.zeros(len(tracks), bool)
        chosen[scored] = self.choose(scene, tracks[scored], scores[scored])
        return Selection(chosen, mean_per_id(tracks.ids[chosen], scores[chosen]))

    @abstractmethod
    def choose(self, scene: Scene, tracks: Tracks, scores: np.ndarray) -> np.ndarray:
        """(N,) mask of the returned rows. Every row has a score."""


def _carry_forward(tracks: Tracks, scores: np.ndarray) -> np.ndarray:
    order = np.lexsort((tracks.frames, tracks.views, tracks.ids))
    own = ~np.isnan(scores[order])
    own[1:] |= (np.diff(tracks.ids[order]) != 0) | (np.diff(tracks.views[order]) != 0)
    carried = np.empty(len(scores))
    carried[order] = scores[order][np.maximum.accumulate(np.arange(len(order)) * own)]
    return carried


def _histories(scene: Scene, tracks: Tracks) -> Iterator[list[Moment]]:
    """Each identity's moments, in order of time."""
    ticks = scene.ticks_of(tracks.views, tracks.frames)
    order = np.lexsort((tracks.views, ticks))
    tick_of = ticks.tolist().__getitem__
    for _, rows in group_rows(tracks.ids[order]):
        yield [(tick, list(group)) for tick, group in groupby(order[rows].tolist(), tick_of)]


@TASK_UTILS.register_module()
class ThresholdSelector(FrameSelector):
    """Returns the rows whose own score is above `threshold`: the paper's ablation."""

    online = True

    def __init__(self, threshold: float = 0.5) -> None:
        self.threshold = threshold

    def choose(self, scene: Scene, tracks: Tracks, scores: np.ndarray) -> np.ndarray:
        return scores > self.threshold


@TASK_UTILS.register_module()
@dataclass
class PredictionModule(FrameSelector):
    """The paper's Algorithm 1: each identity gathers hits from its scores in all views.

    Args:
        mean_threshold: T_as. A mean score above it returns the identity, and earns `mean_gain`.
        single_threshold: T_ss. Failing that, each score above it earns `single_gain` for each time
            it holds it, and each other score costs `penalty`.
        hit_threshold: T_hs. More hits than this also return the identity.
        mean_gain, single_gain, penalty: s1, s2 and s3.
    """

    online = True

    mean_threshold: float = 0.5
    single_threshold: float = 0.75
    hit_threshold: float = 30
    mean_gain: float = 3
    single_gain: float = 3
    penalty: float = 1

    def __post_init__(self) -> None:
        if not self.single_threshold > 0:
            raise InputError(f"single_threshold must be above 0, not {self.single_threshold}")

    def judge(self, scores: list[float], hits: float) -> tuple[bool, float]:
        """Whether a track with these scores is returned, and its hits afterwards."""
        if sum(scores) / len(scores) > self.mean_threshold:
            return True, hits + self.mean_gain
        for score in scores:
            if score > self.single_threshold:
                hits += self.single_gain * self._multiple(score)
            else:
                hits = max(hits - self.penalty, 0)
        return hits > self.hit_threshold, hits

    def _multiple(self, score: float) -> float:
        return float(np.floor(score / self.single_threshold))

    def choose(self, scene: Scene, tracks: Tracks, scores: np.ndarray) -> np.ndarray:
        chosen, values = [False] * len(tracks), scores.tolist()
        for history in _histories(scene, tracks):
            hits = 0.0
            for _, rows in history:
                returned, hits = self.judge([values[row] for row in rows], hits)
                for row in rows:
                    chosen[row] = returned
        return np.array(chosen, bool)


@TASK_UTILS.register_module()
@dataclass
class ReleasedPredictionModule(PredictionModule):
    """The module as released, where each view keeps its own hits and reads its own score first.

    One score above `single_threshold` returns the track at once, and counts at most ten times.

    Args:
        max_age: MvMHAT's. A view's hits end with its track: when that is older than this, at a
            tick at which no view detects the identity.
    """

    max_age: int = 80

    def judge(self, scores: list[float], hits: float) -> tuple[bool, float]:
        returned, hits = super().judge(scores, hits)
        return returned or max(scores) > self.single_threshold, hits

    def _multiple(self, score: float) -> float:
        return sum(score > times * self.single_threshold for times in range(1, 11))

    def choose(self, scene: Scene, tracks: Tracks, scores: np.ndarray) -> np.ndarray:
        chosen, values = [False] * len(tracks), scores.tolist()
        views, sources = tracks.views.tolist(), tracks.sources.tolist()
        for history in _histories(scene, tracks):
            hits: dict[int, float] = defaultdict(float)
            latest: dict[int, tuple[int, int]] = {}  # by view: the last source, and its tick
            last_detected = last_missed = -1
            for tick, rows in history:
                if tick > last_detected + 1:
                    last_missed = tick - 1
                for row in rows:
                    view = views[row]
                    source, updated = latest.get(view, (None, tick))
                    if last_missed - updated > self.max_age:
                        hits[view] = 0
                    if sources[row] != source:
                        latest[view], last_detected = (sources[row], tick), tick
                    own_first = [values[row], *(values[other] for other in rows if other != row)]
                    chosen[row], hits[view] = self.judge(own_first, hits[view])
        return np.array(chosen, bool)
