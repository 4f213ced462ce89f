"""Views, and the common clock that aligns them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError

MAX_VIEWS = 64
MAX_STRETCH = 8  # of a pixel, either way


@dataclass(frozen=True, eq=False)
class View:
    """One camera's video or image folder.

    Attributes:
        source: the file or folder.
        width, height: displayed size in pixels, after any rotation tag.
        frame_rate: mean frames per second.
        timestamps: (F,) increasing seconds since the source's first frame.
        images: for a folder, the file name of each of those frames; empty for a video.
        first_frame: number of the frame at `timestamps[0]`. A video's frames count from 1.
        offset: seconds added to the timestamps to get the scene's time.
        clipped_from: the source's first and last frame, if `clip` made this view.
        stream: FFmpeg's number of the chosen video track, in a file that has several.
        turn: quarter turns, anticlockwise, that stand the people of a sideways camera upright.
        pixel_aspect: width over height of one pixel on a screen. Tracking fills in this and `turn`.
    """

    source: Path
    width: int
    height: int
    frame_rate: Fraction
    timestamps: np.ndarray
    images: tuple[str, ...] = ()
    first_frame: int = 1
    offset: float = 0.0
    clipped_from: tuple[int, int] | None = None
    stream: int | None = None
    turn: int = 0
    pixel_aspect: float = 1.0

    def __post_init__(self) -> None:
        if self.turn not in range(4) or not 1 / MAX_STRETCH <= self.pixel_aspect <= MAX_STRETCH:
            raise ValueError(f"no view has the turn {self.turn} and aspect {self.pixel_aspect}")

    def __len__(self) -> int:
        return len(self.timestamps)

    @property
    def last_frame(self) -> int:
        return self.first_frame + len(self) - 1

    @property
    def source_frames(self) -> tuple[int, int]:
        """The first and last frame of the whole video or folder."""
        return self.clipped_from or (self.first_frame, self.last_frame)

    @cached_property
    def times(self) -> np.ndarray:
        """(F,) scene time of each frame."""
        return self.timestamps + self.offset

    def times_of(self, frames: np.ndarray | int) -> np.ndarray:
        return self.times[frames - self.first_frame]

    def clip(self, first: int, last: int) -> View:
        """Frames `first` to `last`, inclusive. They keep their numbers and times."""
        kept = slice(max(first - self.first_frame, 0), max(last - self.first_frame + 1, 0))
        if not len(self.timestamps[kept]):
            raise InputError(f"{self.source} has no frame between {first} and {last}")
        return replace(
            self,
            timestamps=self.timestamps[kept],
            images=self.images[kept],
            first_frame=self.first_frame + kept.start,
            clipped_from=self.source_frames,
        )


@dataclass(frozen=True)
class Step:
    """Frames that are looked at together.

    Attributes:
        tick: position on the scene's clock.
        time: scene time in seconds.
        frames: frame number by view. A view that is not looked at is absent.
    """

    tick: int
    time: float
    frames: dict[int, int]


@dataclass(frozen=True, eq=False)
class Frame:
    """A decoded frame: `image` is upright RGB, (H, W, 3) uint8."""

    view: int
    number: int
    image: np.ndarray

    @property
    def pixels(self) -> int:
        return self.image.shape[0] * self.image.shape[1]


@dataclass(frozen=True, eq=False)
class Scene:
    """Views of the same place and time.

    Its clock ticks at the fastest view's rate, and every frame belongs to exactly one tick. Where a
    variable-rate view has several frames within one period, the clock has a tick for each.
    """

    views: tuple[View, ...]

    def __post_init__(self) -> None:
        check_view_count(len(self.views))

    @property
    def turns(self) -> dict[int, int]:
        """The `turn` of each view that has one."""
        return {number: view.turn for number, view in enumerate(self.views) if view.turn}

    def with_turns(self, turns: Mapping[int, int]) -> Scene:
        return Scene(tuple(replace(v, turn=turns.get(n, 0)) for n, v in enumerate(self.views)))

    @property
    def tick_rate(self) -> Fraction:
        return max(view.frame_rate for view in self.views)

    @property
    def start_time(self) -> float:
        return min(float(view.times[0]) for view in self.views)

    @property
    def end_time(self) -> float:
        """When the last frame of the longest view stops showing."""
        return max(float(view.times[-1] + 1 / view.frame_rate) for view in self.views)

    @cached_property
    def _view_ticks(self) -> list[np.ndarray]:
        """For each view, the tick of each of its frames."""
        keys = []
        for view in self.views:
            elapsed = (view.times - self.start_time) * float(self.tick_rate)
            # The nudge keeps frames that lie exactly between two periods on one side.
            periods = np.floor(elapsed + 0.499).astype(np.int64)
            rank_in_period = np.arange(len(view)) - np.searchsorted(periods, periods)
            keys.append(periods << 20 | rank_in_period)
        clock = np.unique(np.concatenate(keys))
        return [np.searchsorted(clock, view_keys) for view_keys in keys]

    @cached_property
    def tick_times(self) -> np.ndarray:
        """(T,) scene time of each tick: that of its earliest frame."""
        times = np.full(max(ticks[-1] for ticks in self._view_ticks) + 1, np.inf)
        for view, ticks in zip(self.views, self._view_ticks, strict=True):
            times[ticks] = np.minimum(times[ticks], view.times)
        return np.maximum.accumulate(times)

    @property
    def num_ticks(self) -> int:
        return len(self.tick_times)

    def ticks_of(self, views: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """The tick of each (view, frame) pair."""
        ticks = np.empty(len(frames), np.int64)
        for index, view in enumerate(self.views):
            rows = views == index
            ticks[rows] = self._view_ticks[index][frames[rows] - view.first_frame]
        return ticks

    def step_at(self, tick: int) -> Step:
        """The frames that belong to a tick."""
        frames = {}
        for index, (view, ticks) in enumerate(zip(self.views, self._view_ticks, strict=True)):
            position = int(np.searchsorted(ticks, tick))
            if position < len(ticks) and ticks[position] == tick:
                frames[index] = view.first_frame + position
        return Step(tick, float(self.tick_times[tick]), frames)

    def clip(self, first: int, last: int) -> Scene:
        """Frames `first` to `last` of every view."""
        return Scene(tuple(view.clip(first, last) for view in self.views))


def check_view_count(count: int) -> None:
    if not 1 <= count <= MAX_VIEWS:
        raise InputError(f"{count} views were given; a scene has from 1 to {MAX_VIEWS}")
