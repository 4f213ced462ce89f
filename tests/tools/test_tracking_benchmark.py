import re
from pathlib import Path

import toy
from tiny_hub import write_detr

BENCHMARK = Path(__file__).parents[2] / "tools/benchmarks/tracking.py"


def test_it_reports_stages_memory_and_both_baselines(tmp_path):
    run = toy.start(
        *(BENCHMARK, "--views", *toy.write_scene(tmp_path, 4, 1), "--frames", 1),
        *("--detr", write_detr(tmp_path / "detr"), "--config", toy.write_config(tmp_path)),
    )
    printed, errors = run.communicate()
    assert run.returncode == 0, errors
    assert re.search(r"0\.4 s of footage, peak [1-9]\d+ MB", printed)
    assert all(stage in printed for stage in ("decoding", "detecting", "associating", "describing"))
    assert re.findall(r"(.+): .*geometric mean", printed) == ["stock DETR", "RTMDet-tiny"]
