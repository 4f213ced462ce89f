"""One view's tracks on a regular clock, ready to be compared with another view's."""

from dataclasses import dataclass, replace

import numpy as np

from mmcrmot.structures import Scene
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.camera_motion import STILL
from mmcrmot.tracking.ground_map import ground_points
from mmcrmot.tracking.sightings import Sightings

BEAT = 0.1  # seconds between instants
_REACH = 0.3  # seconds; further from a sighting, a track's place is a guess


@dataclass(frozen=True, eq=False)
class Footprints:
    """Who stands where at each of T instants, in A slots.

    Attributes:
        points: (T, A, 3) as `ground_points` gives them; NaN in an empty slot.
        rows: (T, A) the nearest sighting, or -1.
        tracks: (T, A) its track, or -1.
        still: whether the camera is known not to move.
    """

    points: np.ndarray
    rows: np.ndarray
    tracks: np.ndarray
    still: bool

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, instants: np.ndarray) -> "Footprints":
        """These instants only. Those outside the scene are empty."""
        inside = ((instants >= 0) & (instants < len(self)))[:, None]
        instants = np.clip(instants, 0, len(self) - 1)
        rows = np.where(inside, self.rows[instants], -1)
        slots = slice(max((rows >= 0).sum(1).max(initial=0), 1))
        return replace(
            self,
            points=np.where(inside[..., None], self.points[instants], np.nan)[:, slots],
            rows=rows[:, slots],
            tracks=np.where(inside, self.tracks[instants], -1)[:, slots],
        )

    @property
    def counts(self) -> np.ndarray:
        return (self.rows >= 0).sum(1)


def footprints_of(scene: Scene, seen: Sightings, tracks: np.ndarray, view: int) -> Footprints:
    clock = np.arange(scene.start_time, scene.end_time, BEAT)
    # A box that the frame cuts off does not show where its person stands, or how tall they are.
    usable = np.flatnonzero((seen.views == view) & ~seen.cut[:, [1, 3]].any(1))
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 4)))]
    for _, members in group_rows(tracks[usable]):
        rows = usable[members]
        times = seen.times[rows]
        instants = np.arange(*clock.searchsorted([times[0] - BEAT / 2, times[-1] + BEAT / 2]))
        nearest = np.rint(np.interp(clock[instants], times, np.arange(len(rows)))).astype(int)
        close = np.abs(times[nearest] - clock[instants]) <= _REACH
        boxes = [
            np.interp(clock[instants[close]], times, side) for side in seen.steady_boxes[rows].T
        ]
        found.append((instants[close], rows[nearest[close]], np.column_stack(boxes)))
    instants, rows, corners = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(instants, kind="stable")
    instants, rows, corners = instants[order], rows[order], corners[order]
    slots = np.arange(len(instants)) - instants.searchsorted(instants)
    table = np.full((len(clock), slots.max(initial=0) + 1), -1)
    points = np.full((*table.shape, 3), np.nan)
    table[instants, slots] = rows
    points[instants, slots] = ground_points(
        corners, scene.views[view].width, scene.views[view].height
    )
    still = bool((seen.cameras[usable] == STILL).all())
    return Footprints(points, table, np.where(table >= 0, tracks[table], -1), still)
