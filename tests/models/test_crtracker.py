from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.dataset import pseudo_collate
from tiny_crtracker import tiny_config, write_scene

from mmcrmot.config import load_config
from mmcrmot.engine.building import build_model
from mmcrmot.engine.runner import run_test
from mmcrmot.errors import InputError
from mmcrmot.models.losses.base import LossSetup
from mmcrmot.models.losses.centernet import heatmap_focal_loss
from mmcrmot.models.losses.frozen_features import CropFeatures
from mmcrmot.models.trackers.crtracker import batch_people
from mmcrmot.registry import DATASETS, MODELS

CONFIGS = ["crtracker", "crtracker_released", "crtracker_paper", "crtracker_no_prediction_module"]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """Nobody is labelled in the last frame of the second view."""
    folder = write_scene(tmp_path_factory.mktemp("scene"), frames=8)
    labels = folder / "gt/view2.txt"
    labels.write_text("".join(labels.read_text().splitlines(keepends=True)[:-3]))
    return folder


def prepared(folder, scene, name):
    config = tiny_config(folder, scene, name)
    config.train_dataloader.dataset.pipeline = [dict(type="PackCenterTargets")]
    model = build_model(config.model, Path(config.load_from))
    dataset = DATASETS.build(config.train_dataloader.dataset)
    model.prepare_training(dataset)
    return model.train(), dataset


def losses_of(model, dataset, indices):
    batch = model.data_preprocessor(pseudo_collate([dataset[index] for index in indices]))
    return model(**batch, mode="loss")


@pytest.mark.parametrize("name", ["crtracker_paper", "crtracker"])
def test_no_untrained_parameter_touches_a_score(tmp_path, scene, name):
    """Each is either part of the pretrained APTM, or moved by the loss."""
    model, dataset = prepared(tmp_path, scene, name)
    losses = losses_of(model, dataset, [0, 9])
    fusion = list(model.scorer.feature_fusion.parameters())
    assert len(fusion) == (name == "crtracker_paper")
    referring = [*fusion, *model.detector.reid_heads["full"].parameters()]
    gradients = torch.autograd.grad(losses["loss_full"], referring, retain_graph=True)
    assert all(gradient.any() for gradient in gradients)

    optimiser = torch.optim.Adam(model.parameters())
    for _ in range(2):  # a residual branch that starts at zero passes no gradient in the first step
        losses["loss"].backward()
        optimiser.step()
        losses = losses_of(model, dataset, [0, 9])
    for key, parameter in model.named_parameters():
        pretrained = key.startswith("scorer.network.")
        assert parameter.requires_grad != pretrained, key
        assert pretrained or parameter.grad.any(), key
    assert not any(module.training for module in model.scorer.modules())


@pytest.mark.parametrize("name", CONFIGS[:3])
def test_a_batch_of_nobody_has_a_finite_gradient_for_every_weight(tmp_path, scene, name):
    model, dataset = prepared(tmp_path, scene, name)
    losses_of(model, dataset, [15, 15])["loss"].backward()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)


@pytest.mark.parametrize("name", CONFIGS)
def test_every_config_tracks(tmp_path, scene, name):
    options = {
        "min_score": 0.0,
        "confident_score": 0.0,
        "max_detections": 3,
        "head.initial_edge": 3,
    }
    options = {f"model.detector.{key}": value for key, value in options.items()}
    config = tiny_config(tmp_path, scene, name, options=options)
    assert run_test(config, Path(config.load_from), tmp_path / "out")["paper/descriptions"] == 3
    assert next(tmp_path.glob("out/*/tracks/view1.txt")).read_text()


def test_the_multi_label_loss_rewards_every_true_sentence(tmp_path, scene):
    model, dataset = prepared(tmp_path, scene, "crtracker")
    loss, people = model.criterion.heads["full"], batch_people([dataset[0]["data_samples"]])
    similarities = torch.full((3, 3), 0.3, requires_grad=True)
    loss.similarities = lambda outputs, people: similarities
    value = loss(torch.zeros(3, 256), people)
    value.backward()
    assert value.item() == pytest.approx(np.log(2))
    assert (similarities.grad < 0).int().tolist() == [[1, 0, 1], [0, 1, 1], [0, 0, 0]]
    assert similarities.grad.sum().item() == pytest.approx(0, abs=1e-5)


def test_the_selector_can_follow_the_learned_threshold(tmp_path, scene):
    assert load_config("crtracker_small").model.selector.threshold == "learned"
    config = tiny_config(tmp_path, scene)
    config.model.selector.threshold = "learned"
    with pytest.raises(InputError, match="no learned threshold"):
        build_model(config.model, Path(config.load_from))

    model = MODELS.build(config.model)
    model.prepare_training(DATASETS.build(config.train_dataloader.dataset))
    model.criterion.heads["full"].threshold.data.fill_(0.25)
    assert model.eval().selector.threshold == 0.25
    torch.save({"state_dict": model.state_dict()}, trained := tmp_path / "trained.pth")
    assert build_model(config.model, trained).selector.threshold == 0.25
    config.model.selector.threshold = 0.4
    assert build_model(config.model, trained).selector.threshold == 0.4
    config.model.selector.threshold = [0, 4]
    with pytest.raises(InputError, match="a number or learned"):
        build_model(config.model, trained)


@pytest.mark.parametrize(("crops_per_identity", "expected"), [(None, 45), (2, 12), (99, 45)])
def test_each_crop_is_encoded_once(tmp_path, scene, crops_per_identity, expected):
    model, dataset = prepared(tmp_path, scene, "crtracker")
    encoded = []

    def centre_colours(crops):
        encoded.extend(crops)
        return torch.tensor(np.array([crop[13, 7] for crop in crops]))

    model.scorer.image_features = centre_colours
    features = CropFeatures(
        LossSetup(256, dataset, model.detector, model.scorer), crops_per_identity
    )
    rows = np.random.default_rng(0).permutation(2 * len(dataset.boxes)) // 2
    features.complete(rows, {})
    colours = features[rows]
    assert len(encoded) == expected
    assert colours.argmax(dim=1).tolist() == [(0, 2, 1)[i] for i in dataset.people.identities[rows]]


def test_finding_an_ignored_person_costs_nothing():
    logits, target = torch.tensor([[[3.0, 3.0]]]), torch.tensor([[[1.0, 0.0]]])
    masks = torch.tensor([[[[False, False]]], [[[False, True]]], [[[True, True]]]])
    counted, ignored, all_ignored = (heatmap_focal_loss(logits, target, mask) for mask in masks)
    assert counted > 1 > ignored > 0 and ignored == all_ignored


def test_scenes_without_sentences_are_refused(tmp_path):
    (write_scene(tmp_path / "scene") / "queries.json").unlink()
    with pytest.raises(InputError, match="no sentence describes anybody"):
        prepared(tmp_path, tmp_path / "scene", "crtracker")


@pytest.mark.cuda
@pytest.mark.parametrize("name", CONFIGS[:3])
def test_cuda_losses_match_the_cpu(tmp_path, scene, name):
    on_cpu, on_gpu = (prepared(tmp_path, scene, name) for _ in range(2))
    on_gpu[0].load_state_dict(on_cpu[0].state_dict())
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        losses = losses_of(on_gpu[0].cuda(), on_gpu[1], [0, 9])
    expected = losses_of(*on_cpu, [0, 9])
    torch.testing.assert_close(losses, expected, rtol=1e-3, atol=1e-4, check_device=False)


def test_a_new_frame_is_read_once_and_encoded_by_one_process(tmp_path, scene, monkeypatch):
    first, second = (prepared(tmp_path, scene, "crtracker") for _ in range(2))
    dataset = second[1]
    shared, reads, read = [], [], type(dataset).read_image

    def gather(own):  # the second process hears all that the first has encoded
        shared.append(own)
        return shared

    monkeypatch.setattr("mmcrmot.models.losses.frozen_features.all_gather_object", gather)
    monkeypatch.setattr(type(dataset), "read_image", lambda s, n: reads.append(n) or read(s, n))
    losses_of(*first, [0, 9])
    assert reads == [0, 9]
    losses_of(*second, [1, 2])
    losses_of(*second, [0, 9])
    assert [sorted(frames) for frames in shared] == [[0, 9], [1, 2], []]
    assert "original" not in dataset[0]["data_samples"]
