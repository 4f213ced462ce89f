"""The authors' outputs, ids, losses and gradients, from their weights through the converter."""

import argparse
import copy

import numpy as np
import pytest
import torch
from media import write_images
from mmengine import Config
from mmengine.structures import InstanceData
from rmot_golden import golden_weight, key_shapes, original_key

from mmcrmot.converters.rmot import convert_rmot, rmot_key
from mmcrmot.io.views import open_scene
from mmcrmot.models.rmot.propagation import FittingTracks
from mmcrmot.paths import config_dir
from mmcrmot.registry import MODELS
from mmcrmot.structures.boxes import xyxy_to_xywh
from mmcrmot.structures.clips import ClipSample
from mmcrmot.structures.data_sample import SceneSample

pytestmark = pytest.mark.reference

FAMILIES = ["transrmot", "temprmot"]
UNRESIZED = {"model.data_preprocessor.short_side": 90}
OPTIONS = {
    "transrmot": UNRESIZED | {"model.propagation.drop_rate": 0, "model.propagation.false_rate": 0},
    "temprmot": UNRESIZED
    | {
        "model.network.temporal.memory.train_length": 5,
        "model.network.temporal.temporal_decoder.dropout": 0,
        "model.network.temporal.object_decoder.dropout": 0,
    },
}


@pytest.fixture(scope="module")
def all_weights(test_data):
    """TempRMOT's, which include TransRMOT's."""
    shapes = key_shapes(test_data, "temprmot")
    return {key: golden_weight(key, shape) for key, shape in shapes.items()}


def build(family, weights, folder, options=None):
    config = Config.fromfile(config_dir() / "_base_" / "models" / f"{family}_r50.py")
    config.merge_from_dict(OPTIONS[family] | (options or {}))
    model = MODELS.build(config.model)
    path = folder / "authors.pth"
    torch.save({"model": weights, "epoch": 99, "args": argparse.Namespace(lr=1e-4)}, path)
    model.load_state_dict(convert_rmot(config.model, path).weights)
    path.unlink()
    return model.eval()


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def weights(family, all_weights, test_data):
    return {key: all_weights[key] for key in key_shapes(test_data, family)}


@pytest.fixture(scope="module")
def model(family, weights, tmp_path_factory):
    return build(family, weights, tmp_path_factory.mktemp(family))


def load(test_data, name):
    return dict(np.load(test_data / "golden" / f"{name}.npz"))


def close(actual, expected, tolerance):
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=0, atol=tolerance)


class RecordingLifeCycle:
    """The model's own rules, which note the ids and misses that they hand out."""

    def __init__(self, rules):
        self.rules, self.queries = rules, []

    def __getattr__(self, name):
        return getattr(self.rules, name)

    def step(self, queries, scores, started):
        queries, started = self.rules.step(queries, scores, started)
        self.queries.append(queries)
        return queries, started


def follow(model, frames, sentence, folder, monkeypatch):
    """The scene's result, each frame's network output, and its queries after the life cycle."""
    outputs, decode = [], model.network.decode

    def recording_decode(*arguments):
        outputs.extend(decode(*arguments))
        return outputs[-1:]

    monkeypatch.setattr(model.network, "decode", recording_decode)
    monkeypatch.setattr(model, "life_cycle", RecordingLifeCycle(model.life_cycle))
    sample = SceneSample(scene=open_scene([write_images(folder, frames)]), texts=[str(sentence)])
    (sample,) = model.eval().test_step({"inputs": None, "data_samples": [sample]})
    return sample.result, outputs, model.life_cycle.queries


def joined(parts, name):
    return torch.cat([getattr(part, name) for part in parts]).numpy()


def check_predictions(predictions, golden, prefix=""):
    close(joined(predictions, "logits"), golden[f"{prefix}logit"], 1e-3)
    close(joined(predictions, "refer_logits"), golden[f"{prefix}refer"], 1e-3)
    close(joined(predictions, "boxes"), golden[f"{prefix}box"], 1e-4)


def test_the_weights_and_their_number_are_the_authors(family, weights, model, test_data):
    sums = [float(tensor.double().sum()) for tensor in weights.values()]
    close(sums, load(test_data, f"{family}_infer")["weight_sums"], 1e-3)
    # The authors also count, as trainable, a norm and a fusion module that nothing uses.
    expected = {"transrmot": 42_792_998 - 512, "temprmot": 49_641_516 - 512 - 263_168}[family]
    assert sum(p.numel() for p in model.parameters() if p.requires_grad) == expected


def test_inference(family, model, test_data, tmp_path, monkeypatch):
    golden = load(test_data, f"{family}_infer")
    sentence = str(golden["sentence"])
    assert model.network.text_encoder.tokenizer.encode(sentence) == golden["input_ids"].tolist()
    result, outputs, queries = follow(model, golden["frames"], sentence, tmp_path, monkeypatch)

    assert [len(frame) for frame in queries] == golden["num_queries"].tolist()
    check_predictions([output.final for output in outputs], golden)
    if family == "temprmot":
        check_predictions([output.layers[-1] for output in outputs], golden, "dec_")
    assert joined([output.queries for output in outputs], "ids").tolist() == list(golden["ids_in"])
    assert joined(queries, "ids").tolist() == golden["ids"].tolist()
    assert joined(queries, "misses").tolist() == golden["miss"].tolist()

    rows = golden["rows"][np.lexsort(golden["rows"][:, 1::-1].T)]
    tracks = result.answers[0].tracks
    assert np.column_stack([tracks.frames, tracks.ids]).tolist() == rows[:, :2].tolist()
    close(xyxy_to_xywh(tracks.boxes), rows[:, 2:], 0.02)


def test_weights_with_track_attention(all_weights, test_data, tmp_path, monkeypatch):
    shapes = key_shapes(test_data, "transrmot")
    weights = {key: all_weights[key] for key in shapes}
    for key, shape in shapes.items():
        extra = key.replace(".self_attn.", ".update_attn.").replace(".norm3.", ".norm4.")
        if key.startswith("transformer.decoder.layers.") and extra != key:
            weights[extra] = golden_weight(extra, shape)
    model = build("transrmot", weights, tmp_path, {"model.network.decoder.track_attention": True})
    golden = load(test_data, "transrmot_infer")
    frames = golden["frames"][:4]
    _, outputs, queries = follow(model, frames, golden["sentence"], tmp_path, monkeypatch)
    check_predictions([output.final for output in outputs], golden, "xattn_")
    assert joined(queries, "ids").tolist() == golden["xattn_ids"].tolist()


def clip_batch(model, golden):
    objects = InstanceData(
        frame_ids=torch.from_numpy(golden["gt_frame"]).long(),
        bboxes=torch.from_numpy(golden["gt_box"]).float(),
        instances_id=torch.from_numpy(golden["gt_id"]).long(),
        referred=torch.from_numpy(golden["gt_referred"]).bool(),
    )
    sample = ClipSample(text=str(golden["sentence"]), gt_instances=objects)
    return model.data_preprocessor({"inputs": [golden["frames"]], "data_samples": [sample]}, True)


def check_frames(model, batch, golden, prefix=""):
    with torch.no_grad():
        frames = list(model.frame_losses(batch["inputs"][0], batch["data_samples"][0]))
    count = sum(frame.count for frame in frames)
    assert count == golden[f"{prefix}normaliser"]
    assert joined([f.queries for f in frames], "ids").tolist() == golden[f"{prefix}ids"].tolist()
    assert joined(frames, "matches").tolist() == golden[f"{prefix}matched"].tolist()
    terms = {
        f"frame_{index}_{stage}_loss_{kind}".replace("last_", ""): float(term) / count
        for index, frame in enumerate(frames)
        for (stage, kind), term in frame.terms.items()
    }
    expected = dict(zip(golden["loss_names"], golden[f"{prefix}losses"].tolist(), strict=True))
    assert terms == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_training(family, model, test_data):
    golden = load(test_data, f"{family}_train")
    batch = clip_batch(model.train(), golden)
    check_frames(model, batch, golden)

    total, _ = model.parse_losses(model(**batch, mode="loss"))
    assert total.item() == pytest.approx(float(golden["total"]), rel=1e-4)
    total.backward()
    norms = {name: p.grad.norm().item() for name, p in model.named_parameters() if p.requires_grad}
    names = [rmot_key(original_key(key)) for key in golden["grad_names"]]
    expected = dict(zip(names, golden["grad_norms"].tolist(), strict=True))
    assert norms == pytest.approx(expected, rel=2e-3)

    if family == "transrmot":
        with_false_tracks = copy.copy(model)
        with_false_tracks.propagation = FittingTracks(drop_rate=0, false_rate=1)
        check_frames(with_false_tracks, batch, golden, "fp_")
