"""Tracks and identities that are the detector's mistakes rather than people."""

import numpy as np

from mmcrmot.structures import Scene
from mmcrmot.tracking.groups import group_ends
from mmcrmot.tracking.sightings import Sightings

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
    starts = np.array([view.times[0] for view in scene.views])[seen.views[lasts]]
    periods = np.array([float(1 / view.frame_rate) for view in scene.views])
    spacing = (seen.times[lasts] - starts) / np.maximum(seen.turns[lasts], 1)
    time_lapse = np.maximum(spacing, periods[seen.views[lasts]]) > _TIME_LAPSE
    return time_lapse | (seen.times[lasts] - seen.times[firsts] >= needed)
