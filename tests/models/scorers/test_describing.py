import numpy as np
import pytest
import toy
from tiny_hub import write_siglip

from mmcrmot.apis import CRMOTInferencer
from mmcrmot.models.encoders.part_encoder import PartEncoder
from mmcrmot.models.scorers.base import Scorer
from mmcrmot.pipeline.crop_encoding import Crop, encode_crops
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections
from mmcrmot.structures.table import joined_columns


class PartnerScorer(Scorer):
    """Its evidence is each crop, and the one that came with it."""

    takes_pairs = True
    encode_texts = score = None

    def encode(self, crops, detections):
        own = np.array(crops)
        return {"own": own, "partner": own.reshape(-1, 2)[:, ::-1].ravel()}


@pytest.mark.parametrize("seed", range(10))
def test_each_crop_is_described_once_beside_its_own_identity_and_view(seed):
    random = np.random.default_rng(seed)
    count = random.integers(1, 60)
    ids, views = random.integers(1, 6, count), random.integers(0, 3, count)
    cuts = [
        Crop(n, Detections.build(views[n], 1, np.ones((1, 4)), uids=n), ids[n])
        for n in range(count)
    ]
    evidence = joined_columns(encode_crops(PartnerScorer(), cuts))
    assert sorted(evidence["uids"]) == list(range(count))
    assert (evidence["own"] == evidence["uids"]).all()
    for rows in (evidence["own"], evidence["partner"]):
        assert (ids[rows] == evidence["ids"]).all()
        assert (views[rows] == evidence["views"]).all()
    odd_groups = (np.bincount(3 * ids + views) % 2).sum()
    assert (evidence["own"] == evidence["partner"]).sum() == odd_groups


@pytest.mark.parametrize("kind", ["parts", "stripes"])
def test_tall_crops_share_a_pass_and_wide_ones_do_not(tmp_path, kind):
    encoder, random = PartEncoder(write_siglip(tmp_path, width=32)), np.random.default_rng(0)
    tall, wide = (random.integers(0, 256, (3, *size, 3), np.uint8) for size in ((40, 16), (16, 40)))
    first = encoder.encode_pairs([wide[0], wide[1], tall[0], tall[1]])[kind]
    second = encoder.encode_pairs([tall[0], tall[2], wide[0], wide[2]])[kind]
    np.testing.assert_allclose(first[0], second[2], atol=1e-5)
    assert np.abs(first[2] - second[0]).max() > 1e-4
    np.testing.assert_allclose(first[2:], encoder.encode_pairs(tall[:2])[kind], atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(first, axis=-1), 1, atol=1e-5)


@MODELS.register_module()
class CensusScorer(toy.ToyScorer):
    """Its score is the number of crops that it was shown at once."""

    takes_pairs = judges_identities = True

    def score(self, evidence, texts):
        return np.full((len(evidence["uids"]), 1), len(evidence["uids"]), float)


def test_a_scorer_of_identities_sees_every_row_at_once(tmp_path):
    options = {"model.scorer.type": "CensusScorer", "model.picker.type": "EveryRow"}
    inferencer = CRMOTInferencer(toy.write_config(tmp_path), cfg_options=options, device="cpu")
    result = inferencer(toy.write_scene(tmp_path), ["red"])
    detected = (result.tracks.sources >= 0).sum()
    assert detected > 8 and set(result.answers[0].identities.values()) == {detected}
