import shutil
from pathlib import Path

import pytest
import toy
from commands import run

from mmcrmot import CRMOTInferencer, InputError
from mmcrmot.config import load_config
from mmcrmot.engine.runner import run_test

TOOLS = Path(__file__).parents[2] / "tools"


def test_the_command_the_api_and_the_runner_agree(track, videos, config, tmp_path):
    texts = [toy.RED, "a person in yellow"]
    run(*track("--text", texts[0], "--text", texts[1], "--no-video"))
    CRMOTInferencer(config)(videos, texts, tmp_path / "api", video=False)
    options = ["--cfg-options", f"data_root={videos[0].parents[1]}"]
    script = toy.start(TOOLS / "test.py", config, "--work-dir", tmp_path / "runner", *options)
    log, errors = script.communicate()
    assert script.returncode == 0, errors
    assert "paper/CVRIDF1: 100.0" in log
    expected = toy.track_files(tmp_path / "out")
    assert len(expected) == 6
    assert toy.track_files(tmp_path / "api") == expected
    assert toy.track_files(tmp_path / "runner/results/lanes") == expected


def scoring_config(config, data_root, work_dir, options=None):
    return load_config(
        config, {"data_root": str(data_root), "work_dir": str(work_dir)} | (options or {})
    )


def test_the_runner_refuses_before_the_first_frame(videos, config, tmp_path):
    unlabelled, detected = tmp_path / "unlabelled", toy.ToyDetector.frames_seen
    shutil.copytree(videos[0].parent, unlabelled, ignore=shutil.ignore_patterns("gt"))
    for root, options, cause in [
        (tmp_path / "absent", {}, "absent does not exist"),
        (unlabelled, {}, "found no scene"),
        (videos[0].parent, {"model.scorer.type": "WeightedScorer"}, "tools/train.py"),
    ]:
        with pytest.raises(InputError, match=cause):
            run_test(scoring_config(config, root, tmp_path / "run", options))
    assert toy.ToyDetector.frames_seen == detected


def test_the_runner_keeps_the_results_of_other_videos(videos, config, tmp_path):
    out = tmp_path / "results/lanes"
    CRMOTInferencer(config)(videos[::-1], [toy.RED], out, video=False)
    before = toy.track_files(out)
    with pytest.raises(InputError, match="other videos"):
        run_test(scoring_config(config, videos[0].parent, tmp_path))
    assert toy.track_files(out) == before
    assert CRMOTInferencer.query(out, toy.RED, video=False).answers[0].identities


def test_the_runner_holds_its_folder_only_while_it_tracks(videos, config, tmp_path, monkeypatch):
    def track_too(*_):
        CRMOTInferencer(config)(videos, [], tmp_path / "results/lanes", video=False)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="another run"):
        patch.setattr(toy.ToyScorer, "encode_texts", track_too)
        run_test(scoring_config(config, videos[0].parent, tmp_path))
    track_too()
