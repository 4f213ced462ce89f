"""`tools/reproduce.py`, with tiny networks under the authors' key names, on toy datasets."""

import runpy
import tarfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from crtracker_golden import authors_weights
from rmot_golden import key_shapes
from tiny_aptm import authors_aptm, tiny_network
from tiny_rmot import tiny_config, write_crtrack, write_refer_kitti

from mmcrmot.comparison.papers import BENCHMARKS, published_results
from mmcrmot.config import load_config, shipped_configs
from mmcrmot.converters.rmot import rmot_key
from mmcrmot.errors import InputError
from mmcrmot.evaluation.hota_folders import read_seqmap
from mmcrmot.registry import MODELS

pytestmark = pytest.mark.reference
main = runpy.run_path(str(Path(__file__).parents[2] / "tools/reproduce.py"))["main"]
VIDEOS = ("0005", "0011", "0013")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed_rows(capsys):
    table = capsys.readouterr().out.rpartition("-----\n")[2]
    return [[cell.strip() for cell in line.split("  ") if cell] for line in table.splitlines()]


def test_the_expected_test_sets_are_the_published_ones(test_data):
    for name, version in ("Refer-KITTI", "v1"), ("Refer-KITTI-V2", "v2"):
        listed = read_seqmap(test_data / f"data/refer_kitti/seqmap_{version}.txt")
        assert BENCHMARKS[name].sentences == Counter(video for video, _ in listed)
    for domain in ("in", "cross"):
        with tarfile.open(test_data / f"data/crtrack/{domain}_domain.tar.xz") as archive:
            files = [Path(name) for name in archive.getnames() if name.endswith("gt/View1.txt")]
        scenes = Counter(file.parts[-3].partition("_")[0] for file in files)
        assert BENCHMARKS[f"CRTrack {domain}-domain"].sentences == scenes


def test_every_published_row_has_its_benchmark():
    datasets = set()
    for name in shipped_configs():
        try:
            datasets |= published_results(name).keys()
        except InputError as error:
            assert "no paper has a row" in str(error)
    assert datasets == BENCHMARKS.keys()


@pytest.mark.parametrize(
    ("family", "published"),
    [("transrmot", {"HOTA": "46.56", "legacy/HOTA": "38.06"}), ("temprmot", {"HOTA": "52.21"})],
)
def test_refer_kitti(family, published, test_data, tmp_path, monkeypatch, capsys):
    name = f"{family}_refer-kitti"
    config = tiny_config(tmp_path, name, {"model.network.backbone.name": "resnet18"})
    config.dump(f"{name}.py")
    ours = MODELS.build(config.model).state_dict()
    keys = {key: rmot_key(key) for key in key_shapes(test_data, family)}
    torch.save(
        {"model": {key: ours[new] for key, new in keys.items() if new in ours}}, "theirs.pth"
    )
    write_refer_kitti(tmp_path / "data", VIDEOS, frames=2)
    Path("seqmap.txt").write_text("".join(f"{video}+red\n" for video in VIDEOS))
    words = [f"{name}.py", "--data", "data", "--weights", "theirs.pth"]

    with pytest.raises(SystemExit, match="add --seqmap"):
        main(words)
    words += ["--seqmap", "seqmap.txt"]
    with pytest.raises(SystemExit, match="has 48 sentences in 0005, but yours 1"):
        main(words)
    assert not Path("work_dirs").exists()

    toy = replace(BENCHMARKS["Refer-KITTI"], sentences=dict.fromkeys(VIDEOS, 1))
    monkeypatch.setitem(BENCHMARKS, "Refer-KITTI", toy)
    main(words)
    rows = printed_rows(capsys)
    assert {row[1]: row[2] for row in rows} == published
    for _, _, theirs, score, difference in rows:
        assert float(difference) == pytest.approx(float(score) - float(theirs), abs=0.011)
    assert len(list(Path("work_dirs").glob("*/refer-kitti/results/*/results.json"))) == 3


def test_crtrack(test_data, tmp_path, capsys):
    config = load_config("crtracker_released", {"log_level": "ERROR"})
    config.model.scorer.network = tiny_network(tmp_path / "vocabulary")
    config.model.detector.update(input_size=(96, 64), max_detections=3)
    config.dump("crtracker_released.py")
    weights = authors_weights(test_data / "reference/keys_crtracker.txt")
    torch.save({"state_dict": weights}, "theirs.pth")
    torch.save({"model": authors_aptm(test_data, config.model.scorer.network)}, "aptm.pth")
    write_crtrack(tmp_path / "data", frames=3)
    words = ["crtracker_released.py", "--data", "data", "--weights", "theirs.pth", "--partial"]

    with pytest.raises(SystemExit, match="no folder CRTrack_Cross-domain"):
        main([*words, "--aptm", "aptm.pth"])
    assert "20 sentences in Circle, but yours 0" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="add --aptm"):
        main([*words, "--only", "CRTrack in-domain"])
    main([*words, "--aptm", "aptm.pth", "--only", "CRTrack in-domain"])
    assert [(*row[1:3], row[4]) for row in printed_rows(capsys)] == [
        ("CVRIDF1", "54.88", "another test set"),
        ("CVRMA", "35.97", "another test set"),
    ]
