"""Ground trajectories: one view's tracks on its ground plane, resampled at a regular time step."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mmcrmot.ops.interpolation import interpolate
from mmcrmot.structures import Scene
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.cross_view.geometry.ground_plane import GroundPlane
from mmcrmot.tracking.cross_view.geometry.registration import POINT
from mmcrmot.tracking.detection_table import DetectionTable
from mmcrmot.tracking.single_view.camera_motion import STILL
from mmcrmot.tracking.world import LIFETIMES, MOTION, NOISE, TIME_STEP

#: Instants between the points of a path, over which it is about straight.
STRIDE = round(MOTION.straight / TIME_STEP)
#: Instants for which a match has to hold.
WINDOW = 50
_MIN_SPREAD = 1.0  # body heights


def path_offsets(strides: int = 1) -> np.ndarray:
    """The instants of a path, from so many strides before its middle to as many after."""
    return STRIDE * np.arange(-strides, strides + 1)


@dataclass(frozen=True, eq=False)
class GroundTrajectories:
    """One entry for each track at each instant, in order of track and then of instant.

    Attributes:
        points: as `registration.POINT`.
        rows: the nearest detection.
        length: the number of instants on the scene's clock.
        area: about how much ground the people cover, in square body heights, over 2 pi.
        still: whether the camera is known not to move.
    """

    points: np.ndarray
    rows: np.ndarray
    tracks: np.ndarray
    instants: np.ndarray
    length: int
    area: float
    still: bool

    @cached_property
    def counts(self) -> np.ndarray:
        """How many people there are at each instant."""
        return np.bincount(self.instants, minlength=self.length)

    @cached_property
    def novelty(self) -> np.ndarray:
        """For each entry, from 1 for a person who walks down to 0 for one who stands."""
        points, real = self.paths(np.arange(len(self.rows)), np.array([-STRIDE, STRIDE]))
        before, after = np.where(real, points["place"], self.points["place"][:, None]).T
        return np.minimum(np.abs(after - before) / (2 * MOTION.straight * max(MOTION.speed)), 1)

    @cached_property
    def _by_instant(self) -> tuple[np.ndarray, np.ndarray]:
        return np.argsort(self.instants, kind="stable"), np.cumsum(self.counts) - self.counts

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.tracks * self.length + self.instants

    def entries(self, instants: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """The entry of the person in each slot at each instant, or -1."""
        order, starts = self._by_instant
        found = order.take(starts[instants] + slots, mode="clip")
        return np.where(slots < self.counts[instants], found, -1)

    def everyone(self, instants: np.ndarray) -> np.ndarray:
        """(T, A) entries of all who are there at these instants."""
        return self.entries(instants[:, None], np.arange(self.counts[instants].max()))

    def paths(self, entries: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(..., S) points of the same tracks at S nearby instants, and a mask of the real ones."""
        wanted = self._keys[entries][..., None] + offsets
        found = np.minimum(self._keys.searchsorted(wanted), len(self.rows) - 1)
        real = (self._keys[found] == wanted) & (self.tracks[found] == self.tracks[entries, None])
        points = self.points[found]
        points["lag"] = offsets * TIME_STEP
        return points, real & (entries >= 0)[..., None]

    def retimed(self, instants: np.ndarray) -> GroundTrajectories:
        """With a new instant for each entry. Those outside the scene are dropped."""
        order = np.lexsort((instants, self.tracks))
        kept = order[(instants[order] >= 0) & (instants[order] < self.length)]
        return replace(
            self,
            points=self.points[kept],
            rows=self.rows[kept],
            tracks=self.tracks[kept],
            instants=instants[kept],
        )

    def during(self, instants: np.ndarray) -> GroundTrajectories:
        """Only the entries at the instants of a mask."""
        return self.retimed(np.where(instants[self.instants], self.instants, -1))

    def mirrored(self) -> GroundTrajectories:
        points = self.points.copy()
        points["place"] = -points["place"].conj()
        return replace(self, points=points)


def scene_clock(scene: Scene, detections: DetectionTable, max_offset: float) -> np.ndarray:
    """The time of each instant. Long stretches in which no view sees anybody are cut short."""
    margin = WINDOW * TIME_STEP / 2 + max_offset
    times = np.unique(detections.times)
    quiet = np.diff(times) > 2 * margin + TIME_STEP
    starts = np.maximum(times[np.append(True, quiet)] - margin, scene.start_time - TIME_STEP)
    stops = np.minimum(times[np.append(quiet, True)] + margin, scene.end_time + TIME_STEP)
    return np.concatenate([np.arange(*ends, TIME_STEP) for ends in zip(starts, stops, strict=True)])


def ground_trajectories(
    scene: Scene, detections: DetectionTable, tracks: np.ndarray, view: int, clock: np.ndarray
) -> GroundTrajectories:
    in_view = np.flatnonzero(detections.views == view)
    found = []
    for _, members in group_rows(tracks[in_view]):
        rows = in_view[members]
        times = detections.times[rows]
        start, stop = clock.searchsorted(times[[0, -1]] - TIME_STEP / 2)
        instants = np.arange(start, stop + 1)
        nearest = np.rint(np.interp(clock[instants], times, np.arange(len(rows)))).astype(int)
        # Further from a detection, a track's place is a guess.
        close = np.abs(times[nearest] - clock[instants]) <= LIFETIMES.flicker
        sides = interpolate(clock[instants[close]], times, detections.boxes[rows])
        found.append((instants[close], rows[nearest[close]], sides))
    instants, rows, boxes = map(np.concatenate, zip(*found, strict=True))

    # A box that the frame cuts off shows in which direction its person is, but hardly how far.
    truncated = detections.truncated[rows, 1] | detections.truncated[rows, 3]
    plane = GroundPlane.fit(boxes[~truncated], scene.views[view].width, scene.views[view].height)
    places = plane.locate(boxes)
    points = np.zeros(len(rows), POINT)
    points["place"] = places
    points["depth_error"] = np.where(truncated, NOISE.truncated_depth, NOISE.box)
    spreads = np.subtract(*np.percentile([places.real, places.imag], [84, 16], axis=1)) / 2
    area = 2 * np.hypot(spreads, _MIN_SPREAD).prod()
    still = bool((detections.cameras[in_view] == STILL).all())
    return GroundTrajectories(points, rows, tracks[rows], instants, len(clock), float(area), still)
