"""Each view's ego-motion, from an index or from the pictures. It is found when first asked for."""

from collections.abc import Callable
from functools import cache
from itertools import count

import numpy as np

from mmcrmot.index.store import Index
from mmcrmot.io.views import read_frames
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.straightening import straight_image, straight_rows, straight_scene
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.predicates.ego_motion import EgoMotion
from mmcrmot.tracking.single_view.camera_motion import CameraMotionEstimator
from mmcrmot.tracking.world import TIME_STEP


def stored_ego_motion(index: Index, scene: Scene) -> Callable[[int], EgoMotion]:
    @cache
    def read(view: int) -> EgoMotion:
        segments = iter(map(index.segments(view).read, count()).__next__, None)
        if not (parts := [(segment.frames, segment.camera) for segment in segments]):
            return EgoMotion.fixed()
        frames, steps = map(np.concatenate, zip(*parts, strict=True))
        return EgoMotion.of_steps(straight_scene(scene).views[view], frames, steps)

    return read


def measured_ego_motion(scene: Scene, tracks: Tracks) -> Callable[[int], EgoMotion]:
    @cache
    def measure(number: int) -> EgoMotion:
        view, own = scene.views[number], straight_rows(scene, tracks.in_view(number))
        stride = max(round(TIME_STEP * view.frame_rate), 1)
        frames, rows = (
            range(view.first_frame, view.last_frame + 1, stride),
            dict(group_rows(own.frames)),
        )
        estimator = CameraMotionEstimator()
        steps = [
            estimator.motion(straight_image(view, image), own.boxes[rows.get(frame, [])])
            for frame, image in zip(frames, read_frames(view, frames), strict=True)
        ]
        straight = straight_scene(scene).views[number]
        return EgoMotion.of_steps(straight, np.array(frames), np.array(steps))

    return measure
