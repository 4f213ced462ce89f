import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scoring import eval_json, eval_output, walker, write_views

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.evaluation import score_scene
from mmcrmot.index.format_1 import save_tracked_scene
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.structures import Labels, Scene, SceneResult, Tracks, View
from mmcrmot.structures.boxes import xywh_to_xyxy

pytestmark = pytest.mark.filterwarnings("error::mmcrmot.errors.InputWarning")

FRAMES = range(372, 459)
ANN, BOB = (
    Tracks.concat(walker(person, FRAMES, view, 100 * person) for view in (0, 1))
    for person in (1, 2)
)
BOTH = Tracks.concat([ANN, BOB])


def as_corners(tracks):
    """Rows that `write_tracks` writes as left, top, right, bottom."""
    return replace(tracks, boxes=xywh_to_xyxy(tracks.boxes))


def write_run(folder, everyone, answers):
    write_views(folder / "tracks", everyone, 2)
    entries = [{"text": text, "folder": f"queries/{at}"} for at, text in enumerate(answers)]
    for entry in entries:
        write_views(folder / entry["folder"], answers[entry["text"]], 2)
    (folder / "results.json").write_text(json.dumps({"queries": entries}))
    return folder


@pytest.fixture
def scene(tmp_path):
    write_views(tmp_path / "scenes/hall/gt", BOTH, 2)
    meanings = {"A tall woman.": [1], "A man.": [2], "A clown.": []}
    entries = [{"text": text, "ids": ids} for text, ids in meanings.items()]
    (tmp_path / "scenes/hall/queries.json").write_text(json.dumps(entries))
    return tmp_path / "scenes/hall"


def test_plain_folders_with_late_frames_and_any_letter_case(tmp_path, scene):
    pred = write_views(tmp_path / "pred", ANN, 2)
    (pred / "view1.txt").rename(pred / "View1.txt")
    for gt in scene, scene / "gt":
        report = eval_json(gt, pred)
        assert report["protocol"] == "paper"
        assert (report["CVRIDF1"], report["CVRMA"]) == pytest.approx((200 / 3, 50))


def test_late_false_boxes_count_as_in_python_except_in_crtracks_layout(tmp_path, scene):
    late = Tracks.concat([BOTH, walker(9, range(459, 500), 1)])
    wanted = score_scene(SceneResult(late, []), Labels(2, BOTH)).everyone.cvidf1
    own = scene.rename(scene.with_name("town_hall"))
    plain = write_views(tmp_path / "plain/town_hall", late, 2)
    run = write_run(tmp_path / "runs/town_hall", late, {"A man.": BOB})
    (own / "queries.json").write_text('[{"text": "A man.", "ids": [2]}]')
    for gt, pred in (own, plain), (own.parent, plain.parent), (own, run), (own.parent, run.parent):
        report = eval_json(gt, pred)
        assert report["protocol"] == "paper"
        assert report.get("CVIDF1", report["CVRIDF1"]) == pytest.approx(wanted) != 100
    gt = write_views(tmp_path / "crtrack/Circle_Two people/gt", BOTH, 2).parent
    pred = write_views(tmp_path / "answers/Circle_Two people", late, 2)
    for report in eval_json(gt, pred), eval_json(gt.parent, pred.parent):
        assert (report["protocol"], report["CVRIDF1"]) == ("official", 100)


def test_a_track_output_against_its_scene(tmp_path, scene):
    answers = {"a clown": Tracks.empty(), " a TALL  woman": ANN, "A man.": BOTH}
    run = write_run(tmp_path / "runs/hall", BOTH, answers)
    for folders in (scene, run), (scene.parent, run.parent):
        report = eval_json(*folders, "--protocol", "paper")
        assert (report["CVRIDF1"], report["CVRMA"]) == pytest.approx((250 / 3, 50))
        assert (report["CVIDF1"], report["nobody_correct"]) == (100, 1)
    table = eval_output(scene, run)
    assert all(part in table for part in ("83.33", "A tall woman.", "1/1", "paper protocol"))
    with pytest.warns(InputWarning, match="answers one sentence"):
        eval_json(scene, run / "queries/1")


def test_sentences_on_one_side_only_are_reported(tmp_path, scene):
    run = write_run(tmp_path / "run", BOTH, {"A dog.": ANN})
    with pytest.warns(InputWarning):
        report = eval_json(scene, run)
    assert (report["CVRIDF1"], report["CVIDF1"]) == (None, 100)
    assert "does not answer 3 of the 3" in report["warnings"][0]
    assert "no labels for 1" in report["warnings"][1]


def test_the_index_aligns_views_of_different_rates(tmp_path):
    truth = Tracks.concat([walker(1, range(1, 21)), walker(1, range(1, 11), 1)])
    predicted = replace(truth, ids=1 + (truth.frames > np.where(truth.views, 5, 10)))
    run = write_run(tmp_path / "run", predicted, {})
    views = tuple(View(Path("v"), 640, 480, Fraction(r), np.arange(r) / r) for r in (20, 10))
    save_tracked_scene(run / "index", Scene(views), ["a", "b"], predicted)
    report = eval_json(write_views(tmp_path / "gt", truth, 2), run, "--protocol", "paper")
    assert report["scenes"]["gt"]["everyone"]["mme"] == 1


@pytest.mark.parametrize(
    ("results", "reason"),
    [
        ([], "must list queries"),
        ({"queries": [{"text": 1, "folder": "a"}]}, "must list queries"),
        ({"queries": [{"text": "A man", "folder": "../elsewhere"}]}, "lies outside"),
    ],
)
def test_a_damaged_results_file(tmp_path, scene, results, reason):
    run = write_run(tmp_path / "run", BOTH, {})
    (run / "results.json").write_text(json.dumps(results))
    with pytest.raises(InputError, match=reason):
        eval_json(scene, run)


def test_crtrack_layout_with_release_suffixes_and_missing_folders(tmp_path):
    gt, pred = tmp_path / "truth", tmp_path / "pred"
    for name in "Hall_A man, in  red", "Hall_A woman", "Yard_A man":
        write_views(gt / name / "gt", ANN, 2)
    for name in "Hall_A man, in  red.:1,2", "Hall_A woman._3", "Roof_A man":
        write_views(pred / name, ANN, 2)
    with pytest.raises(InputError, match="Yard_A man"):
        eval_json(gt, pred)
    report = eval_json(gt, pred, "--allow-missing")
    assert (report["CVRIDF1"], report["scene_mean_CVRIDF1"]) == pytest.approx((200 / 3, 50))
    assert list(report["scenes"]) == ["Hall", "Yard"]


def test_missing_and_surplus_views_and_wrong_folders(tmp_path, scene):
    with pytest.raises(InputError, match=r"view2\.txt is missing"):
        eval_json(scene, write_views(tmp_path / "one", BOTH, 1))
    with pytest.warns(InputWarning, match=r"view3\.txt is not scored"):
        assert eval_json(scene, write_views(tmp_path / "three", BOTH, 3))["CVRIDF1"] == 100
    (tmp_path / "bare").mkdir()
    for folders, reason in [
        ((tmp_path / "absent", scene), "cannot read the folder"),
        ((scene, tmp_path / "absent"), "cannot read the folder"),
        ((tmp_path / "bare", scene), "holds no ground truth"),
        ((scene.parent, tmp_path / "bare"), "no folder named like"),
    ]:
        with pytest.raises(InputError, match=reason):
            eval_json(*folders)


@pytest.mark.parametrize("rows", [ANN, walker(1, [400], left=100)], ids=["moving", "one box"])
def test_the_wrong_box_convention_is_never_silent(tmp_path, rows):
    plain = write_views(tmp_path / "plain", rows, 2)
    corners = write_views(tmp_path / "corners", as_corners(rows), 2)
    options = "--protocol", "paper"
    assert eval_json(plain, corners, *options, "--pred-format", "xyxy")["CVRIDF1"] == 100
    with pytest.raises(InputError, match=r"view1\.txt seems to hold corners"):
        eval_json(plain, corners, *options)
    with pytest.raises(InputError, match="drop --pred-format xyxy"):
        eval_json(plain, plain, *options, "--pred-format", "xyxy")
    for arguments in (plain, corners, "--pred-format", "xywh"), (corners, plain):
        with pytest.warns(InputWarning) as caught:
            eval_json(*arguments, *options)
        assert any("seems to hold corners" in str(warning.message) for warning in caught)


def test_boxes_without_area_are_a_miss_and_a_false_positive(tmp_path):
    (tmp_path / "view1.txt").write_text("1,1,50,50,9,9\n2,1,50,50,-9,-9\n")
    with pytest.warns(InputWarning, match="line 2"):
        report = eval_json(tmp_path, tmp_path)
    assert (report["CVRIDF1"], report["CVRMA"]) == (50, 0)


def test_hota_folders_seqmap_flags_and_offsets(tmp_path):
    truth, hota = ANN.in_view(0), ("--metric", "hota")
    unflagged = replace(BOB, scores=0 * BOB.scores).in_view(0)
    for slug, predicted in {"red,-cars": truth, "vans": Tracks.empty()}.items():
        write_tracks(tmp_path / "0005" / slug / "gt.txt", Tracks.concat([truth, unflagged]))
        write_tracks(tmp_path / "0005" / slug / "predict.txt", predicted)
    report = eval_json(tmp_path, tmp_path, *hota)
    assert (report["HOTA"], report["frame_offset"]) == (pytest.approx(5000**0.5), "as-written")
    assert "70.71" in eval_output(tmp_path, tmp_path, *hota)

    (tmp_path / "seqmap").write_text("0005+red,-cars\n")
    hota += "--seqmap", tmp_path / "seqmap"
    assert eval_json(tmp_path, tmp_path, *hota)["HOTA"] == 100
    write_tracks(tmp_path / "0005/red,-cars/predict.txt", replace(truth, frames=truth.frames - 1))
    assert (
        eval_json(tmp_path, tmp_path, *hota, "--frame-offset", "corrected-to-legacy")["HOTA"] == 100
    )

    write_tracks(tmp_path / "0005/red,-cars/predict.txt", walker(1, [0]))
    with pytest.raises(InputError, match="has a frame 0"):
        eval_json(tmp_path, tmp_path, *hota)
    with pytest.raises(InputError, match="--protocol applies"):
        eval_json(tmp_path, tmp_path, *hota, "--protocol", "paper")
    with pytest.raises(InputError, match="--metric hota"):
        eval_json(tmp_path, tmp_path)


def test_scoring_imports_neither_torch_nor_mmengine(scene):
    script = (
        "import sys, scoring; scoring.eval_json(sys.argv[1], sys.argv[1] + '/gt');"
        "sys.exit(bool({'torch', 'mmengine'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script, scene], cwd=Path(__file__).parents[1], check=True)
