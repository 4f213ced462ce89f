import subprocess
import sys
from pathlib import Path

import numpy as np
import toy

from mmcrmot.datasets.own_scenes import OwnScenes
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.io.views import read_frames

SCRIPT = Path(__file__).parents[2] / "tools/benchmarks/degraded.py"


def test_copies_are_labelled_scenes_and_nothing_is_replaced(tmp_path):
    folder = tmp_path / "lanes"
    folder.mkdir()
    toy.write_scene(folder, 10, 1)[0].rename(folder / "view1.mp4")
    write_tracks(folder / "gt/view1.txt", toy.true_tracks(10, 1))
    command = [sys.executable, SCRIPT, folder, tmp_path / "out"]
    subprocess.run(command, check=True)
    roots = (folder, tmp_path / "out/half", tmp_path / "out/dark")
    whole, half, dark = (OwnScenes(root).labelled_scenes()[0] for root in roots)
    np.testing.assert_allclose(half.labels.tracks.boxes, whole.labels.tracks.boxes / 2, atol=0.01)
    first, small, dim = (next(read_frames(s.scene.views[0], [1])) for s in (whole, half, dark))
    assert small.shape[1] == first.shape[1] // 2
    np.testing.assert_allclose(dim.mean(), first.mean() / 2, atol=3)
    assert "exists" in subprocess.run(command, capture_output=True, text=True).stderr
