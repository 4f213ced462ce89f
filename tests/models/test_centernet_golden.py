import numpy as np
import pytest
import torch
from crtracker_golden import authors_weights, golden_frame, sampled, uniform
from mmengine import Config

from mmcrmot.converters.crtracker_network import network_key
from mmcrmot.paths import config_dir
from mmcrmot.registry import MODELS
from mmcrmot.structures import Frame

pytestmark = pytest.mark.reference
EMBEDDINGS = {"single_view": "single_view_id", "cross_view": "id", "full": "text_id"}


@pytest.fixture(scope="module")
def golden(test_data):
    return np.load(test_data / "golden/dla34.npz")


@pytest.fixture(scope="module")
def weights(test_data):
    return authors_weights(test_data / "reference/keys_crtracker.txt")


@pytest.fixture(scope="module")
def detector(weights):
    config = Config.fromfile(config_dir() / "_base_/models/centernet_dla34.py").model.detector
    detector = MODELS.build(config | dict(max_detections=20))
    detector.load_state_dict({network_key(k): x for k, x in weights.items() if network_key(k)})
    return detector.eval().requires_grad_(False)


def test_the_rule_makes_the_reference_weights(golden, weights):
    values = [weights[key].flatten().double() for key in golden["weight_keys"]]
    stats = [(tensor[0], tensor[-1], tensor.abs().mean()) for tensor in values]
    np.testing.assert_allclose(stats, golden["weight_stats"], atol=1e-7)


def test_only_weights_without_effect_are_left_out(weights):
    unused = [key for key in weights if not network_key(key)]
    assert {key.rsplit(".", 1)[0] for key in unused} == {
        "base.fc",
        *(f"base.level{level}.project.{layer}" for level in (3, 4) for layer in (0, 1)),
    }
    assert len(set(map(network_key, weights)) - {None}) + len(unused) == len(weights)


def test_every_stage_matches(golden, detector):
    stages = {}

    def record(name, module, pick=lambda output: output):
        return module.register_forward_hook(lambda *call: stages.update({name: pick(call[2])}))

    trunk = detector.backbone.network
    hooks = [record(f"level{level}", trunk[f"level{level}"]) for level in range(6)]
    for index, stage in enumerate(reversed(detector.neck.stages)):
        hooks.append(record(f"up{index}", stage, lambda maps: maps[-1]))
    images = torch.from_numpy((uniform("input", (2, 3, 96, 160)) + 1) / 2).float()
    features = stages["feature"] = detector.neck(detector.backbone(images))
    for hook in hooks:
        hook.remove()
    for ours, theirs in EMBEDDINGS.items():
        stages[theirs] = detector.reid_heads[ours].dense(features)

    assert len(stages) == 13
    for name, output in stages.items():
        np.testing.assert_allclose(sampled(output), golden[name], atol=5e-4, err_msg=name)
    for ours, theirs in {"heatmap": "hm", "edges": "wh", "offset": "reg"}.items():
        output = getattr(detector.head, ours).dense(features)
        np.testing.assert_allclose(output, golden[theirs], atol=5e-4, err_msg=ours)


def test_a_whole_frame_matches(golden, detector):
    image = golden_frame("frame")
    rows = detector.letterbox(image).fit(image)[::76].transpose(2, 0, 1)
    np.testing.assert_array_equal(rows, golden["frame_letterbox_rows"])

    (found,) = detector.detect([Frame(0, 1, image)])
    # Two scores nearly tie, so rows are paired by place.
    order = np.abs(golden["frame_boxes"][:, None] - found.boxes).sum(axis=2).argmin(axis=1)
    assert sorted(order) == list(range(20))
    np.testing.assert_allclose(found.boxes[order], golden["frame_boxes"], atol=0.01)
    np.testing.assert_allclose(found.scores[order], golden["frame_scores"], atol=1e-4)
    for ours, theirs in EMBEDDINGS.items():
        np.testing.assert_allclose(
            found.embedding(ours)[order], golden[f"frame_{theirs}"], atol=1e-4
        )
