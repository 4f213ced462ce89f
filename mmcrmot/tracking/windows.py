"""Sliding-window association: memory depends on the window, not on the recording's length.

Each window overlaps the one before. Its ids are matched to the earlier ones by the detections that
both share (Hungarian assignment), and its rows are final up to a look-ahead before its end.
The overlap is as long as the associator's memory, but in busy footage at most half a window.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mmcrmot.ops.assignment import best_matching
from mmcrmot.ops.grouping import relabel
from mmcrmot.structures import Observation, Scene, Tracks
from mmcrmot.structures.tracks import NO_SOURCE, group_rows
from mmcrmot.tracking.base import Associator

#: Detections and sampled frames. By count, so that quiet footage gets long windows to learn from.
WINDOW_SIZE = 30_000


def associate_in_windows(
    associator: Associator, scene: Scene, observations: Iterable[Observation]
) -> Iterator[Tracks]:
    """Rows as they become final, in order of time."""
    if associator.horizon is None:
        yield associator.associate(scene, observations)
        return
    memory, look_ahead = associator.horizon
    earlier, done, next_id = Tracks.empty(), -np.inf, 1
    for window, is_last in _windows(
        observations, min(memory, look_ahead) + look_ahead, memory + look_ahead
    ):
        tracks = associator.associate(_during(scene, window), window)
        times = _times(scene, tracks)
        until = np.inf if is_last else window[-1].step.time - look_ahead
        final = tracks[(times >= done) & (times < until)]
        names = _matched_ids(tracks, earlier)
        for identity in np.setdiff1d(final.ids, list(names)).tolist():
            names[identity], next_id = next_id, next_id + 1
        own, places = np.unique(final.ids, return_inverse=True)
        final = replace(final, ids=np.array([names[n] for n in own.tolist()], np.int64)[places])
        yield final
        earlier, done = final[final.sources != NO_SOURCE], until


def _windows(
    observations: Iterable[Observation], shortest: float, longest: float
) -> Iterator[tuple[list[Observation], bool]]:
    """Each window, and whether it is the last. Their overlaps last between these seconds."""
    window: list[Observation] = []
    size, start = 0, None
    for observation in observations:
        time = observation.step.time
        if start is not None and size >= WINDOW_SIZE and time - start >= 2 * shortest:
            yield window, False
            latest = np.cumsum([_size(kept) for kept in reversed(window)])
            end, oldest = window[-1], window[-1 - latest.searchsorted(WINDOW_SIZE // 2)]
            overlap = np.clip(end.step.time - oldest.step.time, shortest, longest)
            window = [kept for kept in window if kept.step.time >= end.step.time - overlap]
            size, start = 0, None
        window.append(observation)
        size += _size(observation)
        start = time if start is None else start
    yield window, True


def _size(observation: Observation) -> int:
    return len(observation.detections) + len(observation.step.frames)


def _during(scene: Scene, window: list[Observation]) -> Scene:
    """The scene cut to the window's frames. A view that has none keeps one."""
    sampled: list[list[int]] = [[] for _ in scene.views]
    for observation in window:
        for view, frame in observation.step.frames.items():
            sampled[view].append(frame)
    ranges = [own or [view.first_frame] for view, own in zip(scene.views, sampled, strict=True)]
    return Scene(tuple(v.clip(r[0], r[-1]) for v, r in zip(scene.views, ranges, strict=True)))


def _times(scene: Scene, tracks: Tracks) -> np.ndarray:
    times = np.empty(len(tracks))
    for view, rows in group_rows(tracks.views):
        times[rows] = scene.views[view].times_of(tracks.frames[rows])
    return times


def _matched_ids(tracks: Tracks, earlier: Tracks) -> dict[int, int]:
    _, here, there = np.intersect1d(tracks.sources, earlier.sources, return_indices=True)
    pairs, shared = np.unique([tracks.ids[here], earlier.ids[there]], axis=1, return_counts=True)
    own, known = pairs
    return dict(pairs.T[best_matching(relabel(own), relabel(known), shared)].tolist())
