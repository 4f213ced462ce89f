import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]


@pytest.mark.reference
def test_models_run_on_an_emulated_gpu_and_temprmot_seldom_waits_for_it(test_data, tmp_path):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, [TESTS.parent, test_data / "tools"])),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "CUDA_VISIBLE_DEVICES": "",
    }
    command = [sys.executable, TESTS / "on_fake_cuda.py", tmp_path]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert 0 < float(done.stdout.split()[-1]) <= 10
