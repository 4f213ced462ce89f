import pytest
from simulated_scene import film
from simulated_traffic import RoadCamera, Traffic

from mmcrmot.evaluation import cross_view_score
from mmcrmot.tracking.scene_associator import SceneAssociator


@pytest.mark.parametrize(("speed", "bearings"), [(5, (0.3, 1.3)), (14, (0, 3.1))])
def test_moving_and_parked_cars_keep_one_id_across_views(speed, bearings):
    traffic = Traffic(moving=6, parked=3, seed=0, speed=speed)
    scene, observations, truth = film([(traffic, RoadCamera(b, seconds=12)) for b in bearings])
    tracks = SceneAssociator().associate(scene, observations)
    assert len(set(tracks.ids)) == 9
    assert cross_view_score(truth, tracks, 2, "paper", scene).cvidf1 > 0.95
