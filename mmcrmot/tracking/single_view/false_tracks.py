"""Tracks and identities that are the detector's mistakes rather than people."""

import numpy as np

from mmcrmot.ops.grouping import group_ends
from mmcrmot.structures import Scene, View
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.detection_table import Sightings, frame_events

# Of a track's boxes. Someone who walks into the distance needs only the second, and some seconds.
_CONFIDENT_SHARE, _LEAST_CONFIDENT_SHARE, _CONFIDENT_SECONDS = 0.5, 0.1, 2.0
_MIN_SECONDS = 0.5
_TIME_LAPSE = 1.5  # seconds between looks, past which a person may well be seen only once
_NESTED_SHARE = 0.7  # of an identity's boxes; a real companion steps out more often


def in_believable_tracks(scene: Scene, seen: Sightings, tracks: np.ndarray) -> np.ndarray:
    """A mask of the rows whose track, in one view, is not a flicker of the detector."""
    firsts, lasts = group_ends(tracks, seen.times)
    seconds = seen.times[lasts] - seen.times[firsts]
    sure = np.bincount(tracks, seen.confident)
    share = sure / np.bincount(tracks)
    per_look = seconds / np.maximum(seen.turns[lasts] - seen.turns[firsts], 1)
    proven = (share >= _LEAST_CONFIDENT_SHARE) & (sure * per_look >= _CONFIDENT_SECONDS)
    return (_lasting(scene, seen, firsts, lasts) & ((share >= _CONFIDENT_SHARE) | proven))[tracks]


def in_believable_identities(scene: Scene, seen: Sightings, identities: np.ndarray) -> np.ndarray:
    """A mask of the rows whose identity is no scrap left by linking, nor another's second box."""
    nested = np.bincount(identities, seen.nested) / np.bincount(identities)
    lasting = _lasting(scene, seen, *group_ends(identities, seen.times))
    return (lasting & (nested <= _NESTED_SHARE))[identities]


def _lasting(scene: Scene, seen: Sightings, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """For each group, given its first and last row, whether it is seen for long enough."""
    lengths = np.array([view.times[-1] - view.times[0] for view in scene.views])
    needed = np.minimum(_MIN_SECONDS, lengths[seen.views[firsts]] / 2)
    spacing = np.empty(len(lasts))
    for number, own in group_rows(seen.views[lasts]):
        view, rows = scene.views[number], lasts[own]
        recorded = _recorded_seconds(view)[seen.frames[rows] - view.first_frame]
        spacing[own] = np.maximum(
            recorded / np.maximum(seen.turns[rows], 1), float(1 / view.frame_rate)
        )
    return (spacing > _TIME_LAPSE) | (seen.times[lasts] - seen.times[firsts] >= needed)


def _recorded_seconds(view: View) -> np.ndarray:
    """(F,) for how long the camera had recorded at each frame, without its pauses."""
    return np.append(0, np.cumsum(np.diff(view.times) * (np.diff(frame_events(view)) == 0)))
