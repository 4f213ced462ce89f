from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from simulated_scene import HEIGHT, WIDTH, Camera, Crowd, crop_features, film

from mmcrmot.errors import InputError
from mmcrmot.evaluation import cross_view_score
from mmcrmot.structures import Detections, Tracks
from mmcrmot.tracking.linker import SceneLinker
from mmcrmot.tracking.scene_associator import SceneAssociator
from mmcrmot.tracking.single_view.camera_motion import STILL

FRONT, SIDE, BACK = Camera(), Camera(1.7, 13, 2.0), Camera(3.5, 18, 9.0)


def cvidf1(scene, truth, tracks):
    keys = np.column_stack([tracks.views, tracks.frames, tracks.ids])
    assert len(np.unique(keys, axis=0)) == len(tracks), "an id occurs twice in a frame"
    return cross_view_score(truth, tracks, len(scene.views), "paper", scene).cvidf1


def track(crowd, *cameras, associator=None, **options):
    scene, observations, truth = film([(crowd, camera) for camera in cameras], **options)
    tracks = (associator or SceneAssociator()).associate(scene, observations)
    return tracks, cvidf1(scene, truth, tracks)


def ids_by_view(tracks):
    return [set(tracks.in_view(view).ids.tolist()) for view in np.unique(tracks.views)]


def test_people_keep_one_id_whatever_the_order_of_the_views():
    for cameras in ((FRONT, SIDE, BACK), (BACK, FRONT, SIDE)):
        tracks, score = track(Crowd(6, 0), *cameras)
        assert score > 95
        assert set(tracks.ids) == set(range(1, tracks.ids.max() + 1))


@pytest.mark.parametrize("seed", range(3))
def test_geometry_links_people_in_uniform(seed):
    assert track(Crowd(6, seed, uniforms=True), FRONT, BACK)[1] > 90


def test_boxes_alone_suffice():
    assert track(Crowd(5, 0), FRONT, BACK, associator=SceneAssociator(embedding=None))[1] > 90


@pytest.mark.parametrize("late", [-0.9, 0.7])
def test_clocks_may_differ(late):
    crowd = Crowd(6, 1, pace=1.5, uniforms=True)
    assert track(crowd, FRONT, replace(BACK, late=late))[1] > 90


def test_a_measured_pan_is_compensated():
    assert track(Crowd(6, 2, uniforms=True), replace(FRONT, pan=200))[1] > 90


def test_a_panning_view_is_linked():
    assert track(Crowd(7, 2, uniforms=True), replace(FRONT, pan=100), BACK)[1] > 85


def test_rates_and_lengths_may_differ():
    assert track(Crowd(5, 3), replace(FRONT, rate=15), replace(BACK, rate=4, seconds=11))[1] > 95


@pytest.mark.parametrize("seed", range(2))
def test_people_who_stand_still_are_kept_and_linked_by_looks(seed):
    cameras = (replace(camera, seconds=2) for camera in (FRONT, SIDE, BACK))
    tracks, _ = track(Crowd(3, seed, reach=2, pace=0), *cameras)
    assert ids_by_view(tracks) == [{1, 2, 3}] * 3


@pytest.mark.parametrize("seed", range(3))
def test_a_short_clip_is_linked_despite_colour_casts(seed):
    cameras = (replace(camera, seconds=3, cast=1.5) for camera in (FRONT, BACK))
    assert ids_by_view(track(Crowd(3, seed, reach=3), *cameras)[0]) == [{1, 2, 3}] * 2


@pytest.mark.parametrize("seed", range(12))
def test_unrelated_scenes_share_no_id(seed):
    seconds, people = (2, 8, 20)[seed % 3], (1, 2, 4, 8)[seed % 4]
    shots = [
        (Crowd(people, seed), replace(FRONT, seconds=seconds)),
        (Crowd(people, seed + 100), replace(BACK, seconds=seconds)),
    ]
    scene, observations, truth = film(shots)
    associator = SceneAssociator().with_features(partial(crop_features, shots, truth))
    first, second = ids_by_view(associator.associate(scene, observations))
    assert not first & second


def test_a_loose_fit_of_strangers_paths_links_nobody():
    shots = [
        (Crowd(3, seed, reach=2, uniforms=True), replace(camera, seconds=10))
        for seed, camera in ((54, FRONT), (154, BACK))
    ]
    first, second = ids_by_view(SceneAssociator(embedding=None).associate(*film(shots)[:2]))
    assert not first & second


@pytest.mark.parametrize("people", [1, 2, 5])
def test_a_person_who_returns_is_recognised(people):
    tracks, score = track(
        Crowd(people, 4),
        replace(FRONT, seconds=30),
        hidden=lambda view, person, time: person == 0 and 8 < time < 22,
    )
    assert len(set(tracks.ids)) == people
    assert score > 95


@pytest.mark.parametrize("people", [2, 5])
def test_a_newcomer_is_not_taken_for_someone_who_left(people):
    def hidden(view, person, time):
        return (person == 0 and time > 8) or (person == 1 and time < 16)

    tracks, _ = track(Crowd(people, 5), replace(FRONT, seconds=24), hidden=hidden)
    assert len(set(tracks.ids)) == people


@pytest.mark.parametrize(("wardrobe", "least"), [(None, 24), (8, 18)])
def test_passers_by_who_dress_alike_mostly_keep_their_own_ids(wardrobe, least):
    def hidden(view, person, time):
        return person // 4 != time // 8 or time % 8 > 4

    options = {"associator": SceneAssociator(tracker=dict(max_gap=2)), "hidden": hidden}
    crowds = (Crowd(24, seed, reach=3, wardrobe=wardrobe) for seed in range(3))
    counts = [len(set(track(c, replace(FRONT, seconds=48), **options)[0].ids)) for c in crowds]
    assert least <= np.mean(counts) <= 24


def test_a_short_occlusion_is_bridged():
    tracks, _ = track(Crowd(1, 0), FRONT, hidden=lambda view, person, time: 9 < time < 11)
    assert set(tracks.ids) == {1}
    assert (np.diff(tracks.sorted().frames) == 1).all()


def test_twins_who_are_seen_together_never_share_an_id():
    crowd = Crowd(4, 6)
    crowd.clothes[1] = crowd.clothes[0]
    tracks, score = track(crowd, FRONT, hidden=lambda view, person, time: person == 1 and time > 5)
    assert len(set(tracks.ids)) == 4
    assert score > 95


def test_a_single_person_is_linked():
    assert ids_by_view(track(Crowd(1, 0), FRONT, SIDE)[0]) == [{1}, {1}]


def test_one_frame_is_enough():
    tracks, _ = track(Crowd(3, 0), replace(FRONT, seconds=0), replace(BACK, seconds=0))
    assert ids_by_view(tracks) == [{1, 2, 3}] * 2


@pytest.mark.parametrize("blind", [{0, 1, 2}, {0}, {1, 2}])
def test_views_may_see_nobody(blind):
    shots = [(Crowd(3, 0), replace(camera, seconds=4)) for camera in (FRONT, SIDE, BACK)]
    scene, observations, _ = film(shots, hidden=lambda view, person, time: view in blind)
    tracks = SceneAssociator().associate(scene, observations)
    assert set(tracks.views) == {0, 1, 2} - blind
    assert len(set(tracks.ids)) == (3 if len(tracks) else 0)


def test_views_need_not_see_people_at_the_same_time():
    _, score = track(Crowd(3, 0), FRONT, BACK, hidden=lambda view, _, time: (time < 10) == view)
    assert score > 95


def test_wide_targets_are_tracked_like_people():
    class CarCamera(Camera):
        def project(self, places, heights):
            boxes = super().project(places, heights)
            return boxes + (boxes[:, 2:3] - boxes[:, :1]) * (-2.5, 0, 2.5, 0)

    cameras = CarCamera(0, 45, 15), CarCamera(2, 40, 10)
    assert track(Crowd(5, 0, reach=12, pace=3), *cameras)[1] > 90


def test_given_tracks_are_linked_and_keep_their_rows():
    scene, _, truth = film([(Crowd(6, 0), camera) for camera in (FRONT, SIDE, BACK)])
    given = replace(truth, ids=(truth.ids + 2 * truth.views) % 6)
    given = given[np.random.default_rng(0).permutation(len(given))]
    linked = SceneLinker().link_tracks(scene, given)
    assert np.array_equal(linked.boxes, given.boxes)
    assert cvidf1(scene, truth, linked) == pytest.approx(100)
    assert not len(SceneLinker().link_tracks(scene, Tracks.empty()))


@pytest.mark.parametrize(
    "options",
    [{"tracker": {"max_gap": -1}}, {"linker": {"max_offset": -1}}, {"linker": {"memory": -1}}],
)
def test_negative_times_are_refused(options):
    with pytest.raises(InputError, match="seconds"):
        SceneAssociator(**options)


@pytest.mark.parametrize(("sure_for", "kept"), [(0.5, False), (5, True), (15, True)])
def test_a_person_who_fades_is_kept_but_a_flicker_is_not(sure_for, kept):
    scene, observations, truth = film([(Crowd(1, 0, reach=1), FRONT)])
    for seen in observations:
        seen.detections.confident[:] = seen.step.time < sure_for
    assert len(SceneAssociator().associate(scene, observations)) == kept * len(truth)


@pytest.mark.parametrize(
    ("change", "people"),
    [((0, 0, 0, -0.45), 1), ((0.12, 0, 0.12, 0), 2), ((0.1, 0.5, -0.1, 0), 2)],
    ids=["upper half", "companion", "child in front"],
)
def test_a_second_box_on_one_person_gets_no_id(change, people):
    scene, observations, _ = film([(Crowd(1, 0, reach=1), FRONT)])
    doubled = []
    for seen in observations:
        own = seen.detections
        boxes = own.boxes + np.float32(change) * (own.boxes[:, 3:] - own.boxes[:, 1:2])
        second = replace(own, boxes=boxes, scores=own.scores * 0.97, uids=own.uids + 1000)
        doubled.append(replace(seen, detections=Detections.concat([own, second])))
    assert len(set(SceneAssociator().associate(scene, doubled).ids)) == people


@pytest.mark.parametrize("seed", range(4))
def test_linking_leaves_no_id_to_a_scrap_of_a_track(seed):
    crowd = Crowd(12, seed, reach=1, pace=1.5, uniforms=True)
    tracks, _ = track(crowd, replace(SIDE, seconds=10), replace(BACK, seconds=10))
    assert min(np.ptp(tracks.of_ids([each]).frames) for each in set(tracks.ids)) >= 0.5 * SIDE.rate


def in_turn(view, person, time):
    """Hides all but one group of five, which changes every 15 seconds."""
    return person // 5 != time // 15 or time % 15 > 13


@pytest.mark.parametrize("measured", [True, False])
def test_a_fixed_camera_may_be_turned_once(measured):
    class Turned(Camera):
        def shift(self, time):
            return 200 * np.clip(time - 43.5, 0, 1)

    crowd = Crowd(25, 1, reach=3)
    shots = [(crowd, Turned(seconds=75)), (crowd, replace(BACK, seconds=75))]
    scene, observations, truth = film(shots, hidden=in_turn)
    if not measured:
        observations = [replace(o, camera=dict.fromkeys(o.camera, STILL)) for o in observations]
    assert cvidf1(scene, truth, SceneAssociator().associate(scene, observations)) > 95


@pytest.mark.parametrize("seed", range(3))
def test_views_that_stop_seeing_the_same_people_stop_sharing_ids(seed):
    def hidden(view, person, time):
        return person // 5 != (1 + view) * (time > 30) or 28 < time < 32

    crowd, cameras = Crowd(15, seed, reach=3), [replace(c, seconds=60) for c in (FRONT, BACK)]
    tracks, _ = track(crowd, *cameras, hidden=hidden)
    early, late = (ids_by_view(tracks[(tracks.frames > 150) == part]) for part in (False, True))
    assert early[0] == early[1] and not late[0] & late[1]


def test_a_camera_may_move_forward_for_long():
    scene, observations, truth = film([(Crowd(1, 0), replace(FRONT, rate=2, seconds=240))])
    step = np.array([0.9, 0.1 * WIDTH / 2, 0.1 * HEIGHT / 2])
    observations = [replace(seen, camera={0: step}) for seen in observations]
    assert cvidf1(scene, truth, SceneAssociator().associate(scene, observations)) > 90


def test_a_time_lapse_loses_nobody():
    scene, observations, _ = film([(Crowd(4, 0), replace(FRONT, rate=0.2, seconds=50))])
    found = np.concatenate([seen.detections.uids for seen in observations])
    assert set(found) <= set(SceneAssociator().associate(scene, observations).sources)
