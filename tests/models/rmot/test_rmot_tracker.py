import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from mmengine.dataset import pseudo_collate
from tiny_crtracker import write_scene
from tiny_rmot import MAX_TOKENS, predict, restless_model, tiny_config

from mmcrmot import CRMOTInferencer
from mmcrmot.cli.main import main
from mmcrmot.errors import InputError
from mmcrmot.io.formats.mot import read_tracks
from mmcrmot.io.views import open_scene
from mmcrmot.models.rmot.propagation import FittingTracks
from mmcrmot.models.rmot.queries import Prediction, Queries
from mmcrmot.registry import DATASETS, MODELS

TEXTS = [
    "a red coat",
    "someone in blue, who walks to the left",
    "GREEN",
    "</s> <pad> red",
    "zz red",
]
SINGLE_VIEW = ["transrmot_refer-kitti", "temprmot_refer-kitti"]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"), frames=6)


@pytest.fixture(scope="module")
def one_view(folder):
    return open_scene([folder / "view1"])


def assert_same_tracks(first, second):
    """Equal, but for the numbers of the ids."""
    a, b = (t[np.lexsort((t.scores, t.frames, t.views))] for t in (first, second))
    assert a.frames.tolist() == b.frames.tolist()
    np.testing.assert_allclose(a.boxes, b.boxes, atol=0.02)
    assert len(set(zip(a.ids, b.ids, strict=True))) == len(set(a.ids)) == len(set(b.ids))


@pytest.mark.parametrize(
    ("name", "track_attention"), [(SINGLE_VIEW[0], True), (SINGLE_VIEW[1], False)]
)
def test_sentences_share_the_backbone_and_nothing_else(folder, one_view, name, track_attention):
    options = {"model.network.decoder.track_attention": track_attention}
    model = restless_model(folder, name, options)
    calls = []
    model.network.backbone.register_forward_hook(lambda *_: calls.append(1))
    together = predict(model, one_view, TEXTS)
    assert len(calls) == 6

    alone = [predict(model, one_view, [text]) for text in TEXTS]
    assert len({len(result.tracks) for result in alone}) > 1  # so the batch had padding
    assert sum(len(result.answers[0].tracks) for result in alone) > 0
    everyone = set(zip(together.tracks.frames, together.tracks.ids, strict=True))
    assert len(everyone) == len(together.tracks)
    for answer, text, result in zip(together.answers, TEXTS, alone, strict=True):
        assert answer.text == text
        assert_same_tracks(answer.tracks, result.answers[0].tracks)
        assert set(zip(answer.tracks.frames, answer.tracks.ids, strict=True)) <= everyone
        assert set(answer.identities) == set(answer.tracks.ids)
        assert list(answer.identities.values()) == sorted(answer.identities.values(), reverse=True)


@pytest.mark.parametrize("name", ["transrmot_mvmhat_crtrack", "temprmot_scene-associator_crtrack"])
def test_a_view_and_its_copy_through_the_command(folder, tmp_path, name):
    torch.save(restless_model(folder, name).state_dict(), tmp_path / "weights.pth")
    tiny_config(folder, name, {"model.life_cycle": dict(refer_above=0, min_area=0)}).dump(
        tmp_path / "config.py"
    )
    files = ["--config", tmp_path / "config.py", "--checkpoint", tmp_path / "weights.pth"]
    views, out = [folder / "view1"] * 2, tmp_path / "out"
    main(list(map(str, ["track", *views, "--out", out, "--text", TEXTS[0], *files])))

    (query,) = json.loads((out / "results.json").read_text())["queries"]
    assert (out / query["folder"] / "mosaic.mp4").exists()
    first, second = (read_tracks(out / query["folder"] / f"view{k}.txt") for k in (1, 2))
    assert len(first) and len(second)
    if "mvmhat" in name:  # our associator wants more than six frames of evidence
        assert set(first.ids) & set(second.ids)
    with pytest.raises(InputError, match="no index"):
        CRMOTInferencer.query(out, TEXTS[1:])


def test_views_where_nothing_is_found(folder):
    model = restless_model(folder, "temprmot_mvmhat_crtrack", {"model.life_cycle.high_score": 2})
    result = predict(model, open_scene([folder / "view1", folder / "view2"]), TEXTS[:2])
    assert [len(result.tracks), *(len(answer.tracks) for answer in result.answers)] == [0, 0, 0]


def test_what_it_cannot_track_is_refused(folder, one_view):
    model = restless_model(folder, SINGLE_VIEW[0])
    predict(model, one_view.clip(1, 1), ["a red car ".ljust(MAX_TOKENS - 2, "x")])
    for scene, texts, message in [
        (one_view, [], "only with a sentence"),
        (one_view, ["a car", " "], "empty"),
        (one_view, ["a car", "a red car ".ljust(MAX_TOKENS - 1, "x")], f"{MAX_TOKENS + 1} tokens"),
        (open_scene([folder / "view1"] * 2), ["a car"], "one view, not 2"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(model, scene, texts)


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("network.temporal.memory.test_length", 1, "at least 2"),
        ("network.temporal.memory", None, "both, or neither"),
        ("network.temporal.refinement.scores", ["boxes"], "refer_logits"),
        ("associator", dict(type="MvMHAT"), "both"),
        ("sentences_per_batch", 0, "at least 1"),
    ],
)
def test_bad_settings(folder, option, value, message):
    with pytest.raises(InputError, match=message):
        MODELS.build(tiny_config(folder, SINGLE_VIEW[1], {f"model.{option}": value}).model)


def test_frames_are_scaled_as_in_the_release():
    preprocessor = MODELS.build(dict(type="ClipPreprocessor"))
    for size, scaled in [((375, 1242), (463, 1536)), ((1080, 1920), (800, 1422))]:
        assert preprocessor.test_frame(np.zeros((*size, 3), np.uint8)).shape == (3, *scaled)


def test_tracks_are_dropped_at_the_given_rate():
    torch.manual_seed(0)
    zeros = torch.zeros(2000, 4)
    queries = Queries.fresh(zeros, zeros, zeros[:, :2], 0)
    queries.ids[:], queries.fits[:] = torch.arange(2000), 1
    kept, _ = FittingTracks(drop_rate=0.1)(queries, Prediction(zeros, zeros[:, 0], zeros, zeros))
    assert len(kept) == pytest.approx(1800, abs=50)


def two_clips(model, folder):
    scenes = dict(type="OwnScenes", data_root=str(folder))
    clips = dict(type="SceneClips", dataset=scenes, clip_length=3, pipeline=[dict(type="PackClip")])
    np.random.seed(0)
    torch.manual_seed(0)
    dataset = DATASETS.build(clips)
    return model.data_preprocessor(pseudo_collate([dataset[0], dataset[5]]), True)


def training_step(model, folder, precision=None):
    """The loss and gradients on two clips."""
    batch = two_clips(model, folder)
    model.train().zero_grad()
    device = model.data_preprocessor.device.type
    with torch.autocast(device, precision, enabled=precision is not None):
        total, _ = model.parse_losses(model(**batch, mode="loss"))
    total.backward()
    return total.item(), {k: p.grad.cpu() for k, p in model.named_parameters() if p.requires_grad}


@pytest.mark.parametrize(
    ("scores", "kinds"), [((), {"bbox", "giou"}), (("logits",), {"bbox", "giou", "ce"})]
)
def test_only_what_is_refined_has_a_second_loss(folder, scores, kinds):
    options = {"model.network.temporal.refinement.scores": scores}
    model = MODELS.build(tiny_config(folder, SINGLE_VIEW[1], options).model)
    batch = two_clips(model, folder)
    loss = next(model.frame_losses(batch["inputs"][0], batch["data_samples"][0]))
    assert {kind for stage, kind in loss.terms if stage == "temporal"} == kinds


# Every match goes on to the next frame, and nothing is left to chance.
STEADY = {
    SINGLE_VIEW[0]: {"model.propagation": dict(min_fit=-1, drop_rate=0, false_rate=0)},
    SINGLE_VIEW[1]: {
        "model.network.interaction.update_above": 0,
        "model.network.temporal.temporal_decoder.dropout": 0,
        "model.network.temporal.object_decoder.dropout": 0,
    },
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", SINGLE_VIEW)
def test_mixed_precision_training(folder, name, device):
    model = restless_model(folder, name, STEADY[name]).to(device)
    exact, _ = training_step(model, folder)
    precision = torch.float16 if device == "cuda" else torch.bfloat16
    rough, gradients = training_step(model, folder, precision)
    assert rough == pytest.approx(exact, rel=0.1) and rough != exact
    assert all(gradient.isfinite().all() for gradient in gradients.values())


@pytest.mark.cuda
@pytest.mark.parametrize("name", SINGLE_VIEW)
def test_cuda_matches_the_cpu(folder, one_view, name):
    models = [restless_model(folder, name, STEADY[name]).to(device) for device in ("cpu", "cuda")]
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        results = [predict(model, one_view, TEXTS) for model in models]
        steps = [training_step(model, folder) for model in models]
    for first, second in zip(results[0].answers, results[1].answers, strict=True):
        assert_same_tracks(first.tracks, second.tracks)
    torch.testing.assert_close(steps[0], steps[1], rtol=1e-2, atol=1e-3)


def test_registering_the_models_loads_no_heavy_library():
    code = "import sys, mmcrmot.models; print('mmdet' in sys.modules, 'timm' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False False\n"


def test_the_network_is_never_asked_for_a_judgement(one_view, tmp_path):
    model = restless_model(tmp_path, SINGLE_VIEW[0])
    texts = ["the thief", "a scallywag"]
    *refused, answered = predict(model, one_view, [*texts, TEXTS[0]]).answers
    refused += predict(model, one_view, texts).answers
    assert all(answer.refusal and not len(answer.tracks) for answer in refused)
    assert (answered.refusal, answered.read_as) == (None, TEXTS[0])
