"""False-track removal: tracks and identities that are the detector's mistakes, not people."""

import numpy as np

from mmcrmot.ops.grouping import group_ends
from mmcrmot.structures import Scene, View
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.detection_table import DetectionTable, frame_events
from mmcrmot.tracking.world import LIFETIMES

_CONFIDENT_SHARE = 0.5  # of a track's boxes
_NESTED_SHARE = 0.7  # of an identity's boxes; a real companion steps out more often


def in_true_tracks(scene: Scene, detections: DetectionTable, tracks: np.ndarray) -> np.ndarray:
    """A mask of the rows whose track, in one view, is not a flicker of the detector."""
    firsts, lasts = group_ends(tracks, detections.times)
    seconds = detections.times[lasts] - detections.times[firsts]
    confident = np.bincount(tracks, detections.confident)
    share = confident / np.bincount(tracks)
    per_sample = seconds / np.maximum(detections.samples[lasts] - detections.samples[firsts], 1)
    # Someone who walks into the distance has mostly low scores.
    proven = confident * per_sample >= LIFETIMES.proof
    return (_lasting(scene, detections, firsts, lasts) & ((share >= _CONFIDENT_SHARE) | proven))[
        tracks
    ]


def in_true_identities(
    scene: Scene, detections: DetectionTable, identities: np.ndarray
) -> np.ndarray:
    """A mask of the rows whose identity is no scrap left by linking, nor another's second box."""
    duplicate = np.bincount(identities, detections.duplicate) / np.bincount(identities)
    lasting = _lasting(scene, detections, *group_ends(identities, detections.times))
    return (lasting & (duplicate <= _NESTED_SHARE))[identities]


def _lasting(
    scene: Scene, detections: DetectionTable, firsts: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    """For each group, given its first and last row, whether it is seen for long enough."""
    lengths = np.array([view.times[-1] - view.times[0] for view in scene.views])
    needed = np.minimum(LIFETIMES.flicker, lengths[detections.views[firsts]] / 2)
    spacing = np.empty(len(lasts))
    for number, own in group_rows(detections.views[lasts]):
        view, rows = scene.views[number], lasts[own]
        recorded = _recorded_seconds(view)[detections.frames[rows] - view.first_frame]
        spacing[own] = np.maximum(
            recorded / np.maximum(detections.samples[rows], 1), float(1 / view.frame_rate)
        )
    return (spacing > LIFETIMES.time_lapse) | (
        detections.times[lasts] - detections.times[firsts] >= needed
    )


def _recorded_seconds(view: View) -> np.ndarray:
    """(F,) for how long the camera had recorded at each frame, without its pauses."""
    return np.append(0, np.cumsum(np.diff(view.times) * (np.diff(frame_events(view)) == 0)))
