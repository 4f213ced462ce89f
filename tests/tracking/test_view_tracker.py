import numpy as np
import pytest
from blank_scene import blank_scene

from mmcrmot.structures import Detections, Observation
from mmcrmot.tracking.scene_associator import SceneAssociator


@pytest.mark.parametrize(("at_edge", "people"), [(False, 1), (True, 2)])
def test_motion_alone_never_says_who_comes_back_in_at_the_edge(at_edge, people):
    scene = blank_scene(1, 150)
    view = scene.views[0]
    height = view.height / 3
    left = 0 if at_edge else view.width / 2
    observations = []
    for tick in range(scene.num_ticks):
        step = scene.step_at(tick)
        boxes = [] if 1.5 < step.time < 3 else [(left, height, left + height / 3, 2 * height)]
        observations.append(
            Observation(step, Detections.build(0, step.frames[0], boxes, uids=tick))
        )
    tracks = SceneAssociator(embedding=None).associate(scene, observations)
    assert len(np.unique(tracks.ids)) == people
