"""A Re-ID model on the runner, and as an embedder."""

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_crtracker import on_the_cpu
from tiny_reid import tiny_config, write_market

from mmcrmot.config import load_config
from mmcrmot.engine.building import build_any_model, build_model
from mmcrmot.engine.runner import run_test
from mmcrmot.engine.training import log_to_tensorboard, run_training
from mmcrmot.errors import InputError
from mmcrmot.models.reid.embedder import ReIDEmbedder
from mmcrmot.models.weights import read_checkpoint

EPOCHS = 20


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The folder of a finished run, with its crops in `data`."""
    folder = tmp_path_factory.mktemp("reid")
    config = tiny_config(write_market(folder / "data"), folder, EPOCHS)
    log_to_tensorboard(config)
    with on_the_cpu():
        run_training(config).visualizer.close()
    return folder


def last(folder, before=0):
    return folder / f"epoch_{EPOCHS - before}.pth"


def test_it_learns_to_find_other_people_and_tensorboard_shows_it(run, tmp_path):
    (events,) = run.glob("*/vis_data/events.out.tfevents.*")
    logged = EventAccumulator(str(events)).Reload()
    for name in ("loss_identity", "loss_metric"):
        first, *_, final = (event.value for event in logged.Scalars(name))
        assert final < 0.8 * first
    assert run_test(tiny_config(run / "data", tmp_path), last(run))["reid/mAP"] > 60


def test_resuming_ends_with_the_same_weights(run, tmp_path):
    with on_the_cpu():
        run_training(tiny_config(run / "data", tmp_path, EPOCHS, {"resume": str(last(run, 1))}))
    resumed, whole = (read_checkpoint(last(folder))["state_dict"] for folder in (tmp_path, run))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_a_checkpoint_is_fine_tuned_on_another_number_of_people(run, tmp_path):
    options = {"load_from": str(last(run)), "optim_wrapper.optimizer.lr": 0.0}
    run_training(tiny_config(write_market(tmp_path, people=5), tmp_path, 1, options))
    tuned, start = (read_checkpoint(p)["state_dict"] for p in (tmp_path / "epoch_1.pth", last(run)))
    assert len(tuned["losses.identity.classifier.weight"]) == 5
    assert torch.equal(tuned["neck.weight"], start["neck.weight"])


def test_the_embedder_gives_the_models_vectors_whatever_else_is_in_the_batch(run):
    config = str(run / "reid_resnet18.py")
    embedder, earlier = (ReIDEmbedder(config, str(last(run, before))) for before in (0, 1))
    rng = np.random.default_rng(0)
    crops = [rng.integers(256, size=(*size, 3), dtype=np.uint8) for size in ((1, 1), (90, 33))]
    with torch.no_grad():
        expected = build_any_model(load_config(config).model, last(run))(crops).numpy()
    alone = np.concatenate([embedder.train().embed([crop]) for crop in crops])
    np.testing.assert_allclose(alone, expected, atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(alone, axis=1), 1, atol=1e-5)
    assert not embedder.needs_checkpoint
    assert earlier.fingerprint() != embedder.fingerprint()
    assert ReIDEmbedder(config, str(last(run))).fingerprint() == embedder.fingerprint()


def test_a_config_in_the_wrong_place_gets_one_line(run):
    with pytest.raises(InputError, match="does not track"):
        build_model(load_config(run / "reid_resnet18.py").model, last(run))
    with pytest.raises(InputError, match="not a Re-ID config"):
        ReIDEmbedder("zero_shot", str(last(run)))
    with pytest.raises(InputError, match="does not fit this config"):
        ReIDEmbedder("reid_resnet18", str(last(run)))
