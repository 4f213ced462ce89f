"""`tools/compare.py`, on generated scenes, with real processes."""

import contextlib
import csv
import io
import json
import multiprocessing
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from media import write_images
from scoring import eval_json, write_views
from tiny_crtracker import QUERIES, film, write_scene
from toy_methods import CONFIG

from mmcrmot.comparison.methods import Method, is_online
from mmcrmot.engine.building import build_model
from mmcrmot.structures import Tracks

main = runpy.run_path(str(Path(__file__).parents[2] / "tools/compare.py"))["main"]
OURS = ["model.associator._delete_=True", "model.associator.type=SceneAssociator"]
FRAMES = 12

if not torch.cuda.is_available():  # saves importing them for each run; CUDA forbids it
    multiprocessing.set_forkserver_preload(["mmcrmot.comparison.measuring", "mmcrmot.models"])


class Workspace:
    """Scenes whose frames 1 to 10 are the test set, and a config that detects all their frames."""

    def __init__(self, root, names=("hall",)):
        self.root, self.out, self.config = root, root / "out", root / "toy.py"
        for name in names:
            write_scene(root / "data" / name, FRAMES)
        self.detect(FRAMES)
        files = [str(root / f"found/view{view}.txt") for view in (1, 2)]
        self.config.write_text(CONFIG.format(files=files))

    def detect(self, frames):
        write_views(self.root / "found", Tracks.concat(film(frames, v)[1] for v in (0, 1)), 2)

    def compare(self, *words):
        """The CSV's rows. `started` counts the runs that were made for them."""
        common = ["--data", self.root / "data", "--out", self.out, "--frames", 1, 10]
        errors, output = io.StringIO(), io.StringIO()
        with contextlib.redirect_stderr(errors), contextlib.redirect_stdout(output):
            main([str(word) for word in (*common, "--device", "cpu", *words)])
        self.started, self.printed = errors.getvalue().count("Running "), output.getvalue()
        with (self.out / "comparison.csv").open() as file:
            return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("compare"), ("hall", "yard"))
    absent = {"text": "A red and blue man.", "ids": []}
    wrong = {"text": "A green man.", "ids": [3]}
    (space.root / "data/yard/queries.json").write_text(json.dumps([QUERIES[0], absent, wrong]))
    space.methods = [
        *("--method", "MvMHAT", space.config, "model.scorer.ballast_mib=300"),
        *("--method", "ours", space.config, *OURS),
    ]
    held_by_the_parent = np.ones(400 << 20, np.uint8)
    space.rows = space.compare(*space.methods)
    del held_by_the_parent
    assert space.started == 4
    return space


def test_one_table_has_each_scene_and_all_of_them(finished):
    rows = finished.rows
    assert [(row["method"], row["scene"], row["online"]) for row in rows] == [
        (method, scene, online)
        for method, online in (("MvMHAT", "yes"), ("ours", "no"))
        for scene in ("hall", "yard", "All scenes")
    ]
    hall, yard, both = rows[3:]
    assert [float(row["CVRIDF1"]) for row in (hall, yard, both)] == pytest.approx([100, 50, 80])
    assert (both["descriptions"], both["nobody_correct"], both["CVIDF1"]) == ("5", "1", "100.0")
    assert float(both["CVRIDF1_low"]) < 80 < float(both["CVRIDF1_high"])
    assert float(rows[0]["CVRIDF1"]) < 100  # MvMHAT reports a track from its third frame
    assert {(row["protocol"], row["test_set"]) for row in rows} == {
        ("paper", "hall (frames 1 to 10), yard (frames 1 to 10)")
    }
    texts = [(finished.out / f"comparison.{kind}").read_text() for kind in ("md", "tex")]
    assert all("80.0" in text and "paper protocol" in text for text in (*texts, finished.printed))


def test_peak_memory_is_each_methods_own(finished):
    heavy, light = (float(finished.rows[at]["peak_mib"]) for at in (0, 3))
    assert 200 < heavy - light < 400


def test_finished_runs_keep_their_speed_and_are_scored_afresh(finished):
    assert finished.compare(*finished.methods) == finished.rows
    assert finished.started == 0
    rows = finished.compare(
        "--method", "new name", finished.config, *OURS, "--protocol", "official"
    )
    assert finished.started == 0
    assert rows[0]["protocol"] == "official"
    assert rows[0]["frames_per_second"] == finished.rows[3]["frames_per_second"]


def test_a_change_of_config_checkpoint_or_data_runs_again(tmp_path):
    space, checkpoint = Workspace(tmp_path), tmp_path / "epoch=1.pth"
    method = ["--method", "toy", space.config, checkpoint, "model.scorer.weighted=True", *OURS]

    def score_of_new_run(*options):
        (row,) = space.compare(*method, *options)
        assert space.started == 1
        return float(row["CVRIDF1"])

    torch.save({"scorer.gain": torch.tensor(0.1)}, checkpoint)
    assert score_of_new_run() == 0
    assert score_of_new_run("model.selector.threshold=0.05") == 100
    torch.save({"scorer.gain": torch.tensor(1.0)}, checkpoint)
    assert score_of_new_run() == 100
    space.detect(6)
    assert score_of_new_run() < 100
    (tmp_path / "data/hall/queries.json").write_text('[{"text": "blue", "ids": [1]}]')
    assert score_of_new_run() == 0
    for view in (0, 1):
        write_images(tmp_path / f"data/hall/view{view + 1}", film(FRAMES, view)[0][..., ::-1])
    assert score_of_new_run() > 50


@pytest.mark.parametrize("protocol", ["paper", "official"])
def test_scores_are_those_of_the_eval_command(tmp_path, protocol):
    space = Workspace(tmp_path)
    (row,) = space.compare(
        "--method", "toy", space.config, "--frames", 1, FRAMES, "--protocol", protocol
    )
    report = eval_json(tmp_path / "data/hall", row["folder"], "--protocol", protocol)
    for name in ("CVIDF1", "CVRIDF1", "CVRMA"):
        assert 0 < float(row[name]) == report[name] < 100


def test_one_view_has_hota_too(finished, tmp_path):
    assert {row["HOTA"] for row in finished.rows} == {""}
    space = Workspace(tmp_path, names=())
    write_scene(tmp_path / "data/street", FRAMES, views=1)
    files = f"model.detector.files=[{tmp_path}/found/view1.txt]"
    (row,) = space.compare("--method", "toy", space.config, files)
    # MvMHAT reports 8 of each track's 10 frames, with smoothed boxes.
    assert all(60 < float(row[name]) <= 80 for name in ("HOTA", "DetA", "AssA"))
    assert "HOTA" in space.printed


def test_saved_results_are_scored_and_have_no_speed_unless_it_was_measured(finished, tmp_path):
    measured = Path(finished.rows[3]["folder"]).parent
    untimed = shutil.ignore_patterns("measurement.json")
    plain = shutil.copytree(measured, tmp_path / "plain", ignore=untimed)
    rows = finished.compare("--results", "ours", measured, "--results", "plain", plain)
    for row, original in zip(rows, finished.rows[3:], strict=False):
        assert all(row[name] == original[name] for name in row if "difference" not in name)
    assert [row["CVRIDF1_difference"] for row in rows] == [""] * 3 + ["0.0"] * 3
    assert {(r["online"], r["frames_per_second"], r["peak_mib"]) for r in rows[3:]} == {
        ("unknown", "", "")
    }


def test_results_of_another_test_set_are_refused(finished):
    hall = finished.rows[3]["folder"]
    with pytest.raises(SystemExit, match=r"old: .* no results for the videos and frames of hall"):
        finished.compare("--results", "old", hall, "--scenes", "hall", "--frames", 1, 9)
    with pytest.raises(SystemExit, match="does not answer 'A red and blue man"):
        finished.compare("--results", "old", hall, "--scenes", "yard")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["b", "CONFIG", "test_evaluator.protocol=official"], "b: cannot set test_evaluator"),
        (["b", "CONFIG", "test_dataloader.dataset.frames=1,3"], "share one test set"),
        (["b", "CONFIG", "model.scorer.weighted=True"], "b: this config needs a checkpoint"),
        (["b", "CONFIG", "absent.pth"], "absent.pth does not exist"),
        (["a", "CONFIG"], "2 entries are labelled 'a'"),
    ],
)
def test_a_bad_entry_stops_it_before_any_run(tmp_path, words, message):
    space = Workspace(tmp_path)
    words = [space.config if word == "CONFIG" else word for word in words]
    with pytest.raises(SystemExit, match=message):
        space.compare("--method", "a", space.config, "--method", *words)
    assert not space.out.exists()


def test_a_failed_run_is_named_and_leaves_nothing_to_reuse(tmp_path):
    space = Workspace(tmp_path)
    with pytest.raises(SystemExit, match="error: toy: its process died on hall"):
        space.compare("--method", "toy", space.config, "model.scorer.dies=True")
    files = f"model.detector.files=[{tmp_path}/found/view1.txt]"
    with pytest.raises(SystemExit, match="error: toy: 2 views need 2 detection files"):
        space.compare("--method", "toy", space.config, files)
    assert not list(space.out.glob("runs/*/*"))


def test_a_users_table_is_not_overwritten(tmp_path):
    space = Workspace(tmp_path)
    space.out.mkdir()
    (space.out / "comparison.tex").write_text("mine")
    with pytest.raises(SystemExit, match="was not made by mmcrmot"):
        space.compare("--method", "toy", space.config)
    assert (space.out / "comparison.tex").read_text() == "mine"


@pytest.mark.parametrize(
    ("stage", "kind", "online"),
    [
        ("selector", "PredictionModule", True),
        ("selector", "IdentitySelector", False),
        ("picker", "BestCrops", False),
        ("scheduler", "FixedRate", False),
    ],
)
def test_one_stage_that_looks_ahead_makes_a_method_offline(tmp_path, stage, kind, online):
    method = Method("toy", str(Workspace(tmp_path).config), options={f"model.{stage}.type": kind})
    assert is_online(build_model(method.load().model, None)) == online


@pytest.mark.parametrize("need", ["takes_pairs", "judges_identities"])
def test_a_scorer_that_needs_other_crops_makes_a_method_offline(tmp_path, need):
    model = build_model(Method("toy", str(Workspace(tmp_path).config)).load().model, None)
    assert is_online(model)
    setattr(model.scorer, need, True)
    assert not is_online(model)


@pytest.mark.cuda
def test_gpu_memory_is_reported(tmp_path):
    space = Workspace(tmp_path)
    torch.save({"scorer.gain": torch.tensor(1.0)}, tmp_path / "toy.pth")
    method = ["toy", space.config, tmp_path / "toy.pth", "model.scorer.weighted=True"]
    (row,) = space.compare("--method", *method, "--device", "cuda")
    assert float(row["gpu_mib"]) > 0
