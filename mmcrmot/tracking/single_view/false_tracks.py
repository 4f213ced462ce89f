"""False-track removal: tracks and identities that are the detector's mistakes, not people."""

import numpy as np

from mmcrmot.ops.grouping import group_ends
from mmcrmot.structures import Scene, View
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.detection_table import DetectionTable, frame_events
from mmcrmot.tracking.world import LIFETIMES

_AT_LIMIT = 0.25  # the evidence of a box that is only just confident
_PROOF = 1.4  # flickers' worth of the detector's full confidence
_NESTED_SHARE = 0.7  # of an identity's boxes; a real companion steps out more often


def in_true_tracks(scene: Scene, detections: DetectionTable, tracks: np.ndarray) -> np.ndarray:
    """A mask of the rows whose track, in one view, is not a flicker of the detector.

    Evidence is summed along each track, so no single score near the detector's limit decides.
    """
    firsts, lasts = group_ends(tracks, detections.times)
    spacing, needed = _timing(scene, detections, firsts, lasts)
    # The best stretch counts, since someone who walks into the distance has mostly low scores.
    proof = _best_stretches(tracks, _evidence(detections))
    # A brief track cannot gather more than full confidence in every box.
    proven = (proof * spacing > _PROOF * needed) | np.isclose(proof, np.bincount(tracks))
    return (_lasting(scene, detections, firsts, lasts) & proven)[tracks]


def _best_stretches(tracks: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each track's maximum subarray: the greatest sum of consecutive values, of -1 to 1 each."""
    order = np.argsort(tracks, kind="stable")
    tracks, values = tracks[order], values[order]
    # Each track starts below all before it, so that one running minimum serves them all.
    sums = values.cumsum() - tracks * float(len(tracks))
    gains = sums - np.minimum.accumulate(sums - values)
    return np.maximum.reduceat(gains, np.flatnonzero(np.diff(tracks, prepend=-1)))


def _evidence(detections: DetectionTable) -> np.ndarray:
    """From -1 to 1, for each box. Every detector has its own scale, so that comes from the data:
    the unit is the range of the confident scores."""
    scores, confident = detections.scores.astype(float), detections.confident
    weak, strong = scores[~confident], scores[confident]
    if not (len(weak) and len(strong) and weak.max() < strong.min()):
        return np.where(confident, 1.0, -1.0)
    limit = (weak.max() + strong.min()) / 2
    return np.clip(_AT_LIMIT + (scores - limit) / (strong.max() - limit), -1, 1)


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
    spacing, needed = _timing(scene, detections, firsts, lasts)
    seconds = detections.times[lasts] - detections.times[firsts]
    return (spacing > LIFETIMES.time_lapse) | (seconds >= needed)


def _timing(
    scene: Scene, detections: DetectionTable, firsts: np.ndarray, lasts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each group, the seconds between its view's samples, and those that make a flicker."""
    lengths = np.array([view.times[-1] - view.times[0] for view in scene.views])
    needed = np.minimum(LIFETIMES.flicker, lengths[detections.views[firsts]] / 2)
    spacing = np.empty(len(lasts))
    for number, own in group_rows(detections.views[lasts]):
        view, rows = scene.views[number], lasts[own]
        recorded = _recorded_seconds(view)[detections.frames[rows] - view.first_frame]
        spacing[own] = np.maximum(
            recorded / np.maximum(detections.samples[rows], 1), float(1 / view.frame_rate)
        )
    return spacing, needed


def _recorded_seconds(view: View) -> np.ndarray:
    """(F,) for how long the camera had recorded at each frame, without its pauses."""
    return np.append(0, np.cumsum(np.diff(view.times) * (np.diff(frame_events(view)) == 0)))
