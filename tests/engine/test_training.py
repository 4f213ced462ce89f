import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import toy
from mmengine.hooks import Hook
from tiny_crtracker import on_the_cpu, tiny_config, write_scene
from tiny_rmot import write_crtrack

from mmcrmot.config import load_config
from mmcrmot.engine.building import build_model
from mmcrmot.engine.runner import run_test
from mmcrmot.engine.training import run_training, use_mixed_precision
from mmcrmot.errors import InputError
from mmcrmot.models.weights import FORMAT_KEY, FORMAT_VERSION, read_checkpoint
from mmcrmot.registry import HOOKS

DECAY = {"param_scheduler": [dict(type="CosineAnnealingLR", convert_to_iter_based=True)]}


@HOOKS.register_module(force=True)
class InterruptingHook(Hook):
    def __init__(self, step):
        self.step = step

    def after_train_iter(self, runner, **_):
        if runner.iter + 1 == self.step:
            raise KeyboardInterrupt


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"), frames=6)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, scene):
    """The config of a run of three epochs of three steps, with augmentation."""
    config = tiny_config(tmp_path_factory.mktemp("whole"), scene, epochs=3, options=DECAY)
    with on_the_cpu():
        run_training(config)
    return config


def checkpoint_of(config, name="epoch_3.pth"):
    return Path(config.work_dir, name)


@on_the_cpu()
def test_a_run_without_a_seed_resumes_with_the_one_that_it_drew(tmp_path, scene):
    config = tiny_config(tmp_path, scene)
    config.randomness = dict(seed=None)
    whole = run_training(config).model.state_dict()
    config.resume, config.work_dir = str(checkpoint_of(config, "epoch_1.pth")), str(tmp_path / "b")
    np.random.seed(1)  # MMEngine draws a missing seed from here
    torch.testing.assert_close(run_training(config).model.state_dict(), whole, rtol=0, atol=0)


@on_the_cpu()
def test_a_resumed_run_ends_with_the_same_weights(tmp_path, scene, finished):
    config = tiny_config(tmp_path, scene, epochs=3, options=DECAY)
    config.custom_hooks, config.resume = [dict(type="InterruptingHook", step=5)], True
    with pytest.raises(KeyboardInterrupt):
        run_training(config)
    # Neither the folder's place nor the number of workers matters.
    config.work_dir = shutil.move(config.work_dir, str(tmp_path / "moved"))
    config.custom_hooks, config.train_dataloader.num_workers = [], 1
    start = read_checkpoint(Path(config.load_from))["state_dict"]
    Path(config.load_from).unlink()
    run_training(config)

    whole, resumed = (read_checkpoint(checkpoint_of(each)) for each in (finished, config))
    assert resumed["meta"]["iter"] == 9 and resumed["meta"][FORMAT_KEY] == FORMAT_VERSION
    torch.testing.assert_close(resumed["state_dict"], whole["state_dict"], rtol=0, atol=0)
    assert resumed["optimizer"]["param_groups"] == whole["optimizer"]["param_groups"]
    key = "detector.head.heatmap.output.weight"
    assert not torch.equal(start[key], whole["state_dict"][key])


def test_the_script_resumes_the_latest_checkpoint(tmp_path, scene):
    config = tiny_config(tmp_path, scene, epochs=2)
    config.dump(tmp_path / "own.py")
    config.custom_hooks = [dict(type="InterruptingHook", step=5)]
    with pytest.raises(KeyboardInterrupt):
        run_training(config)
    script = toy.start(
        Path(__file__).parents[2] / "tools/train.py", tmp_path / "own.py", "--resume"
    )
    _, errors = script.communicate()
    assert script.returncode == 0, errors  # a fresh start would refuse this folder
    meta = read_checkpoint(checkpoint_of(config, "epoch_2.pth"))["meta"]
    assert meta["iter"] == 6 and meta["experiment_name"].startswith("own_")


def test_a_checkpoint_loads_without_its_dataset(finished):
    weights = read_checkpoint(checkpoint_of(finished))["state_dict"]
    assert weights["criterion.heads.cross_view.classifier.weight"].shape == (3, 512)
    assert weights["criterion.heads.single_view.classifier.weight"].shape == (6, 512)
    loaded = build_model(finished.model, checkpoint_of(finished)).state_dict()
    torch.testing.assert_close(
        dict(loaded), {key: x for key, x in weights.items() if not key.startswith("criterion.")}
    )


def test_other_data_can_start_from_a_checkpoint_but_not_resume_it(tmp_path, finished):
    config = tiny_config(tmp_path, write_scene(tmp_path / "scene", frames=2, views=3), epochs=1)
    config.resume = str(checkpoint_of(finished))
    with pytest.raises(InputError, match="trained on other data"):
        run_training(config)
    config.resume, config.load_from = False, config.resume
    model = run_training(config).model
    assert model.criterion.heads["single_view"].classifier.out_features == 9


def test_other_frames_of_the_same_scene_cannot_resume(tmp_path, scene, finished):
    config = tiny_config(
        tmp_path, scene, options={"train_dataloader.dataset.dataset.frames": (2, 6)}
    )
    config.resume = str(checkpoint_of(finished))
    with pytest.raises(InputError, match="trained on other data"):
        run_training(config)


def test_an_earlier_run_is_not_overwritten(finished):
    with pytest.raises(InputError, match="holds an earlier run"):
        run_training(finished)


def test_a_failed_save_leaves_no_checkpoint(tmp_path, scene, monkeypatch):
    def fill_the_disk(self, content, path):
        Path(path).write_bytes(content[:100])
        raise OSError("No space left on device")

    config = tiny_config(tmp_path, scene, epochs=1)
    monkeypatch.setattr("mmengine.fileio.LocalBackend.put", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        run_training(config)
    assert not [path for path in Path(config.work_dir).iterdir() if ".pth" in path.name]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"load_from": None}, "frozen scorer needs its weights"),
        ({"load_from": "absent.pth"}, "does not exist"),
        ({"model.detector.head.hidden_channels": 8}, "does not fit this config"),
        ({"model.detector.input_size": (64, 64)}, "change both together"),
        ({"model.loss_weights.groups.identity.terms": ["typo"]}, "names 'typo'"),
        ({"optim_wrapper.optimizer.lr": 1e30}, "lower the learning rate"),
        ({"train_dataloader": None}, "nothing to train"),
    ],
)
def test_bad_settings_are_refused(tmp_path, scene, options, message):
    config = tiny_config(tmp_path, scene)
    config.merge_from_dict(options)
    with pytest.raises(InputError, match=message):
        run_training(config)


def test_weights_alone_cannot_resume(tmp_path, scene):
    config = tiny_config(tmp_path, scene)
    config.resume = config.load_from
    with pytest.raises(InputError, match="no optimiser state"):
        run_training(config)


def test_it_trains_and_tests_on_the_layout_of_crtrack(tmp_path):
    root = write_crtrack(tmp_path / "CRTrack", frames=2)
    config = tiny_config(tmp_path, root, "crtracker_released", epochs=1)
    shipped = load_config("crtracker_released", {"data_root": str(root)})
    config.train_dataloader.dataset.dataset = shipped.train_dataloader.dataset.dataset
    config.test_dataloader = shipped.test_dataloader
    runner = run_training(config)
    assert runner.iter == 1 and runner.message_hub.get_scalar("train/loss_full").current() > 0

    scores = run_test(config, checkpoint_of(config, "epoch_1.pth"))
    assert scores["official/Gate/descriptions"] == scores["paper/Gate/descriptions"] == 3


def test_it_overfits_and_keeps_its_best_checkpoint(tmp_path):
    scene = write_scene(tmp_path / "scene", frames=12)
    options = DECAY | {"optim_wrapper.optimizer.lr": 5e-3, "model.detector.head.initial_edge": 2}
    config = tiny_config(tmp_path, scene, "crtracker_released", epochs=15, options=options)
    config.model.associator.min_hits = 1
    config.val_dataloader, config.val_evaluator = config.test_dataloader, config.test_evaluator
    config.val_cfg, config.train_cfg.val_interval = dict(type="ValLoop"), 5
    config.default_hooks.checkpoint.update(save_best="paper/CVIDF1", rule="greater", interval=5)
    before = run_test(config, Path(config.load_from), tmp_path / "before")
    runner = run_training(config)

    (best,) = Path(config.work_dir).glob("best_*.pth")
    after = run_test(config, best)
    assert before["paper/CVIDF1"] < 20 and after["paper/CVIDF1"] > 90
    assert after["paper/CVIDF1"] == runner.message_hub.get_info("best_score")


@on_the_cpu()
def test_mixed_precision_is_refused_without_a_gpu(finished):
    with pytest.raises(InputError, match="needs a GPU"):
        use_mixed_precision(finished.copy())


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["crtracker", "crtracker_paper"])
def test_mixed_precision_trains(tmp_path, scene, name):
    config = tiny_config(tmp_path, scene, name, epochs=10)
    use_mixed_precision(config)
    runner = run_training(config)
    losses, _ = runner.message_hub.get_scalar("train/loss").data
    assert runner.optim_wrapper.loss_scaler.is_enabled()
    assert losses[-3:].mean() < losses[:3].mean()
    assert all(parameter.isfinite().all() for parameter in runner.model.parameters())
