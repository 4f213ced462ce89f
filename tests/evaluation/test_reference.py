"""`mmcrmot eval` on the benchmarks' real files."""

import csv
import json
import tarfile

import pytest
from scoring import eval_json

from mmcrmot.errors import InputError, InputWarning

pytestmark = pytest.mark.reference

IN_DOMAIN = (
    "In-domain/gt/sorted_gt_test_In-domain",
    "In-domain/Inference_results/CRTracker_In-domain",
)


@pytest.fixture(scope="module")
def unpacked(test_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    for name in "crtrack/in_domain", "crtrack/cross_domain", "refer_kitti/transrmot_pairs":
        with tarfile.open(test_data / f"data/{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder


def expected_rows(test_data, protocol, split):
    with (test_data / f"data/crtrack/expected_{protocol}.csv").open(newline="") as file:
        return [row for row in csv.DictReader(file) if row["split"] == split]


def by_name(report):
    scenes = report["scenes"].items()
    return {f"{name}_{item['text']}": item for name, scene in scenes for item in scene["sentences"]}


@pytest.mark.parametrize(
    ("protocol", "means"), [("official", (54.8788, 35.9719)), ("paper", (51.8473, 30.6341))]
)
def test_crtrack_in_domain(test_data, unpacked, protocol, means):
    folders = [unpacked / name for name in IN_DOMAIN]
    report = eval_json(*folders, "--protocol", protocol, "--pred-format", "xyxy")
    assert (report["protocol"], report["warnings"]) == (protocol, [])
    assert (report["CVRIDF1"], report["CVRMA"]) == pytest.approx(means, abs=5e-5)
    rows, descriptions = expected_rows(test_data, protocol, "in_domain"), by_name(report)
    assert len(rows) == 44
    for row in rows:
        if row["level"] == "description":
            item = descriptions[row["name"]]
            for key in "idtp", "idfp", "idfn", "tp", "fp", "fn", "mme":
                assert item[key] == int(row[key]), (row["name"], key)
            ours, theirs = (item["CVIDF1"], item["CVMA"]), (row["cvidf1"], row["cvma_raw"])
        else:
            part = report if row["level"] == "all" else report["scenes"][row["scene"]]
            ours, theirs = (part["CVRIDF1"], part["CVRMA"]), (row["cvidf1"], row["cvma"])
        assert ours == pytest.approx(tuple(map(float, theirs)), abs=1e-8)


def test_the_released_corner_boxes_are_noticed(unpacked):
    with pytest.raises(InputError, match="--pred-format xyxy"):
        eval_json(*(unpacked / name for name in IN_DOMAIN))


def test_crtrack_cross_domain_counts_the_same_true_boxes(test_data, unpacked):
    gt = unpacked / "Cross-domain/gt/sorted_gt_test_Cross-domain"
    items = by_name(eval_json(gt, gt, "--allow-missing"))
    rows = expected_rows(test_data, "official", "cross_domain")
    expected = {row["name"]: int(row["n_gt"]) for row in rows if row["level"] == "description"}
    assert {name: item["tp"] + item["fn"] for name, item in items.items()} == expected


def test_refer_kitti_pairs(test_data, unpacked):
    data, root = test_data / "data/refer_kitti", unpacked / "results_epoch99"
    expected = json.loads((data / "expected_hota.json").read_text())

    def check(figures, reference):
        for key in "HOTA", "DetA", "AssA", "DetRe", "DetPr", "AssRe", "AssPr", "LocA":
            assert figures[key] == pytest.approx(reference[key], abs=1e-8)

    with pytest.warns(InputWarning, match="legacy frame offset"):
        report = eval_json(root, root, "--metric", "hota")
    assert (round(report["HOTA"], 4), len(report["sequences"])) == (43.1864, 61)
    check(report, expected["pooled"])
    for ours, theirs in ("sequences", "pairs"), ("videos", "pooled_by_video"):
        for name, reference in expected[theirs].items():
            check(report[ours][name], reference)

    report = eval_json(root, root, "--metric", "hota", "--frame-offset", "legacy-to-corrected")
    check(report, expected["pooled_gt_frames_plus_one"])
