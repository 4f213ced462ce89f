from types import SimpleNamespace

import numpy as np
import pytest
import torch
from crtracker_golden import golden_weight, uniform
from media import write_images
from tiny_aptm import tiny_network

from mmcrmot.config import load_config
from mmcrmot.converters.crtracker_network import network_key
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.models.trackers.crtracker import batch_people
from mmcrmot.registry import DATASETS, MODELS
from mmcrmot.structures import Tracks
from mmcrmot.structures.boxes import xywh_to_xyxy

pytestmark = pytest.mark.reference
INPUT_SIZE = (352, 192)
CHANNELS = {"hm": 1, "wh": 4, "reg": 2, "single_view_id": 512, "id": 512, "text_id": 256}


@pytest.fixture(scope="module")
def golden(test_data):
    return np.load(test_data / "golden/crtracker_loss.npz")


def write_training_set(root, golden):
    """The four reference images in CRTrack's layout. Their pixels play no part."""
    domain, objects = root / "CRTrack_In-domain", golden["objects"]
    for image, name in enumerate(["Alpha_View1", "Alpha_View2", "Beta_View1", "Beta_View2"]):
        folder, rows = domain / "images/train" / name, objects[objects[:, 0] == image]
        write_images(folder / "img1", np.zeros((1, 1080, 1920, 3), np.uint8), name + "_{:06d}.jpg")
        write_tracks(
            folder / "gt/gt.txt", Tracks.build(0, 1, rows[:, 1], xywh_to_xyxy(rows[:, 2:]))
        )
    texts, lists = golden["texts"], domain / "labels_with_ids_text/train/gt_train"
    lists.mkdir(parents=True)
    (lists / "Alpha.txt").write_text(f"1:{texts[0]}.\n1:{texts[1]}.\n2:{texts[2]}.\n")
    (lists / "Beta.txt").write_text(f"2:{texts[1]}.\n")


@pytest.fixture(scope="module")
def run(golden, tmp_path_factory):
    """One step of the released config's criterion, on the reference head outputs."""
    root = tmp_path_factory.mktemp("golden")
    write_training_set(root, golden)
    config = load_config("crtracker_released", {"data_root": str(root)})
    config.train_dataloader.dataset.pipeline[0].input_size = INPUT_SIZE
    config.model.detector.input_size = INPUT_SIZE
    config.model.scorer.network = tiny_network(root / "vocabulary")
    dataset, model = DATASETS.build(config.train_dataloader.dataset), MODELS.build(config.model)

    # APTM's features are given. A crop is told by its box, which is checked along the way.
    def image_features(boxes):
        errors = np.abs(np.array(boxes)[:, None] - golden["crop_boxes"]).max(axis=2)
        assert errors.min(axis=1).max() < 0.01
        return torch.tensor(golden["image_feat"][errors.argmin(axis=1)])

    texts = golden["texts"].tolist()
    model.scorer.crop = lambda image, box: box
    model.scorer.image_features = image_features
    model.scorer.text_features = lambda asked: torch.tensor(
        golden["text_feat"][[texts.index(text) for text in asked]]
    )
    model.prepare_training(dataset)
    for ours, theirs in {"cross_view": "classifier", "single_view": "view_classifier"}.items():
        for name, parameter in model.criterion.heads[ours].classifier.named_parameters():
            parameter.data = golden_weight(f"{theirs}.{name}", parameter.shape)

    samples = [dataset[index]["data_samples"] for index in range(4)]
    people = batch_people(samples)
    raw, outputs = {}, {}
    for theirs, channels in CHANNELS.items():
        values = 2 * uniform(f"head.{theirs}", (4, channels, 48, 88))
        raw[theirs] = torch.tensor(values, dtype=torch.float32, requires_grad=True)
        ours = network_key(f"{theirs}.2.bias").split(".")[1]
        outputs[ours] = raw[theirs][people.images, :, people.cells[:, 1], people.cells[:, 0]]
    outputs["heatmap"] = raw["hm"][:, 0]
    losses = model.criterion(outputs, samples, people)
    losses["loss"].backward()

    objects = golden["objects"]
    # Our rows are ordered by image and id.
    reference_order = np.argsort(np.lexsort((objects[:, 1], objects[:, 0])))
    return SimpleNamespace(
        criterion=model.criterion,
        labels=dataset.people,
        heatmaps=torch.stack([sample.heatmap for sample in samples]),
        people=people,
        order=reference_order,
        raw=raw,
        outputs=outputs,
        losses={name: value.item() for name, value in losses.items()},
    )


def test_targets_match(golden, run):
    people, labels = run.people[run.order.tolist()], run.labels
    np.testing.assert_array_equal(
        people.cells[:, 1] * 88 + people.cells[:, 0], golden["target_ind"]
    )
    np.testing.assert_allclose(run.heatmaps, golden["target_hm"][:, 0], atol=2e-4)
    np.testing.assert_allclose(people.edges, golden["target_wh"], atol=2e-4)
    np.testing.assert_allclose(people.offset, golden["target_reg"], atol=2e-4)
    identities = labels.identities[people.rows]
    assert identities.tolist() == golden["target_ids"].tolist()
    assert labels.view_identities[people.rows].tolist() == golden["target_single_view_ids"].tolist()
    sentences = np.array([*labels.sentences, ""])[labels.first_sentences[identities]]
    assert sentences.tolist() == golden["texts"][golden["target_text"]].tolist()


def test_referring_logits_match(golden, run):
    loss = run.criterion.heads["full"]
    logits = loss.similarities(run.outputs["full"], run.people).detach()[run.order]
    columns = [loss.sentences.index(text) for text in golden["texts"]]
    np.testing.assert_allclose(logits[:, columns], golden["referring_logits"], atol=1e-5)


def test_every_term_matches(golden, run):
    expected = {
        "loss": golden["loss_total"],
        "loss_heatmap": golden["hm_loss"],
        "loss_edges": 0.1 * golden["wh_loss"],
        "loss_offset": golden["off_loss"],
        "loss_single_view": golden["single_id_loss"],
        "loss_cross_view": golden["cross_id_loss"],
        "loss_full": golden["text_id_loss"],
    }
    assert run.losses == pytest.approx({key: float(x) for key, x in expected.items()}, rel=1e-4)


def test_gradients_match(golden, run):
    for name, output in run.raw.items():
        assert output.grad.norm().item() == pytest.approx(golden[f"grad_norm_{name}"], rel=1e-4)
    weights = run.criterion.total.log_variances
    assert weights["detection"].grad.item() == pytest.approx(golden["grad_s_det"], rel=1e-4)
    assert weights["identity"].grad.item() == pytest.approx(golden["grad_s_id"], rel=1e-4)
