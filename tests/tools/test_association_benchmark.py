import re
from pathlib import Path

import toy

BENCHMARK = Path(__file__).parents[2] / "tools/benchmarks/association.py"
CONSTANTS = BENCHMARK.with_name("constants.py")


def test_it_scores_each_associator_on_a_run(tmp_path):
    scene, out = tmp_path / "scene", tmp_path / "runs/scene"
    videos = toy.write_scene(scene)
    config = toy.write_config(tmp_path)
    for arguments in (
        ("-m", "mmcrmot", "track", *videos, "--config", config, "--out", out, "--no-video"),
        (BENCHMARK, "baselines", scene, out),
    ):
        run = toy.start(*arguments)
        printed, errors = run.communicate()
        assert run.returncode == 0, errors
    scores = dict(re.findall(r"(.+): \w*IDF1 ([\d.]+)", printed))
    assert float(scores["all views, ours"]) > 90
    assert float(scores["view 2 alone, ours"]) > 90
    assert "all views, MvMHAT" in scores

    run = toy.start(CONSTANTS, "sweep", tmp_path, tmp_path / "runs", "crop_quality")
    printed, errors = run.communicate()
    assert run.returncode == 0, errors
    assert len(re.findall(r"crop_quality:\d+ [\d.]+ to [\d.]+ +[+-]\d", printed)) == 4
