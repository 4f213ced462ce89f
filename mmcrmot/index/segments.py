"""One camera's detections, stored a segment of time at once. No other camera affects them."""

import heapq
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, groupby, pairwise
from pathlib import Path

import numpy as np

from mmcrmot.index.tables import Stored, read_table, write_table
from mmcrmot.io.digests import value_digest
from mmcrmot.structures import Detections, Observation, Scene, Step

_RANK_BITS, _FRAME_BITS = 14, 32
MAX_BOXES_PER_FRAME = 1 << _RANK_BITS
_UNSTORED = ("views", "uids")


def detection_uids(views: np.ndarray | int, frames: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """A detection is named by its view, its frame, and its rank by score in that frame."""
    return ((np.int64(views) << _FRAME_BITS | frames) << _RANK_BITS) | ranks


def in_view(uids: np.ndarray, view: int) -> np.ndarray:
    """The same detections' uids, had their camera been at this position in the scene."""
    bits = _FRAME_BITS + _RANK_BITS
    return uids & ((1 << bits) - 1) | view << bits


def frames_of(uids: np.ndarray) -> np.ndarray:
    return in_view(uids, 0) >> _RANK_BITS


@dataclass(frozen=True, eq=False)
class Segment:
    """
    Attributes:
        frames: (S,) the sampled frames, ascending.
        camera: (S, 3) camera motion at each, as in `Observation.camera`.
        detections: ordered by frame and falling score, in the straightened picture's pixels.
    """

    frames: np.ndarray
    camera: np.ndarray
    detections: Detections

    def at(self, view: int) -> Segment:
        """With the `views` and `uids` that this position in the scene gives its detections."""
        frames = self.detections.frames
        uids = detection_uids(view, frames, np.arange(len(frames)) - frames.searchsorted(frames))
        detections = replace(self.detections, views=np.full(len(frames), view), uids=uids)
        return replace(self, detections=detections)

    def observations(self, scene: Scene, view: int) -> list[Observation]:
        ticks = scene.ticks_of(np.full(len(self.frames), view), self.frames).tolist()
        detections = self.at(view).detections
        bounds = pairwise([*detections.frames.searchsorted(self.frames), len(detections)])
        return [
            Observation(
                Step(tick, float(scene.tick_times[tick]), {view: frame}),
                detections[start:end],
                {view: motion},
            )
            for tick, frame, motion, (start, end) in zip(
                ticks, self.frames.tolist(), self.camera, bounds, strict=True
            )
        ]


class SegmentStore:
    """Detections and the embedder's output have separate keys, so either can change alone.

    A segment's file counts only after the frame at which the one before it ends.
    """

    def __init__(self, folder: Path, detections: str, embeddings: str | None) -> None:
        self._keys = {"detections": detections, "embeddings": embeddings}
        self._folder = folder
        self._ends: list[int] = []

    def _path(self, stage: str, number: int) -> Path:
        return self._folder / stage / str(self._keys[stage]) / f"{number:06d}.parquet"

    def _after(self, number: int) -> str:
        return value_digest(self._keys["detections"], self._ends[number - 1] if number else None)

    def _note(self, number: int, segment: Segment) -> Segment:
        self._ends[number : number + 1] = [int(segment.frames[-1])]
        return segment

    def read(self, number: int) -> Segment | None:
        """Without the embedder's output. Earlier segments must have been read or written."""
        if (stored := read_table(self._path("detections", number), self._after(number))) is None:
            return None
        return self._note(number, _segment(stored))

    def write(self, number: int, segment: Segment, target: str | None) -> None:
        columns = {n: c for n, c in segment.detections.columns().items() if n not in _UNSTORED}
        about = {"frames": segment.frames.tolist(), "camera": segment.camera.tolist()}
        path = self._path("detections", number)
        write_table(path, self._after(number), columns, **about, target=target)
        self._note(number, segment)

    def _embeddings_key(self, segment: Segment) -> str:
        """Detections that are made again on another machine may differ."""
        found = segment.detections
        return value_digest(self._keys["embeddings"], found.frames.tolist(), found.boxes.tolist())

    def with_embeddings(self, number: int, segment: Segment) -> Segment | None:
        found = segment.detections
        if self._keys["embeddings"] is None or not len(found):
            return segment
        stored = read_table(self._path("embeddings", number), self._embeddings_key(segment))
        if stored is None:
            return None
        found = replace(found, embeddings=found.embeddings | stored.columns)
        return replace(segment, detections=found)

    def write_embeddings(self, number: int, segment: Segment, appearance: np.ndarray) -> None:
        if len(appearance):
            path, key = self._path("embeddings", number), self._embeddings_key(segment)
            write_table(path, key, {"appearance": appearance})

    def segments(self, first_frame: int = 0) -> Iterator[Segment]:
        """Those stored so far, from the one that holds `first_frame` or an earlier one."""
        for number in count(bisect_left(self._ends, first_frame)):
            segment = self.read(number)
            if not (segment := segment and self.with_embeddings(number, segment)):
                return
            yield segment


def _segment(stored: Stored) -> Segment:
    unset = dict.fromkeys(_UNSTORED, np.zeros(len(stored.columns["frames"]), np.int64))
    frames, camera = (np.array(stored.about[name]) for name in ("frames", "camera"))
    return Segment(frames, camera, Detections.from_columns(stored.columns | unset))


def replay(scene: Scene, cameras: Iterable[Iterable[Segment]]) -> Iterator[Observation]:
    """Every camera's observations, merged on the scene's clock."""

    def stream(view: int, segments: Iterable[Segment]) -> Iterator[Observation]:
        for segment in segments:
            yield from segment.observations(scene, view)

    def tick(observation: Observation) -> int:
        return observation.step.tick

    streams = [stream(view, segments) for view, segments in enumerate(cameras)]
    for _, group in groupby(heapq.merge(*streams, key=tick), tick):
        parts = list(group)
        frames = {view: n for part in parts for view, n in part.step.frames.items()}
        yield Observation(
            replace(parts[0].step, frames=frames),
            Detections.concat(part.detections for part in parts),
            {view: motion for part in parts for view, motion in part.camera.items()},
        )
