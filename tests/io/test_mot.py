import random
import warnings

import numpy as np
import pytest

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.formats.mot import read_detections, read_tracks, view_files, write_tracks
from mmcrmot.structures import Tracks

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = """\
1,1,110,220.5,30,40,0.9,-1,-1,-1
1,2,150,260,30,40,0.8,-1,-1,-1
2,1,111,221,30,40,1,-1,-1,-1
"""
VARIANTS = {
    "clean": CLEAN,
    "spaces": CLEAN.replace(",", "  "),
    "tabs": CLEAN.replace(",", "\t"),
    "space after comma": CLEAN.replace(",", ", "),
    "mixed separators": CLEAN.replace(",", " ", 9),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": "\ufeff" + CLEAN,
    "header": "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + CLEAN,
    "comment": "# frame 1 to 2\n" + CLEAN,
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n,,,\n"),
    "float ids": CLEAN.replace("1,1,", "1.0,1.0,").replace("1,2,", "1e0,2.000,"),
    "unsorted": "\n".join(reversed(CLEAN.split())),
    "quoted": "\n".join('"' + row.replace(",", '","') + '"' for row in CLEAN.split()),
    "class names": CLEAN.replace("-1,-1,-1", "person,"),
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "boxes.txt").write_bytes(text.encode())
        return tmp_path / "boxes.txt"

    return save


@pytest.mark.parametrize("variant", VARIANTS)
def test_spellings_give_the_same_rows(saved, variant):
    tracks = read_tracks(saved(VARIANTS[variant]), view=2)
    assert tracks.views.tolist() == [2, 2, 2]
    assert tracks.frames.tolist() == [1, 1, 2]
    assert tracks.ids.tolist() == [1, 2, 1]
    assert tracks.boxes[0].tolist() == [110, 220.5, 140, 260.5]
    assert tracks.scores.tolist() == [0.9, 0.8, 1]


@pytest.mark.parametrize("text", ["", "\n\n", "frame,id,x,y,w,h\n"])
def test_a_file_may_have_no_rows(saved, text):
    assert len(read_tracks(saved(text))) == len(read_detections(saved(text))) == 0


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("3,1,nan,2,3,4,1", "NaN"),
        ("3,1,1,2,inf,4,1", "infinite"),
        ("3,1,1,2,3,4,NaN", "NaN"),
        ("3,1,1,2,3", "expected frame, id and four box numbers"),
        ("3,1,1,2,3,4", "no score"),
        ("3,1,1,,3,4,1", "'' is not a number"),
        ("3\t1\t1\t\t3\t4\t1\t-1", "'' is not a number"),
        ("3,1,1,2,3,tall,1", "'tall' is not a number"),
        ("1,2,1,2,3,4,1", "id 2 occurs twice in frame 1, first on line 3"),
        ('3,1,"1,331.9",2,3,4,1', "is not a number"),
        ("3,1.5,1,2,3,4,1", "whole numbers"),
        ("-3,1,1,2,3,4,1", "negative"),
        ("3,1,1e300,2,3,4,1", "too large"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(saved, row, reason):
    with pytest.raises(InputError, match=rf"boxes\.txt, line 5: .*{reason}"):
        read_tracks(saved("\n" + CLEAN + row))


def test_text_is_no_header_and_columns_cannot_be_reordered(saved):
    with pytest.raises(InputError, match="line 1: expected frame"):
        read_tracks(saved("Not found\n"))
    with pytest.raises(InputError, match="line 1: 'track_id' is column 1"):
        read_tracks(saved("track_id,frame,x,y,w,h\n" + CLEAN))


def test_boxes_without_area_are_kept_in_tracks_and_dropped_from_detections(saved):
    path = saved(CLEAN + "3,1,50,60,-5,10,1\n4,1,50,60,5,0,1\n")
    with pytest.warns(InputWarning, match=r"boxes\.txt, line 4 \(and 1 more\): .*negative size"):
        assert read_tracks(path).boxes[3:].tolist() == [[50, 60, 50, 70], [50, 60, 55, 60]]
    with pytest.warns(InputWarning, match="line 4"):
        assert len(read_detections(path)) == 3


def test_boxes_outside_the_image_are_reported_and_kept(saved):
    with pytest.warns(InputWarning, match="line 4: the box lies outside"):
        assert len(read_tracks(saved(CLEAN + "3,1,-50,60,20,10,1\n4,1,-5,60,20,10,1"))) == 5
    with pytest.warns(InputWarning, match="line 2: the box lies outside"):
        read_tracks(saved(CLEAN), image_size=(150, 400))


def test_corners_are_read_on_request_and_reported_otherwise(saved):
    path = saved("1,1,100,200,140,300\n2,1,130,210,171,309\n")
    assert read_tracks(path, box_format="xyxy").boxes[0].tolist() == [100, 200, 140, 300]
    with pytest.warns(InputWarning, match="right and bottom in place of width"):
        read_detections(path)


def test_detections_are_confident_from_a_half_or_without_scores(saved):
    path = saved("1,-1,50,60,5,9,0.2\n1,-1,70,60,5,9,0.5\n")
    detections = read_detections(path, view=1)
    assert detections.boxes[:, 0].tolist() == [70, 50]
    assert detections.confident.tolist() == [True, False]
    assert detections.views.tolist() == [1, 1]
    with pytest.raises(InputError, match="detection file"):
        read_tracks(path)
    for text in "1,-1,50,60,5,9", "1,-1,50,60,5,9,-1,-1,-1,-1":
        assert read_detections(saved(text)).confident.tolist() == [True]
    with pytest.warns(InputWarning, match="no score reaches"):
        read_detections(saved("1,-1,50,60,5,9,0.2"))


def test_written_tracks_read_back(tmp_path):
    rng = np.random.default_rng(0)
    count = 60_000  # more than one write
    starts, rows = rng.uniform(-5, 900, (count, 2)), rng.permutation(count)
    boxes = np.hstack([starts, starts + 30])
    tracks = Tracks.build(3, rows // 7 + 1, rows % 7, boxes, rng.random(count))
    write_tracks(tmp_path / "new/view4.txt", tracks)
    again, tracks = read_tracks(tmp_path / "new/view4.txt", 3), tracks.sorted()
    for name, column in tracks.columns().items():
        np.testing.assert_allclose(again.columns()[name], column, atol=0.01)


def test_row_format_and_refusal_to_mix_views(tmp_path):
    path = tmp_path / "view1.txt"
    write_tracks(path, Tracks.build(0, 1, 2, [1, 2, 4.5, 6], 0.25))
    with pytest.raises(ValueError, match="one view"):
        write_tracks(path, Tracks.build([0, 1], 1, 2, [[1, 2, 3, 4]] * 2))
    assert path.read_bytes() == b"1,2,1.00,2.00,3.50,4.00,0.2500,-1,-1,-1\n"


def test_view_files_in_any_case_and_numeric_order(tmp_path):
    for name in "View10.txt", "view2.TXT", "VIEW1.txt", "._view3.txt", "view4.mp4":
        (tmp_path / name).touch()
    found = [(view, path.name) for view, path in view_files(tmp_path).items()]
    assert found == [(0, "VIEW1.txt"), (1, "view2.TXT"), (9, "View10.txt")]
    (tmp_path / "view01.txt").touch()
    with pytest.raises(InputError, match="same view"):
        view_files(tmp_path)
    (tmp_path / "view0.txt").touch()
    with pytest.raises(InputError, match="numbered from 1"):
        view_files(tmp_path)
    with pytest.raises(InputError, match="cannot read the folder"):
        view_files(tmp_path / "absent")


def test_damaged_files_give_sound_rows_or_an_input_error(tmp_path):
    warnings.simplefilter("ignore", InputWarning)
    rng = random.Random(0)
    pieces = [*(bytes([byte]) for byte in b',; \t\n\r"#-.e019\x00\x0c\xff'), b"", b"nan", b"1e99"]
    path, outcomes = tmp_path / "boxes.txt", set()
    for _ in range(800):
        data = bytearray(rng.choice(list(VARIANTS.values())).encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 3)] = rng.choice(pieces)
        path.write_bytes(data)
        try:
            rows = rng.choice([read_tracks, read_detections])(path)
        except InputError as error:
            assert "boxes.txt" in str(error) and "\n" not in str(error)
            outcomes.add("refused")
        else:
            assert np.isfinite(rows.boxes).all() and np.isfinite(rows.scores).all()
            assert (rows.boxes[:, 2:] >= rows.boxes[:, :2]).all()
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
