"""The re-identification model, and the ids that it gives to people who pass one at a time."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from mmcrmot.models.encoders.stripes import fit_foreground_probe, pool_stripes
from mmcrmot.structures import Detections, Observation, Scene, Step, Tracks, View
from mmcrmot.tracking import windows
from mmcrmot.tracking.reid_model import UnsupervisedReID
from mmcrmot.tracking.scene_associator import SceneAssociator

SIZE = 32


def stripes_of(people, random, noise=0.6):
    """Features of these people, who differ as much as real ones do."""
    looks = np.random.default_rng(0).normal(size=(people.max() + 1, 4, SIZE))[people]
    return (2 + looks + random.normal(0, noise, looks.shape)) / (5 * SIZE) ** 0.5


def pass_ids(people, period=10, noise=0.6, embed=None):
    """The id of each pass. By default the embedder sees no difference between anybody."""
    random = np.random.default_rng(1)
    times = (period * np.arange(len(people))[:, None] + np.arange(0, 2, 0.5)).ravel()
    scene = Scene((View(Path("street"), 400, 200, Fraction(2), times),))
    stripes = np.repeat(stripes_of(people, random, noise), 4, 0)
    observations = []
    for row, time in enumerate(times):
        vector = embed(random) if embed else np.ones(8)
        box = np.array([0, 40, 50, 160]) + np.array([50, 0, 50, 0]) * (row % 4)
        embeddings = {"appearance": vector[None] / np.linalg.norm(vector)}
        found = Detections.build(0, row + 1, box, uids=row, embeddings=embeddings)
        observations.append(Observation(Step(0, time, {0: row + 1}), found))

    def features(tracks):
        rows = tracks[tracks.detected]
        return {"ids": rows.ids, "views": rows.views, "stripes": stripes[rows.sources]}

    associator = SceneAssociator().with_features(features)
    tracks = Tracks.concat(windows.associate_in_windows(associator, scene, observations)).sorted()
    assert len(tracks) == len(times)
    return tracks.ids[np.argsort(tracks.frames)][::4]


def assert_same_groups(people, ids):
    assert np.array_equal(people[:, None] == people, ids[:, None] == ids)


@pytest.mark.parametrize(
    "embed", [None, lambda random: random.normal(size=8)], ids=["blind", "noisy"]
)
def test_returns_keep_their_ids_despite_a_useless_embedder(embed):
    people = np.append(np.arange(24), np.arange(0, 24, 4))
    assert_same_groups(people, pass_ids(people, embed=embed))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_people_may_come_back_again_and_again(count):
    people = np.tile(np.arange(count), 6)
    assert_same_groups(people, pass_ids(people, noise=0.3))


@pytest.mark.parametrize("count", [2, 5, 150])
def test_strangers_stay_apart_however_many_pass(count):
    assert len(set(pass_ids(np.arange(count)))) >= 0.98 * count


def test_a_return_is_recognised_across_windows_but_not_beyond_the_memory(monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_SIZE", 200)
    people = np.arange(60)
    people[[18, 30, 45]] = people[[8, 20, 0]]  # after 400, 400 and 1800 seconds
    ids = pass_ids(people, period=40, noise=0.3)
    assert (ids[[18, 30, 45]] == ids[[8, 20, 0]]).tolist() == [True, True, False]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["stripes", "parts"])
def test_a_picture_finds_its_person_among_cameras_of_unlike_bias(kind, seed):
    random = np.random.default_rng(seed)
    people = np.repeat(np.arange(20), 2)
    views = people % 2
    biases = random.normal(0, 0.5, (2, 4, SIZE))
    crops = {kind: stripes_of(people, random) + biases[views], "ids": people + 7, "views": views}
    model = UnsupervisedReID.fit(crops)
    ids, gallery = model.embed(crops)
    np.testing.assert_allclose(np.linalg.norm(gallery, axis=1), 1, atol=1e-5)
    pictures = stripes_of(np.arange(20), random) + biases.mean(0)
    found = [ids[(gallery @ model.embed({kind: each[None]})[1][0]).argmax()] for each in pictures]
    assert found == list(range(7, 27))


def test_features_of_another_scorer_give_no_model():
    assert UnsupervisedReID.fit({"other": np.ones((2, 3)), "ids": np.arange(2)}) is None


def test_stripes_follow_the_person_and_not_the_background():
    def tokens_of(pictures):
        """Each patch's colour, and whether it lies where the figures' bodies are drawn."""
        colours = pictures[:, 8::16, 8::16] / 255
        body = np.isin(np.arange(14) % 7, [2, 3, 4])[:, None] * np.ones((len(pictures), 14, 1, 1))
        return np.float32(np.concatenate([colours, body], -1))

    probe = fit_foreground_probe(tokens_of, 224)
    picture = np.zeros((1, 224, 224, 3))
    picture[..., 1] = 255
    picture[:, :, 32:80] = 255, 0, 0
    red, green = pool_stripes(tokens_of(picture)[:, :, :7], probe)[0, :, :2].T
    assert (red > 5 * green).all()
