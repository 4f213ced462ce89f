import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import torch
from tiny_crtracker import on_the_cpu, tiny_config, write_scene

from mmcrmot.engine.runner import run_test
from mmcrmot.engine.training import run_training
from mmcrmot.models.weights import read_checkpoint

TOOLS = Path(__file__).parents[2] / "tools"
# Each process saves its own weights, so that they can be compared, and how long it would wait.
# It signs its test scores, and the second process logs them last.
RECORDER = """
from pathlib import Path
import torch
from mmengine.hooks import Hook
from mmcrmot.registry import HOOKS

@HOOKS.register_module()
class Recorder(Hook):
    def after_train(self, runner):
        torch.save(runner.model.module.state_dict(), f"rank{runner.rank}.pth")

    def after_test_iter(self, runner, **_):
        Path(f"tested{runner.rank}").touch()

    def after_test_epoch(self, runner, metrics):
        runner.message_hub.update_scalar("test/rank", float(runner.rank))
        if runner.rank == 1:
            torch.distributed.barrier()

    def after_test(self, runner):
        if runner.rank == 0:
            torch.distributed.barrier()
        backend = torch.distributed.group.WORLD._get_backend(torch.device("cpu"))
        Path(f"days{runner.rank}.txt").write_text(str(backend.options._timeout.days))
"""


def dump_with_recorder(config, folder):
    (folder / "recorder.py").write_text(RECORDER)
    recorded = dict(custom_imports=dict(imports=["recorder"]), custom_hooks=[dict(type="Recorder")])
    type(config)(config.to_dict() | recorded).dump(folder / "config.py")


def launch(folder, script, *arguments, fails=False):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(folder),
        "MASTER_ADDR": "127.0.0.1",
        "PORT": str(port),
        "CUDA_VISIBLE_DEVICES": "",
    }
    command = ["bash", TOOLS / script, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )
    assert bool(done.returncode) == fails, done.stderr[-3000:]
    return done.stderr


def test_two_processes_train_and_test_like_one(tmp_path):
    for name, frames in {"a": 6, "b": 10, "c": 8}.items():
        write_scene(tmp_path / "scenes" / name, frames)
    options = {"optim_wrapper.optimizer.lr": 5e-3, "model.detector.head.initial_edge": 2}
    config = tiny_config(tmp_path, tmp_path / "scenes", "crtracker_paper", 8, options)
    config.val_dataloader, config.val_evaluator = config.test_dataloader, config.test_evaluator
    config.val_cfg, config.train_cfg.val_interval = dict(type="ValLoop"), 8
    dump_with_recorder(config, tmp_path)

    launch(tmp_path, "dist_train.sh", "config.py", 2)
    checkpoint = tmp_path / "run/epoch_8.pth"
    saved = read_checkpoint(checkpoint)
    assert saved["meta"]["iter"] == 8 * 6  # 24 moments, two for each process and step
    for rank in (0, 1):
        weights = read_checkpoint(tmp_path / f"rank{rank}.pth")
        torch.testing.assert_close(weights, dict(saved["state_dict"]), rtol=0, atol=0)

    launch(tmp_path, "dist_test.sh", "config.py", checkpoint, 2, "--work-dir", "two")
    (report,) = tmp_path.glob("two/2*/2*.json")
    together = json.loads(report.read_text())
    with on_the_cpu():
        alone = run_test(config, checkpoint)
    assert all(alone[f"paper/{scene}/CVIDF1"] > 0 for scene in "abc")
    scores = {key: value for key, value in alone.items() if "/CV" in key}
    assert {key: together[key] for key in scores} == scores


def test_a_process_without_a_scene_waits_for_the_others(tmp_path):
    config = tiny_config(tmp_path, write_scene(tmp_path / "hall", frames=3))
    config.test_dataloader.sampler = dict(type="DefaultSampler", shuffle=False)  # which pads
    dump_with_recorder(config, tmp_path)
    launch(tmp_path, "dist_test.sh", "config.py", config.load_from, 2, "--show-dir", "shown")
    (report,) = tmp_path.glob("run/2*/2*.json")
    scores = json.loads(report.read_text())
    assert "paper/hall/CVRIDF1" in scores and scores["rank"] == 0
    assert len(list(tmp_path.glob("shown/hall/queries/*/*.mp4"))) == 3
    assert int((tmp_path / "days1.txt").read_text()) >= 1
    assert [path.name for path in tmp_path.glob("tested*")] == ["tested0"]


def test_processes_that_see_different_checkpoints_are_refused(tmp_path):
    config = tiny_config(tmp_path, write_scene(tmp_path / "hall", frames=4), epochs=1)
    config.work_dir = str(tmp_path / "machine0")
    run_training(config)
    config.work_dir, config.env_cfg.dist_cfg.timeout = "machine{{$RANK:0}}", 60
    config.dump(tmp_path / "config.py")
    errors = launch(tmp_path, "dist_train.sh", "config.py", 2, "--resume", fails=True)
    assert "must share the work folder" in errors
