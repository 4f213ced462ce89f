"""The default config and its real models on real footage: accuracy must not fall.

Each floor lies some points under what was measured, since another processor's rounding moves close
calls. Raise the floors when accuracy rises; `pytest -s` prints the figures.
"""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from media import write_video

from mmcrmot.apis import CRMOTInferencer
from mmcrmot.cli.demo import SENTENCES
from mmcrmot.datasets.own_scenes import OwnScenes, view_sources
from mmcrmot.evaluation import cross_view_score, score_scene, summarise
from mmcrmot.io.views import read_frames

pytestmark = [
    pytest.mark.reference,
    pytest.mark.filterwarnings("ignore::mmcrmot.errors.InputWarning"),
]

#: First and last frame, and the floor of CVIDF1.
CLIPS = {
    "footage/pets09_s2l1": (655, 760, 90),
    "footage/epfl_campus": (1, 250, 90),
    "footage/tud_stadtmitte": (1, 179, 90),
    "more_footage/eth_sunnyday": (276, 354, 75),
}


@pytest.fixture(scope="module")
def inferencer(test_data):
    return CRMOTInferencer(device="cpu")


def labelled_clip(folder, first, last):
    def clipped(tracks):
        return tracks[(tracks.frames >= first) & (tracks.frames <= last)]

    (whole,) = OwnScenes(str(folder)).labelled_scenes()
    queries = [replace(query, tracks=clipped(query.tracks)) for query in whole.labels.queries]
    labels = replace(whole.labels, tracks=clipped(whole.labels.tracks), queries=queries)
    return whole.scene.clip(first, last), labels


@pytest.fixture(scope="module")
def scores(inferencer, test_data):
    found = {}
    for name, (first, last, _) in CLIPS.items():
        scene, labels = labelled_clip(test_data / name, first, last)
        result = inferencer(scene, [query.text for query in labels.queries])
        found[name] = score_scene(result, labels, scene=scene, name=name)
        print(name, summarise([found[name]]))
    return found


def test_the_demo_gives_each_person_one_id(inferencer, test_data):
    result = inferencer(view_sources(test_data / "footage/pose2sim_gym"), SENTENCES)
    assert len(set(result.tracks.ids)) == 3
    (woman,), (man,) = (answer.identities for answer in result.answers)
    assert woman != man
    assert [set(answer.tracks.views) for answer in result.answers] == [{0, 1, 2, 3}] * 2


@pytest.mark.parametrize("name", CLIPS)
def test_people_keep_their_ids(scores, name):
    assert scores[name].everyone.cvidf1 >= CLIPS[name][2]


def test_the_scenes_together_hold_closer_floors(scores):
    figures = summarise(list(scores.values()))
    print(figures)
    assert figures["CVIDF1"] >= 91  # measured: 94
    assert figures["CVRIDF1"] >= 86  # 96; one of the 20 descriptions is worth 5
    assert figures["nobody_correct"] >= 10  # 12 of 15


def test_a_camera_in_night_mode_is_linked_to_a_colour_one(inferencer, test_data, tmp_path):
    first, last = 655, 675  # too short for geometry alone
    scene, labels = labelled_clip(test_data / "footage/pets09_s2l1", first, last)
    night, colour = (list(read_frames(view, range(first, last + 1))) for view in scene.views)
    night = [np.dstack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)] * 3) for image in night]
    videos = [
        write_video(tmp_path / f"{name}.mp4", images, scene.tick_rate)
        for name, images in (("night", night), ("colour", colour))
    ]
    tracks = inferencer(videos, out_dir=tmp_path / "out", video=False).tracks
    renumbered = replace(tracks, frames=tracks.frames + first - 1)
    score = cross_view_score(labels.tracks, renumbered, 2, "paper").cvidf1
    print("night mode", score)
    assert score >= 85  # unlinked views score 70

    # The link can be made again from the index alone.
    for path in (*videos, *tmp_path.glob("out/index/tracks/*/*")):
        path.unlink()
    again = inferencer.query(tmp_path / "out", video=False, device="cpu").tracks
    assert np.array_equal(again.ids, tracks.ids)
