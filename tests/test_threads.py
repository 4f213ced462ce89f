import json
import os
import subprocess
import sys

import numpy as np
import pytest
from media import write_video

from mmcrmot import threads

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": str(quota), f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "affinity", "cores"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 64, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 64, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64, None),
        ("0::/", {"cpu.max": "800000 100000"}, 3, 3),
        ("0::/pod/a", {"pod/cpu.max": "150000 100000", "pod/a/cpu.max": "max 100000"}, 64, 2),
        ("5:cpuset:/\n4:cpu,cpuacct:/docker/unseen\n0::/", version_1("cpu", 200000), 64, 2),
        ("1:cpu:/job", version_1("cpu", -1) | version_1("cpu/job", 400000), 64, 4),
        ("1:cpu:/", version_1("cpu", -1), 64, None),
    ],
)
def test_the_least_of_all_limits_counts(tmp_path, monkeypatch, membership, files, affinity, cores):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(threads, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(threads, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "process_cpu_count", lambda: affinity)
    assert threads.core_limit.__wrapped__() == cores


IN_A_CONTAINER = """
import json, os, pathlib, sys

def read_text(path, *options, read=pathlib.Path.read_text, **named):
    acted = {"/proc/self/cgroup": "0::/", "/sys/fs/cgroup/cpu.max": "100000 100000"}
    return acted.get(str(path)) or read(path, *options, **named)

pathlib.Path.read_text = read_text
exec(sys.argv[1])
import mmcrmot
import cv2, scipy.linalg, threadpoolctl, torch
from mmcrmot.io.video.frames import FrameReader
from mmcrmot.io.views import open_view

with FrameReader(open_view(sys.argv[2])) as reader:
    reader.read_stored(1)
    before = len(os.listdir("/proc/self/task"))
    reader.read(1)
    scalers = len(os.listdir("/proc/self/task")) - before
pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
print(json.dumps([torch.get_num_threads(), cv2.getNumThreads(), max(pools), scalers]))
"""


@pytest.mark.skipif(os.process_cpu_count() < 2, reason="one core is no limit here")
@pytest.mark.parametrize(
    ("first", "wanted"),
    [
        ("", [1, 1, 1, 0]),
        ("import cv2, numpy, torch", [1, 1, 1, 0]),
        ("os.environ['OMP_NUM_THREADS'] = '2'", None),
    ],
)
def test_a_quota_of_one_core_bounds_every_library(tmp_path, first, wanted):
    video = write_video(tmp_path / "view.mp4", np.zeros((1, 720, 1280, 3), np.uint8))
    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    command = [sys.executable, "-c", IN_A_CONTAINER, first, video]
    counts = json.loads(subprocess.check_output(command, env=environment))
    assert counts == wanted if wanted else counts[2] == 2
