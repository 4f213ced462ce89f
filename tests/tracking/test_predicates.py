"""Sentences about a simulated ground, seen by pinhole cameras. Lengths are in metres."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from mmcrmot.index.stored_tracks import StoredTracks
from mmcrmot.language.conditions import Clause, Condition, Request, RequestReader, Term
from mmcrmot.language.vocabulary import default_vocabulary
from mmcrmot.structures import Scene, Tracks, View
from mmcrmot.structures.row_set import RowSet
from mmcrmot.tracking.predicates import PREDICATES, predicate
from mmcrmot.tracking.predicates.choosing import RowChooser
from mmcrmot.tracking.predicates.ego_motion import EgoMotion
from mmcrmot.tracking.predicates.registry import WORDINGS
from mmcrmot.tracking.single_view.camera_motion import STILL

RATE, FOCAL, WIDTH, HEIGHT = 10, 900, 1280, 720


def scene_of(seconds, *names):
    times = np.arange(seconds * RATE) / RATE
    return Scene(tuple(View(Path(n), WIDTH, HEIGHT, Fraction(RATE), times) for n in names))


def seen(scene, routes, view=0, size=(0.6, 1.7), pan=0.0):
    """Each route lists (time, to the right, away). The camera is 1.6 above the ground."""
    rng, times, parts = np.random.default_rng(view), scene.views[view].times, []
    for identity, route in routes.items():
        moments, *axes = np.transpose(route)
        frames = np.flatnonzero((times >= moments[0]) & (times <= moments[-1]))
        x, z = (np.interp(times[frames], moments, axis)[:, None] for axis in axes)
        corners = np.array([-size[0] / 2, 1.6 - size[1], size[0] / 2, 1.6]) + x * (1, 0, 1, 0)
        boxes = FOCAL * (corners + rng.normal(0, 0.015, corners.shape)) / z
        boxes += (WIDTH / 2, HEIGHT / 2) * 2 + pan * times[frames, None] * (1, 0, 1, 0)
        parts.append(Tracks.build(view, frames + 1, identity, boxes))
    return Tracks.concat(parts)


def rows(text, scene, tracks, ego=None, tracked="person", **looks):
    """`looks` gives the ids that a description fits; by default, everyone."""
    request = RequestReader(
        default_vocabulary(), [tracked], WORDINGS, None, looks.__contains__
    ).read(text)
    fitting = defaultdict(lambda: RowSet.of(tracks.tracklets()))
    fitting |= {words: RowSet.of(tracks.of_ids(ids).tracklets()) for words, ids in looks.items()}
    chooser = RowChooser(
        scene, tracks, lambda _: ego or EgoMotion.fixed(), fitting, tracked == "car"
    )
    return chooser.rows(request).tracklets()


def spans(text, scene, *arguments, **options):
    """By id, the views from 1 and the whole seconds."""
    found = rows(text, scene, *arguments, **options).spans(scene)
    return {
        n: [(s.view + 1, round(s.start), round(s.end)) for s in own] for n, own in found.items()
    }


SQUARE = scene_of(12, "square.mp4")
PEOPLE = seen(
    SQUARE,
    {
        1: [(0, 3, 12), (4, -3, 12), (12, -3, 12)],  # walks left, and stops
        2: [(0, -9, 18), (4, 9, 18)],  # runs right
        3: [(0, 1, 24), (12, 1, 7)],  # two come closer side by side
        4: [(0, 1.8, 24), (12, 1.8, 7)],
        5: [(0, 2.5, 12), (6, 2.5, 21), (12, -6.5, 21)],  # walks away, and turns to their left
    },
)
WHOLE = [(1, 0, 12)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("people standing", {1: [(1, 4, 12)]}),
        ("people running", {2: [(1, 0, 4)]}),
        ("people walking left", {1: [(1, 0, 4)], 5: [(1, 6, 12)]}),
        ("people moving to the right", {2: [(1, 0, 4)]}),
        ("people coming toward the camera", {3: WHOLE, 4: WHOLE}),
        ("people walking away", {5: [(1, 0, 6)]}),
        ("people who stop", {1: [(1, 3, 5)]}),
        ("people turning left", {5: [(1, 5, 7)]}),
        ("people turning right", {}),
        ("people on the left, not running", {1: [(1, 2, 12)], 5: [(1, 8, 12)]}),
        ("people walking together", {3: WHOLE, 4: WHOLE}),
        ("people standing alone", {1: [(1, 4, 12)]}),
        (
            "people in the foreground after 10 s",
            {1: [(1, 10, 12)], 3: [(1, 10, 12)], 4: [(1, 10, 12)]},
        ),
        ("people running or standing before 0:06", {1: [(1, 4, 6)], 2: [(1, 0, 4)]}),
        ("people standing in the last 2 seconds", {1: [(1, 10, 12)]}),
        ("people heading left for more than 5 seconds", {5: [(1, 6, 12)]}),
        ("people heading left for less than 5 seconds", {1: [(1, 0, 4)]}),
        ("people walking left after walking away", {5: [(1, 6, 12)]}),
        ("men after women leave", {3: [(1, 4, 12)]}),
        ("men after children appear", {}),
        ("people next to men", {4: WHOLE, 5: [(1, 4, 5)]}),
        ("men to the left of women", {3: [(1, 2, 4)]}),
        ("people except people walking", {1: [(1, 4, 12)], 2: [(1, 0, 4)]}),
    ],
)
def test_people_under_a_fixed_camera(text, expected):
    assert spans(text, SQUARE, PEOPLE, men=[3], women=[2], children=[]) == expected


def test_each_view_has_its_own_left_and_all_agree_on_who_moves():
    scene = scene_of(6, "gate.mp4", "north_lobby.mp4")
    far_and_head_on = seen(scene, {1: [(0, 1, 70), (6, 1, 64)]})
    tracks = Tracks.concat([far_and_head_on, seen(scene, {1: [(0, -1, 15), (6, -7, 15)]}, 1)])
    assert spans("people walking", scene, tracks) == {1: [(1, 0, 6), (2, 0, 6)]}
    assert spans("people on the left", scene, tracks) == {1: [(2, 0, 6)]}
    assert spans("people in the lobby camera", scene, tracks) == {1: [(2, 0, 6)]}
    assert spans("people on the left in view 1", scene, tracks) == {}


def ego_motion(scene, zoom, pan=0.0):
    view, middle = scene.views[0], np.array([WIDTH, HEIGHT]) / 2
    frames, back = np.arange(1, len(view) + 1, 2), np.exp(-2 * zoom / RATE)
    steps = np.tile([back, *((1 - back) * middle - (2 * pan / RATE, 0))], (len(frames), 1))
    steps[:: 4 if zoom else len(steps)] = STILL  # at speed, the flow is lost now and then
    return EgoMotion.of_steps(view, frames, steps)


def test_a_camera_that_pans_moves_nobody():
    scene = scene_of(5, "panning.mp4")
    tracks = seen(scene, {1: [(0, 4, 12), (5, 4, 12)], 2: [(0, -4, 12), (5, 3, 12)]}, pan=-80)
    assert spans("people standing", scene, tracks, ego_motion(scene, 0, -80)) == {1: [(1, 0, 5)]}


@pytest.mark.parametrize("background", [20, 30, 45])
def test_cars_from_a_car_whatever_the_depth_of_the_background(background):
    scene, speed = scene_of(4, "dashboard.mp4"), 10
    starts = {1: (5, 52, 0), 2: (-7, 58, 0), 3: (-3.5, 95, -10), 4: (0, 20, 8), 5: (3, 10, 14)}
    routes = {n: [(0, x, z), (4, x, z + 4 * (own - speed))] for n, (x, z, own) in starts.items()}
    tracks, ego = seen(scene, routes, size=(1.8, 1.5)), ego_motion(scene, speed / background)
    for text, ids in [
        ("parked cars", [1, 2]),
        ("cars driving toward us", [3]),
        ("cars driving away from us", [4, 5]),
        ("cars faster than ours", [5]),
        ("cars in front of ours", [4]),
        ("cars on the right", [1, 5]),
    ]:
        assert spans(text, scene, tracks, ego, "car") == {n: [(1, 0, 4)] for n in ids}, text


def test_a_parked_car_has_the_direction_that_it_faces():
    scene = scene_of(3, "street.mp4")
    routes = {
        1: [(0, 4, 20), (3, 4, 20)],
        2: [(0, 7, 20), (3, 7, 20)],
        3: [(0, -3, 50), (3, -3, 20)],
    }
    tracks = seen(scene, routes, size=(1.8, 1.5))
    looks = {"a car facing the camera": [1], "a car facing away from the camera": [2, 3]}
    for text, ids in ("oncoming cars", {1, 3}), ("cars in the same direction", {2}):
        assert {*rows(text, scene, tracks, None, "car", **looks).ids} == ids


@pytest.mark.parametrize("text", ["people standing", "people stopping", "people walking together"])
def test_a_long_recording_is_read_in_windows_to_the_same_answer(text, monkeypatch):
    scene, rng = scene_of(120, "day.mp4"), np.random.default_rng(0)
    stops = {n: rng.uniform((-3, 10), (3, 14), (15, 2)).repeat(2, axis=0) for n in range(1, 5)}
    tracks = seen(scene, {n: np.c_[np.linspace(0, 120, 30), own] for n, own in stops.items()})
    windows = [tracks[tracks.frames // 150 == number] for number in range(9)]
    stored = StoredTracks.of(lambda _: iter(windows), tracks.tracklets(), "")
    whole, parted = (RowSet.of(rows(text, scene, each)).holds(tracks) for each in (tracks, stored))
    assert 0.01 < whole.mean() < 0.99 and (whole != parted).mean() < 0.005

    sizes, holds = [], PREDICATES.module_dict["standing"]
    monkeypatch.setitem(
        PREDICATES.module_dict, "standing", lambda p: sizes.append(len(p)) or holds(p)
    )
    rows("people standing", scene, stored)
    assert max(sizes) < len(tracks) / 3


def test_a_registered_predicate_is_read_and_judged(monkeypatch):
    monkeypatch.setitem(PREDICATES.module_dict, "lying", None)
    monkeypatch.setitem(WORDINGS, "lying", "")

    @predicate("lying", "lying down", "on the floor")
    def lying(paths):
        return paths.rows.boxes[:, 2] - paths.rows.boxes[:, 0] > paths.heights

    fallen = seen(SQUARE, {6: [(3, -1, 9), (9, -1, 9)]}, size=(1.7, 0.4))
    tracks = Tracks.concat([PEOPLE, fallen])
    assert spans("someone Lying-Down on the left", SQUARE, tracks) == {6: [(1, 3, 9)]}
    assert 6 not in spans("people who are not on the floor", SQUARE, tracks)


@pytest.mark.parametrize("name", sorted(PREDICATES.module_dict))
def test_a_glimpse_or_an_empty_scene_upsets_no_predicate(name):
    others = Request((Term("men"),)) if name.endswith((" to", " of")) else None
    condition = Condition(
        name, {"in view": "1", "at": 1.0, "before": 1.0, "after": 1.0}.get(name), others
    )
    request = Request((Term("people", (Clause(((condition,),)),)),))
    for tracks in (PEOPLE[:0], PEOPLE[:1], replace(PEOPLE[:3], boxes=np.zeros((3, 4)))):
        everyone = RowSet.of(tracks.tracklets())
        looks = defaultdict(lambda everyone=everyone: everyone)
        chosen = RowChooser(SQUARE, tracks, lambda _: EgoMotion.fixed(), looks).rows(request)
        assert not len((chosen - everyone).tracklets())


def test_row_sets_combine_as_masks_do():
    rng = np.random.default_rng(0)
    views, frames, ids = np.indices((3, 20, 3)).reshape(3, -1)
    tracks = Tracks.build(views, frames, ids, np.zeros((len(ids), 4)))
    for first, second in rng.random((30, 2, len(tracks))) < rng.random((30, 2, 1)):
        one, other = (RowSet.of(tracks[mask].tracklets()) for mask in (first, second))
        for rows, mask in [
            (one & other, first & second),
            (one | other, first | second),
            (one - other, first & ~second),
        ]:
            assert (RowSet.of(rows.tracklets()).holds(tracks) == mask).all()
