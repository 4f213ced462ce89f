"""Other programs' files as rows of `tools/compare.py`, and the differences between rows."""

import csv
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
from scoring import write_views
from tiny_crtracker import QUERIES, film, write_scene

from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.structures import Tracks
from mmcrmot.structures.boxes import xywh_to_xyxy

main = runpy.run_path(str(Path(__file__).parents[2] / "tools/compare.py"))["main"]
TRUTH = Tracks.concat(film(8, view)[1] for view in (0, 1))
ANSWERS = {query["text"]: TRUTH.of_ids(query["ids"]) for query in QUERIES}


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, scenes=("big_hall",), views=2):
        for name in scenes:
            write_scene(tmp_path / "data" / name, views=views)
        main(["--data", "data", "--out", "out", *words])
        with open("out/comparison.csv") as file:
            return list(csv.DictReader(file))

    return run


def test_everyones_tracks_alone_get_no_score_for_sentences(compare, capsys):
    for name in ("hall", "yard"):
        write_views(Path("all", name), TRUTH, 2)
        write_views(Path("two", name), TRUTH.of_ids([1, 2]), 2)
    words = "--tracks", "all", "all", "--tracks", "two", "two", "--frames", "2", "5"
    rows = compare(*words, scenes=("hall", "yard"))
    assert [float(row["CVIDF1"]) for row in rows] == [100] * 3 + [80] * 3
    assert [row["CVIDF1_difference"] for row in rows] == [""] * 3 + ["-20.0"] * 3
    assert {row["CVRIDF1"] for row in rows} == {""}
    assert "each method minus all" in capsys.readouterr().out
    assert "two & All scenes & -20.0" in Path("out/comparison-differences.tex").read_text()


def test_crtracks_layout_with_corners_pairs_with_ours(compare):
    for number, (text, tracks) in enumerate(ANSWERS.items()):
        write_views(Path("ours/big_hall", text.lower()), tracks, 2)
        half = tracks[tracks.frames <= 4]
        corners = replace(half, boxes=xywh_to_xyxy(half.boxes))
        write_views(Path("theirs", f"big_hall_{text}:{number},7"), corners, 2)
    words = "--tracks", "ours", "ours", "--tracks", "theirs", "theirs"
    with pytest.raises(SystemExit, match=r"theirs: .* seems to hold corners"):
        compare(*words)
    ours, theirs = compare(*words, "--pred-format", "xyxy")
    assert (ours["CVIDF1"], ours["CVRIDF1"], ours["CVRIDF1_difference"]) == ("", "100.0", "")
    for end in ("", "_low", "_high"):
        assert float(theirs[f"CVRMA_difference{end}"]) == pytest.approx(-50)


def test_one_view_reads_motchallenges_and_refer_kittis_layouts(compare):
    write_tracks(Path("theirs/big_hall.txt"), TRUTH.in_view(0))
    for text, tracks in ANSWERS.items():
        slug = text.lower().strip(".").replace(" ", "-")
        write_tracks(Path("theirs/big_hall", slug, "predict.txt"), tracks.in_view(0))
    write_views(Path("red/A man in a red coat"), ANSWERS[QUERIES[0]["text"]], 1)
    words = "--tracks", "theirs", "theirs", "--tracks", "red", "red"
    with pytest.raises(SystemExit, match="red: no folder answers 'A man in a blue coat"):
        compare(*words, views=1)
    theirs, red = compare(*words, "--allow-missing", views=1)
    assert [float(theirs[name]) for name in ("CVIDF1", "CVRIDF1", "HOTA")] == [100] * 3
    # A quarter of the boxes, perfectly associated; resamples hold all of them, or none.
    found = [float(red[f"HOTA_difference{end}"]) for end in ("", "_low", "_high")]
    assert found == pytest.approx([-50, -100, 0])


def test_files_that_would_mislead_are_refused(compare):
    Path("empty").mkdir()
    write_views(Path("part/hall"), TRUTH, 2)
    write_tracks(Path("flat/hall.txt"), TRUTH.in_view(0))
    for folder, message in [
        ("absent", "cannot read the folder"),
        ("empty", "holds no track files"),
        ("part", "part/yard"),
        ("flat", "holds one view, but hall has 2"),
    ]:
        with pytest.raises(SystemExit, match=message):
            compare("--tracks", "a", folder, scenes=("hall", "yard"))
