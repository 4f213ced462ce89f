"""The full-size APTM, through the converter, against outputs of the authors' code."""

import numpy as np
import pytest
import torch
from crtracker_golden import authors_weights, golden_frame, sampled
from tiny_aptm import scorer_config
from torch.nn.functional import normalize

from mmcrmot.converters.aptm import aptm_key
from mmcrmot.converters.keys import convert_file
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections

pytestmark = pytest.mark.reference


@pytest.fixture(scope="module")
def golden(test_data):
    return np.load(test_data / "golden/aptm.npz")


@pytest.fixture(scope="module")
def scorer(test_data, golden, tmp_path_factory):
    weights = authors_weights(test_data / "reference/keys_aptm.txt")
    for key, stats in zip(golden["weight_keys"], golden["weight_stats"], strict=True):
        close(weights[key].flatten()[[0, -1]], stats[:2], 1e-7)
    path = tmp_path_factory.mktemp("aptm") / "checkpoint_best.pth"
    torch.save({"model": weights, "config": {"embed_dim": 256}}, path)
    del weights
    scorer = MODELS.build(scorer_config())
    account = convert_file(path, aptm_key, scorer.network.state_dict())
    path.unlink()
    assert len(account.weights) + len(account.unused) == 629
    assert len(account.weights) == len(golden["weight_keys"])
    scorer.network.load_state_dict(account.weights)
    return scorer.train()  # APTM must ignore this


@pytest.fixture(scope="module")
def crops(scorer, golden):
    return [scorer.crop(golden_frame("frame"), box) for box in golden["boxes"]]


@pytest.fixture(scope="module")
def evidence(scorer, golden, crops):
    embeddings = {"full": normalize(torch.tensor(golden["full_embedding"])).numpy()}
    return scorer.encode(crops, Detections.build(0, 1, golden["boxes"], embeddings=embeddings))


def close(actual, expected, tolerance=1e-4):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def test_image_encoder(scorer, golden, crops, evidence):
    encoder = scorer.network.image_encoder
    pixels = encoder.pixels(crops)
    close(sampled(pixels), golden["pixels"], 1e-5)
    cells = encoder.swin.patch_embed(pixels)
    close(sampled(cells), golden["patch"])
    for index, stage in enumerate(encoder.swin.layers):
        cells = stage.downsample(cells)
        if index:
            close(sampled(cells), golden[f"stage{index - 1}"])
        cells = stage.blocks(cells)
    close(sampled(cells), golden["stage3"])
    close(sampled(torch.tensor(evidence["tokens"])), golden["image_tokens"])
    close(scorer.image_features(crops[:1]), golden["image_feat"][:1], 1e-5)


def test_text_encoder(scorer, golden):
    texts = golden["texts"].tolist()
    for text, ids, mask in zip(texts, golden["input_ids"], golden["attention_mask"], strict=True):
        assert scorer.network.tokenise(text) == ids[mask > 0].tolist()
        assert scorer.network.tokenise(f"{text.capitalize()}.") == ids[mask > 0].tolist()
    (pack,) = scorer.network.encode_texts(texts)
    close(pack.tokens[0], golden["text_tokens"])
    close(scorer.text_features(texts), golden["text_feat"], 1e-5)


def test_cross_encoder_and_scores(scorer, golden, evidence):
    texts = scorer.encode_texts(golden["texts"].tolist())
    tokens, cross_encoder = torch.tensor(evidence["tokens"]), scorer.network.cross_encoder
    close(cross_encoder.summarise(texts.prompts[0], tokens).transpose(0, 1), golden["cross_cls"])
    close(cross_encoder(texts.prompts[0], tokens).transpose(0, 1), golden["itm_logits"])
    close(scorer.network.match_logits(texts.prompts, tokens).T, golden["score_attr"])
    close(texts.features.numpy() @ evidence["fused"].T, golden["score_text"], 1e-5)
    close(scorer.score(evidence, texts).T, golden["score_fused"])
