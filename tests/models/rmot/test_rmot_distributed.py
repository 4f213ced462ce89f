import os
import subprocess
import sys

import pytest
import torch
from tiny_crtracker import write_scene
from tiny_rmot import tiny_config

from mmcrmot.models.weights import read_checkpoint

NAMES = ["transrmot_small_mvmhat", "temprmot_small_mvmhat"]
# One launch trains both, because starting the processes takes longer than the training.
WORKER = """
import sys
import torch
from mmcrmot.config import load_config
from mmcrmot.engine.training import run_training

for name in sys.argv[1:]:
    options = {"launcher": "pytorch", "env_cfg.dist_cfg.backend": "gloo"}
    runner = run_training(load_config(f"{name}/config.py", options))
    model = runner.model.module.eval()
    batch = model.data_preprocessor(next(iter(runner.train_dataloader)))
    (clip,), (sample,) = batch.values()
    sample.gt_instances = sample.gt_instances[: 1 + 4 * runner.rank]
    with torch.no_grad():
        frames = list(model.frame_losses(clip, sample))
        loss = model.loss([clip], [sample])["loss_ce"] / model.criterion.weights["ce"]
    plain = sum(term for frame in frames for key, term in frame.terms.items() if "ce" in key)
    counts = {"own": sum(frame.count for frame in frames), "used": float(plain / loss)}
    torch.save({"weights": model.state_dict(), **counts}, f"{name}/rank{runner.rank}.pth")
"""


def test_both_models_train_in_two_processes(tmp_path):
    scene = write_scene(tmp_path / "scene", frames=6)
    for name in NAMES:
        options = {"data_root": str(scene), "model.recompute_frames": True}
        tiny_config(tmp_path / name, name, options).dump(tmp_path / name / "config.py")
    (tmp_path / "worker.py").write_text(WORKER)
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    done = subprocess.run(
        [sys.executable, *launcher, "--nproc-per-node=2", "worker.py", *NAMES],
        cwd=tmp_path,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-3000:]

    for name in NAMES:
        saved = read_checkpoint(tmp_path / name / "run/epoch_1.pth")
        assert saved["meta"]["iter"] == 3  # six clips, one for each process and step
        first, second = (read_checkpoint(tmp_path / name / f"rank{rank}.pth") for rank in (0, 1))
        torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
        assert first["weights"]["network.decoder.box_heads.1.mlp.layers.2.weight"].any()
        # Both divide their losses by the mean of their counts of objects.
        assert first["own"] != second["own"]
        mean = (first["own"] + second["own"]) / 2
        assert [first["used"], second["used"]] == pytest.approx([mean, mean], rel=1e-4)
