import sys
from pathlib import Path

from toy_training import validated_line_config

from mmcrmot.engine.training import run_training
from mmcrmot.models.weights import read_checkpoint


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def weights_in(folder):
    paths = folder.glob("*.pth*")
    return {path.name: read_checkpoint(path)["state_dict"]["line"].tolist() for path in paths}


def states_of_a_run(folder):
    """What a kill would leave: the files before each operation, and just after each opening."""
    states, watching = [], True

    def look(event, about):
        nonlocal watching
        if watching and about and Path(str(about[0])).parent == folder and folder.is_dir():
            watching = False
            states.append(files_in(folder))
            if event == "open" and "w" in (about[1] or ""):
                states.append(states[-1] | {Path(about[0]).name: b""})
            watching = True

    sys.addaudithook(look)
    try:
        run_training(validated_line_config(folder))
    finally:
        watching = False
    return [state for at, state in enumerate(states) if state not in states[:at]]


def test_a_run_killed_at_any_moment_resumes_to_the_same_checkpoints(tmp_path):
    states, whole = states_of_a_run(tmp_path / "whole"), weights_in(tmp_path / "whole")
    assert sorted(whole) == ["best_toy_error_epoch_3.pth", "epoch_3.pth"] and len(states) > 20
    for number, files in enumerate(states):
        folder = tmp_path / str(number)
        folder.mkdir()
        for name, content in files.items():
            if not name.endswith(".py"):
                (folder / name).write_bytes(content)
        config = validated_line_config(folder)
        config.resume = True
        run_training(config)
        found = weights_in(folder)
        for older in ("epoch_1.pth", "epoch_2.pth"):  # the kill may come just before it is removed
            found.pop(older, None)
        assert found == whole, sorted(files)


def test_runs_that_start_in_one_second_each_keep_their_best_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda *_: "20000101_000000")
    for name in ("first", "second"):
        run_training(validated_line_config(tmp_path / name))
        assert "best_toy_error_epoch_3.pth" in weights_in(tmp_path / name)


def test_resuming_elsewhere_leaves_the_first_runs_checkpoints_alone(tmp_path):
    config = validated_line_config(tmp_path / "first")
    config.train_cfg.max_epochs, config.param_scheduler[0].end = 2, 3
    run_training(config)
    before = files_in(tmp_path / "first")
    config = validated_line_config(tmp_path / "second")
    config.resume = str(tmp_path / "first/epoch_2.pth")
    run_training(config)
    assert files_in(tmp_path / "first") == before
    assert (tmp_path / "second/best_toy_error_epoch_3.pth").exists()
