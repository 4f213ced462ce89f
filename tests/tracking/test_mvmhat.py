from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from blank_scene import blank_scene

from mmcrmot.errors import InputError
from mmcrmot.structures import Detections, Observation, Step
from mmcrmot.structures.boxes import xywh_to_xyxy
from mmcrmot.structures.tracks import NO_SOURCE
from mmcrmot.tracking.mvmhat.associator import MvMHAT, link_views
from mmcrmot.tracking.mvmhat.deepsort import Gallery

CASES = ["clean", "busy", "four_views", "long_gap", "blind_first", "lone_first"]


def in_frame(detections, view, frame):
    return detections[(detections.views == view) & (detections.frames == frame)]


def unit(rows):
    rows = np.asarray(rows, np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def run(associator, detections, views, frames):
    """`frames` are the steps' frame numbers, or what each step's views show."""
    steps = [f if isinstance(f, dict) else dict.fromkeys(range(views), f) for f in frames]
    observations = []
    for tick, shown in enumerate(steps):
        found = Detections.concat(in_frame(detections, *pair) for pair in shown.items())
        observations.append(Observation(Step(tick, tick / 25, shown), found))
    scene = blank_scene(views, max(max(shown.values()) for shown in steps))
    return associator.associate(scene, observations).sorted()


def golden_case(test_data, case):
    golden = np.load(test_data / "golden/association.npz")
    rows = golden[f"{case}_dets"]
    detections = Detections.build(
        rows[:, 1],
        rows[:, 0],
        xywh_to_xyxy(rows[:, 2:6]),
        rows[:, 6],
        uids=np.arange(len(rows)),
        embeddings={f"{k}_view": unit(golden[f"{case}_{k}"]) for k in ("single", "cross")},
    )
    return detections, golden[f"{case}_links"], golden[f"{case}_tracks"]


@pytest.mark.reference
@pytest.mark.parametrize("case", CASES)
def test_links_equal_the_release(test_data, case):
    detections, expected, _ = golden_case(test_data, case)
    links = set()
    for frame in np.unique(detections.frames):
        for a, b in permutations(np.unique(detections.views), 2):
            own, other = (in_frame(detections, v, frame).embedding("cross_view") for v in (a, b))
            links |= {(frame, a, i, b, j) for i, j in zip(*link_views(own, other), strict=True)}
    assert links == set(map(tuple, expected))


@pytest.mark.reference
@pytest.mark.parametrize("case", CASES)
def test_tracks_equal_the_release(test_data, case):
    detections, _, expected = golden_case(test_data, case)
    last = int(max(detections.frames.max(), expected[:, 0].max()))
    tracks = run(MvMHAT(), detections, detections.views.max() + 1, range(1, last + 1))
    tracks = tracks[np.lexsort((tracks.boxes[:, 0], tracks.views, tracks.frames))]
    expected = expected[np.lexsort(expected[:, [3, 1, 0]].T)]
    ages = tracks.frames - detections.frames[tracks.sources]
    actual = np.column_stack([tracks.frames, tracks.views, tracks.boxes, ages])
    np.testing.assert_allclose(actual, np.delete(expected, 2, axis=1), rtol=0, atol=1e-6)
    renaming = set(zip(tracks.ids, expected[:, 2], strict=True))
    assert len(renaming) == len(set(tracks.ids)) == len(set(expected[:, 2]))


def walkers(views, frames, people=3):
    """People who walk one pixel a frame. A row's score tells its frame."""
    frame, view, person = np.meshgrid(frames, range(views), range(people), indexing="ij")
    frame, view, person = frame.ravel(), view.ravel(), person.ravel()
    boxes = np.array([0, 0, 60, 160]) + (200 * person + frame)[:, None] * [1, 0, 1, 0]
    looks = {"appearance": np.eye(people)[person]}
    return Detections.build(view, frame, boxes, frame / 100, True, range(len(frame)), looks)


def by_appearance(**options):
    return MvMHAT(single_view="appearance", cross_view="appearance", **options)


def test_a_missed_track_coasts_once_on_its_last_detection():
    detections = walkers(1, range(1, 6), people=1)
    tracks = run(by_appearance(), detections, 1, range(1, 10))
    assert tracks.frames.tolist() == [3, 4, 5, 6]
    assert tracks.sources.tolist() == [2, 3, 4, 4]
    assert tracks.scores[-1] == tracks.scores[-2] == pytest.approx(0.05)


def test_skipped_frames_are_interpolated():
    frames = range(1, 42, 5)
    tracks = run(by_appearance(), walkers(2, frames), 2, frames)
    assert len(set(tracks.ids)) == 3
    for identity in set(tracks.ids):
        rows = tracks.of_ids([identity]).in_view(0)
        assert rows.frames.tolist() == list(range(11, 42))
        assert rows.frames[rows.sources != NO_SOURCE].tolist() == list(range(11, 42, 5))
        np.testing.assert_allclose(np.diff(rows.boxes[:, 0]), 1, atol=0.3)


def test_views_may_start_empty_or_end_early():
    steps = [{0: f, 1: f} if f <= 12 else {1: f} for f in range(1, 21)]
    tracks = run(by_appearance(), walkers(2, range(3, 21)), 2, steps)
    assert tracks.in_view(0).frames.max() == 12
    assert set(tracks.ids[tracks.frames == 20]) == set(tracks.in_view(0).ids) == {1, 2, 3}


def test_nobody_and_unsure_boxes_give_no_tracks():
    unsure = walkers(2, range(1, 9))
    unsure = replace(unsure, confident=~unsure.confident)
    for detections in (unsure, Detections.concat([])):
        assert not len(run(by_appearance(), detections, 2, range(1, 9)))


def test_noise_gives_finite_boxes_and_each_id_once_per_frame_and_view():
    rng = np.random.default_rng(0)
    boxes = xywh_to_xyxy(rng.uniform([0, 0, 0.1, 0.1], [10, 10, 60, 60], (900, 4)))
    looks = {"appearance": unit(rng.normal(size=(900, 2)))}
    views, frames = rng.integers(0, 3, 900), rng.integers(1, 61, 900)
    detections = Detections.build(views, frames, boxes, uids=range(900), embeddings=looks)
    tracks = run(by_appearance(gallery_size=4), detections, 3, range(1, 61))
    assert len(set(zip(tracks.views, tracks.frames, tracks.ids, strict=True))) == len(tracks) > 300
    assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()


@pytest.mark.parametrize(("size", "remembered"), [(None, 7), (1, 1), (3, 3), (20, 7)])
def test_a_gallery_remembers_the_latest_embeddings(size, remembered):
    looks = np.eye(7)
    gallery = Gallery(looks[0], size)
    for look in looks[1:]:
        gallery.add(look)
    assert gallery.distances(looks).tolist() == [1] * (7 - remembered) + [0] * remembered


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="'single_view'"):
        run(MvMHAT(), walkers(1, [1, 2]), 1, [1, 2])
    with pytest.raises(InputError, match="gallery_size"):
        MvMHAT(gallery_size=0)
