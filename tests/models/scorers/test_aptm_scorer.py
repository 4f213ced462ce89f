import numpy as np
import pytest
import torch
from PIL import Image
from tiny_aptm import scorer_config, tiny_network
from torch.nn.functional import normalize

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.language import parse
from mmcrmot.models.scorers.crtracker.prompts import AttributePrompts, Condition, PromptTable
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections

VARIANTS = {"aptm_scorer": 256, "aptm_paper_scorer": 512}
TEXTS = ["A man in a red coat.", "a woman with no cap, in red or blue trousers", "a person"]


def build(name, folder):
    torch.manual_seed(0)
    scorer = MODELS.build(scorer_config(name) | {"network": tiny_network(folder)})
    scorer.load_state_dict(scorer.state_dict())
    return scorer


def people(count, channels):
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 60, (count, 2))
    crops = [rng.integers(0, 256, (*size, 3), np.uint8) // rng.choice([1, 4]) for size in sizes]
    embeddings = {"full": normalize(torch.tensor(rng.normal(size=(count, channels)))).numpy()}
    detections = Detections.build(0, 1, [[0, 0, 1, 1]] * count, embeddings=embeddings)
    return [crop.astype(np.uint8) for crop in crops], detections


def scores(scorer, crops, detections, texts):
    return scorer.score(scorer.encode(crops, detections), scorer.encode_texts(texts))


@pytest.mark.parametrize("name", VARIANTS)
def test_a_score_does_not_depend_on_the_other_crops_and_sentences(name, tmp_path):
    scorer, (crops, detections) = build(name, tmp_path), people(9, VARIANTS[name])
    texts = [*TEXTS, *(f"a man in a {c} {n}" for c in ("yellow", "purple") for n in "abcdefgh")]
    texts += [f"{word} " * 50 for word in ("man", "red", "bag", "cap")] + TEXTS
    assert len(scorer.encode_texts(texts).prompts) > 1
    together = scores(scorer, crops, detections, texts)
    for row, column in [(0, 0), (3, 1), (8, 10), (5, 22), (4, 23)]:
        alone = scores(scorer, [crops[row]], detections[[row]], [texts[column]])
        assert alone.item() == pytest.approx(together[row, column], abs=1e-5)


def test_the_paper_variant_follows_equations_5_and_9(tmp_path):
    scorer, (crops, detections) = build("aptm_paper_scorer", tmp_path), people(3, 512)
    text = "A man in a red coat, carrying a bag."
    projection = scorer.feature_fusion.projection.weight.detach()
    full = normalize(torch.tensor(detections.embedding("full")) @ projection.T)
    text_score = (full + 0.01 * scorer.image_features(crops)) @ scorer.text_features([text]).T
    network = scorer.network
    prompts = network.encode_texts(["a person wearing a red coat", "a person carrying a bag"])
    logits = network.match_logits(prompts, network.encode_images(crops))
    expected = text_score + 0.1 * logits.mean(dim=1, keepdim=True).exp()
    np.testing.assert_allclose(scores(scorer, crops, detections, [text]), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "learned"),
    [("aptm_scorer", []), ("aptm_paper_scorer", ["feature_fusion.projection.weight"])],
)
def test_every_parameter_is_aptms_or_is_trained_by_the_referring_logits(name, learned, tmp_path):
    scorer, (crops, detections) = build(name, tmp_path).train(), people(3, VARIANTS[name])
    assert not any(module.training for module in scorer.network.modules())
    embeddings = torch.tensor(7 * detections.embedding("full"), requires_grad=True)
    fused = scorer.fuse(scorer.image_features(crops), embeddings)
    np.testing.assert_allclose(fused.detach(), scorer.encode(crops, detections)["fused"], atol=1e-6)
    logits = fused @ scorer.text_features([*TEXTS, ""]).T
    torch.nn.functional.cross_entropy(logits, torch.arange(3)).backward()
    assert embeddings.grad.abs().sum() > 0
    own = {key: p for key, p in scorer.named_parameters() if not key.startswith("network.")}
    assert list(own) == learned
    assert all(parameter.grad.abs().sum() > 0 for parameter in own.values())
    assert not any(parameter.requires_grad for parameter in scorer.network.parameters())


def test_random_aptm_weights_are_pointed_out(tmp_path):
    scorer = MODELS.build(scorer_config() | {"network": tiny_network(tmp_path)})
    scorer.load_state_dict({}, strict=False)
    with pytest.warns(InputWarning, match="random weights"):
        scorer.image_features(people(1, 256)[0])


def test_bad_input_is_refused(tmp_path):
    scorer = build("aptm_scorer", tmp_path)
    scorer.check_texts(["red " * 55])
    with pytest.raises(InputError, match=r"57 tokens.*at most 56"):
        scorer.check_texts(["red " * 56])
    with pytest.raises(InputError, match="ProjectedFeatureFusion"):
        scorer.encode(*people(1, 512))


def test_crops_have_rounded_corners_and_are_black_outside(tmp_path):
    scorer, rng = build("aptm_scorer", tmp_path), np.random.default_rng(0)
    image = rng.integers(1, 256, (30, 40, 3), np.uint8)
    for _ in range(300):
        start = rng.integers(-50, 90, 2) / 2
        box = np.concatenate([start, start + rng.integers(4, 30, 2) / 2])
        # Halves go to the even side, as in the release. Pillow's own rule varies by version.
        expected = Image.fromarray(image).crop([round(corner) for corner in box])
        np.testing.assert_array_equal(scorer.crop(image, box), expected)
    assert scorer.crop(image, np.array([5, 5, 5.2, 5.2])).shape == (1, 1, 3)
    assert scorer.crop(image, np.array([-1e9, -1e9, 1e9, 1e9])).shape == (90, 120, 3)


def test_attribute_prompts_state_one_attribute_each_and_keep_the_logic():
    conditions, text = (
        AttributePrompts().conditions,
        "A blonde woman on a bike, without a red or blue bag",
    )
    for condition, mention in zip(conditions(text), parse(text).features, strict=True):
        assert condition.negated == mention.negated
        assert [parse(p).features for p in condition.prompts] == [(o,) for o in mention.options]
    assert conditions("Somebody running") == [Condition(("Somebody running",))]


def test_alternatives_take_the_best_logit_and_negation_reverses_it():
    a, not_b_or_c = Condition(("a",)), Condition(("b", "c"), negated=True)
    table = PromptTable([[a], [a, not_b_or_c]])
    assert table.prompts == ["a", "b", "c"]
    assert table.combine(torch.tensor([[4.0, -1.0, 2.0]])).tolist() == [[4, 1]]


@pytest.mark.cuda
@pytest.mark.parametrize("name", VARIANTS)
def test_cuda_matches_the_cpu(name, tmp_path):
    scorer, (crops, detections) = build(name, tmp_path), people(9, VARIANTS[name])
    expected = scores(scorer, crops, detections, TEXTS)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        actual = scores(scorer.cuda(), crops, detections, TEXTS)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_scores_stay_the_same_where_only_one_crop_fits_in_memory(tmp_path):
    scorer, (crops, detections) = build("aptm_scorer", tmp_path), people(9, 256)
    wanted = scores(scorer, crops, detections, TEXTS)

    def cramp(_, inputs):
        if len(inputs[-1]) > 1:
            raise torch.OutOfMemoryError

    for encoder in (scorer.network.image_encoder, scorer.network.cross_encoder):
        encoder.register_forward_pre_hook(cramp)
    np.testing.assert_allclose(scores(scorer, crops, detections, TEXTS), wanted, atol=1e-4)
