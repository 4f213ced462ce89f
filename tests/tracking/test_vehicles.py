import pytest
from simulated_scene import film
from simulated_traffic import RoadCamera, Traffic

from mmcrmot.evaluation import cross_view_score
from mmcrmot.tracking.scene_associator import SceneAssociator


@pytest.mark.parametrize(("speed", "bearings"), [(5, (0.3, 1.3)), (14, (0, 3.1))])
def test_moving_and_parked_cars_keep_one_id_across_views(speed, bearings):
    traffic = Traffic(moving=6, parked=3, seed=0, speed=speed)
    scene, observations, truth = film([(traffic, RoadCamera(b, seconds=12)) for b in bearings])
    tracks = SceneAssociator().for_class("car").associate(scene, observations)
    assert len(set(tracks.ids)) == 9
    assert cross_view_score(truth, tracks, 2, "paper", scene).cvidf1 > 95


def test_fast_cars_of_one_colour_need_a_vehicles_motion():
    traffic = Traffic(moving=12, parked=3, seed=0, speed=25)
    traffic.clothes[:] = 1
    traffic.homes[:12] -= traffic.homes[:12].real / 2  # twice as close together
    scene, observations, truth = film([(traffic, RoadCamera(seconds=12))])
    tracks = (SceneAssociator().for_class(n).associate(scene, observations) for n in ("bus", "dog"))
    own, walkers = (cross_view_score(truth, each, 1, "paper", scene).cvidf1 for each in tracks)
    assert own > 90 and walkers < 80
