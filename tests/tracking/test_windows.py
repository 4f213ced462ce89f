import numpy as np
import pytest
from simulated_scene import Camera, Crowd, film

from mmcrmot.evaluation.cross_view import cross_view_score
from mmcrmot.structures import Tracks
from mmcrmot.tracking import windows
from mmcrmot.tracking.scene_associator import SceneAssociator


@pytest.mark.parametrize("seed", range(2))
def test_windows_give_each_person_one_id_throughout(monkeypatch, seed):
    monkeypatch.setattr(windows, "WINDOW_SIZE", 100)
    crowd = Crowd(4, seed)
    shots = [(crowd, Camera(bearing, seconds=110)) for bearing in (0, 2)]
    scene, observations, truth = film(shots, seed, lambda _, who, time: who == 0 and 48 < time < 56)
    associator = SceneAssociator(linker=dict(memory=10))
    parts = list(windows.associate_in_windows(associator, scene, observations))
    tracks = Tracks.concat(parts)
    assert len(parts) > 1 and set(tracks.ids) == {1, 2, 3, 4}
    assert len(np.unique(np.c_[tracks.views, tracks.frames, tracks.ids], axis=0)) == len(tracks)
    assert cross_view_score(truth, tracks, 2, "paper", scene).cvidf1 > 97
