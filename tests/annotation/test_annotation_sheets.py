import os
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from mmcrmot.annotation.steps import write_descriptions
from mmcrmot.annotation.workspace import Workspace
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.formats.sheets import read_sheet, sheet_text

# Made from the toy scene: ids 1 to 3, in frames 1 to 60 of two views.
EXAMPLE = Path(__file__).parent / "example_format_1"
GUIDE = Path(__file__).parents[2] / "docs/annotation.md"


@pytest.fixture
def work(tmp_path):
    return Workspace(shutil.copytree(EXAMPLE, tmp_path / "work"))


def labels(root):
    work = Workspace(root)
    tracks = {t: work.matcher.query(t, facts).tracks for t, _, facts in work.sentences()}
    return {text: (sorted(set(rows.ids.tolist())), len(rows)) for text, rows in tracks.items()}


def boxes_by_profile(work, sheet):
    work.attributes.write_text(sheet)
    annotation = Workspace(work.root).matcher.annotation
    counts = np.bincount(annotation.profile_of).tolist()
    return {
        (identity, *(word for value in facts.values() for word in value)): count
        for (identity, facts), count in zip(annotation.profiles, counts, strict=True)
    }


def test_the_stored_example_still_means_the_same():
    assert labels(EXAMPLE) == {
        "A person wearing a red coat.": ([1], 120),
        "A person wearing a white coat.": ([2], 120),
        "A person standing still, wearing a red coat.": ([1], 52),
        "A person on the left.": ([3], 30),
        "A person carrying a schoolbag.": ([3], 120),
        "A person wearing a pink coat.": ([], 0),
        "Someone dressed in a red jacket.": ([1], 120),
    }


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace("red", "Dark red").replace("blue", "navy blue"),
        lambda text: text.removeprefix("\ufeff").upper(),
        lambda text: text.replace("\n", "\n,,,\n\n"),
        lambda text: "Hall, by id\n\n" + text.partition("\n")[2],
        lambda text: text.replace("_colour", " Color").replace("schoolbag", " Backpack "),
        lambda text: "\n".join(",".join(line.split(",")[::-1]) for line in text.split("\n")),
    ],
)
def test_a_spreadsheet_may_save_the_attributes_its_own_way(work, resave):
    work.attributes.write_bytes(resave(work.attributes.read_text("utf-8")).encode())
    assert labels(work.root) == labels(EXAMPLE)


def test_the_guides_sheet_limits_splits_and_drops(work):
    sheet = re.search(r"```csv\n(.*?)```", GUIDE.read_text("utf-8"), re.S)[1]
    expected = {(1, "red"): 68, (1, "red", "still"): 52, (2, "green"): 109, (9, "yellow"): 11}
    assert boxes_by_profile(work, sheet) == expected


def test_merged_ids_share_attributes_and_the_kept_id_wins(work):
    sheet = """id,coat,shoes,view,same_as,drop
        1,red,,,,
        1,,,2,,yes
        2,blue,grey,,3,
        2,,,1,,yes
        3,,,,1,
        3,,,,,yes"""
    assert boxes_by_profile(work, sheet) == {(1, "red", "gray"): 120}


def test_two_ids_can_swap_from_a_frame_on(work):
    work.attributes.write_text("id,first_frame,same_as\n1,31,2\n2,31,1\n3,,")
    before, after = work.tracked_scene()[2].columns(), work.matcher.annotation.tracks
    of_first = np.where(before["frames"] > 30, before["ids"] == 2, before["ids"] == 1)
    np.testing.assert_array_equal(after.of_ids([1]).boxes, before["boxes"][of_first])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("\n2,gren", "row 6: coat cannot be 'gren'; the nearest valid word is 'green'"),
        ("2,red blue", "row 5: coat cannot be 'red blue'"),
        ("2,dark", "row 5: coat cannot be 'dark'"),
        ("1,blue", "row 5: coat contradicts row 2"),
        ("7,red", "row 5: the tracks have no id 7"),
        (",red", "row 5: the id is missing"),
        ("1,,1.200", "row 5: first_frame is '1.200'"),
        ("1,red,61", "row 5: id 1 has no box"),
        ("1,,,2", "row 5: id 2 would be in two places in frame 1 of view 1"),
        ("1,,,2\n2,,,1", "circle"),
        ("1,,,,maybe", "row 5: drop is 'maybe'"),
        ("1,,,,,red", "row 5: it has more cells"),
    ],
)
def test_a_mistake_is_reported_with_its_row(work, rows, message):
    with pytest.raises(InputError, match=message):
        boxes_by_profile(work, f"id,coat,first_frame,same_as,drop\n1,red\n2\n3\n{rows}")


def test_a_misspelt_column_is_refused_and_a_deleted_row_reported(work):
    with pytest.raises(InputError, match="'trouser'; the nearest is 'trousers'"):
        boxes_by_profile(work, "id,coat,trouser\n1,red,blue")
    with pytest.warns(InputWarning, match="no row for id 2"):
        assert len(boxes_by_profile(work, "id,coat\n1,red")) == 3


@pytest.mark.parametrize(
    "name", ["attributes.csv", "descriptions.csv", "paraphrases.csv", "vocabulary.json"]
)
def test_a_newer_format_is_refused(work, name):
    path = work.root / name
    newer = re.sub(rb'(format |format_version": )1', rb"\g<1>2", path.read_bytes())
    path.write_bytes(newer.replace(b"id,", b"who,"))
    with pytest.raises(InputError, match=r"version 2.*upgrade"):
        labels(work.root)


def test_descriptions_are_intersections_and_edits_are_never_lost(work):
    with pytest.raises(InputError, match="has been edited"):
        write_descriptions(work, 1, 0)
    work.descriptions.unlink()
    work.paraphrases.unlink()
    write_descriptions(work, 30, 0)
    assert labels(work.root)["A person on the left, wearing a blue coat."] == ([3], 30)
    count = write_descriptions(work, 31, 0)
    assert write_descriptions(work, 31, 1) == 2 * count
    found = labels(work.root)
    assert "A person on the left." not in found
    assert found["A person wearing a white and green coat."] == ([2], 120)
    assert sum(not boxes for _, boxes in found.values()) == count
    unsure = {row["sentence"]: row["unsure"] for row, _ in work.described()}
    assert unsure["A person wearing black trousers."] == "2 3"


def test_a_sentence_that_leaves_its_attributes_is_reported(work):
    text = work.descriptions.read_text("utf-8")
    work.descriptions.write_text(text.replace("a pink coat", "a gray coat"), "utf-8")
    with pytest.warns(InputWarning, match="loses a pink coat; adds a gray coat"):
        labels(work.root)


def test_edits_saved_as_a_workbook_are_not_silently_ignored(work):
    (workbook := work.root / "attributes.xlsx").touch()
    os.utime(workbook, (0, work.attributes.stat().st_mtime + 60))
    with pytest.warns(InputWarning, match="xlsx is newer than attributes.csv"):
        labels(work.root)


def test_text_never_becomes_a_formula(tmp_path):
    texts = ["=1+1", "@a", "-b", "+c", "'d", 'e, "f"; g']
    (path := tmp_path / "a.csv").write_text(sheet_text("ab", [{"a": t} for t in texts]), "utf-8")
    assert not re.search(r"^[=@+-]", path.read_text("utf-8"), re.M)
    assert [row["a"] for row in read_sheet(path, "ab", "a")] == texts


@pytest.mark.filterwarnings("ignore::mmcrmot.errors.InputWarning")
def test_damaged_files_give_labels_or_a_clear_error(work):
    rng, outcomes = random.Random(0), set()
    pieces = [*b',;"\n\t 0129-.\x00\xff[]{}', b"9" * 30, b"yes", b"id", b"null", b""]
    paths = [work.attributes, work.attributes, work.descriptions, work.paraphrases, work.vocabulary]
    for _ in range(300):
        path = rng.choice(paths)
        damaged = bytearray(whole := path.read_bytes())
        for _ in range(rng.randint(1, 3)):
            at, piece = rng.randrange(len(damaged)), rng.choice(pieces)
            damaged[at : at + rng.randint(0, 3)] = [piece] if isinstance(piece, int) else piece
        path.write_bytes(damaged)
        try:
            outcomes.add(type(labels(work.root)))
        except InputError as error:
            outcomes.add(InputError)
            assert str(work.root) in str(error) and "\n" not in str(error)
        path.write_bytes(whole)
    assert outcomes == {dict, InputError}
