"""Crop datasets, the P-by-K sampler and the metric."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from mmengine.dataset import DefaultSampler
from tiny_crtracker import COLOURS, write_scene
from tiny_reid import write_market

from mmcrmot.datasets.market1501 import Market1501
from mmcrmot.datasets.pk_sampler import PKSampler
from mmcrmot.datasets.scene_crops import SceneCrops
from mmcrmot.errors import InputError
from mmcrmot.evaluation.reid import ReIDMetric


def test_markets_layout_without_its_junk(tmp_path):
    write_market(tmp_path, people=3)
    gallery = tmp_path / "bounding_box_test"
    for name in ("-1_c1s1_000401_03.jpg", "Thumbs.db", "._0004_c1s1_000001_00.jpg"):
        (gallery / name).write_text("")
    samples = [
        one["data_samples"] for one in map(Market1501(tmp_path, "test").__getitem__, range(12))
    ]
    assert [(s.identity, s.camera) for s in samples if s.is_query] == [(0, 1), (1, 1), (2, 1)]
    assert [s.camera for s in samples if s.in_gallery] == [1, 2, 2] * 3
    assert Market1501(tmp_path, "train").num_identities == 3

    (gallery / "holiday.jpg").write_text("")
    with pytest.raises(InputError, match=r"holiday\.jpg must be named by person and camera"):
        Market1501(tmp_path, "test")
    with pytest.raises(InputError, match="found no crops"):
        Market1501(tmp_path / "absent", "train")


def test_scenes_give_clear_crops_and_share_no_person(tmp_path):
    for name in ("hall", "yard"):
        write_scene(tmp_path / name)
    with (tmp_path / "yard/gt/view1.txt").open("a") as file:
        # One is mostly outside the picture, and two hide each other.
        file.writelines(
            f"1,{row},1,-1,-1,-1\n" for row in ("7,90,0,20,9", "8,0,50,9,9", "9,1,50,9,9")
        )
    crops = SceneCrops({"type": "OwnScenes", "data_root": str(tmp_path)}, crops_per_track=3)
    tracks = Counter(zip(crops.identities.tolist(), crops.cameras.tolist(), strict=True))
    assert tracks == {(3 * (camera // 2) + n, camera): 3 for camera in range(4) for n in range(3)}
    for index, person in enumerate(crops.identities):
        colour = crops[index]["inputs"].mean(axis=(0, 1))
        assert colour == pytest.approx(COLOURS[person % 3 + 1], abs=25)


def batches(identities, batch_size, crops, epoch=0):
    class People(list):
        pass

    dataset = People(identities)
    dataset.identities = np.array(identities)
    sampler = DefaultSampler(dataset, seed=1)
    sampler.set_epoch(epoch)
    return [[index for index, _ in batch] for batch in PKSampler(sampler, batch_size, crops)]


@pytest.mark.parametrize("seed", range(20))
def test_a_batch_has_p_people_with_k_crops_that_repeat_only_if_they_must(seed):
    rng = np.random.default_rng(seed)
    identities = rng.permutation([0, 1, *rng.integers(rng.integers(2, 30), size=60)])
    people, crops = rng.integers(2, 6, 2).tolist()
    drawn = batches(identities, people * crops, crops)
    assert 0 <= sum(map(len, drawn)) - len(identities) < people * crops
    for batch in drawn:
        counts = Counter(identities[batch])
        assert list(counts.values()) == [crops] * min(people, len(set(identities)))
        assert len(set(batch)) == sum(min(crops, sum(identities == one)) for one in counts)
    assert drawn == batches(identities, people * crops, crops)
    assert drawn != batches(identities, people * crops, crops, epoch=1)


@pytest.mark.parametrize(("people", "size", "crops"), [(1, 8, 4), (5, 4, 4), (5, 9, 4), (5, 8, 1)])
def test_batches_without_triplets_are_refused(people, size, crops):
    with pytest.raises(InputError, match="two"):
        batches(list(range(people)) * 4, size, crops)


def score(samples):
    metric = ReIDMetric()
    metric.process(None, [vars(sample) for sample in samples])
    return metric.evaluate(len(samples))


def random_samples(seed):
    rng = np.random.default_rng(seed)
    return [
        SimpleNamespace(
            embedding=rng.normal(size=3),
            identity=rng.integers(40),
            camera=rng.integers(3),
            is_query=number < 300,
            in_gallery=number >= 270,
        )
        for number in range(400)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_metric_follows_the_protocol_query_by_query(seed):
    samples, firsts, precisions = random_samples(seed), [], []
    for query in (one for one in samples if one.is_query):
        gallery = [
            one
            for one in samples
            if one.in_gallery and (one.identity, one.camera) != (query.identity, query.camera)
        ]
        gallery.sort(key=lambda one: -one.embedding @ query.embedding)
        hits = np.array([one.identity == query.identity for one in gallery])
        if hits.any():
            firsts.append(hits.argmax())
            precisions.append(np.mean([hits[: at + 1].mean() for at in np.flatnonzero(hits)]))
    firsts = np.array(firsts)
    assert score(samples) == pytest.approx(
        {
            "reid/rank1": 100 * np.mean(firsts < 1),
            "reid/rank5": 100 * np.mean(firsts < 5),
            "reid/mAP": 100 * np.mean(precisions),
        }
    )


def test_one_vector_for_all_finds_nobody_and_one_camera_cannot_be_scored():
    samples = random_samples(0)
    for sample in samples:
        sample.embedding = np.ones(3)
    assert score(samples)["reid/rank5"] == 0
    for sample in samples:
        sample.camera = 0
    with pytest.raises(InputError, match="two cameras"):
        score(samples)
