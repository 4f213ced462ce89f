import json
import random
import tarfile

import numpy as np
import pytest
from PIL import Image
from scoring import walker, write_views

from mmcrmot.datasets.refer_kitti import ReferKITTI
from mmcrmot.errors import InputError
from mmcrmot.io.labels import has_labels, query_entry, read_labels
from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import Tracks

QUERIES = [{"text": "A man.", "ids": [2]}, {"text": "A clown.", "ids": []}]


@pytest.fixture
def scene_dir(tmp_path):
    write_views(tmp_path / "gt", Tracks.concat([walker(1, [1, 2]), walker(2, [1], view=1)]), 3)
    return tmp_path


def test_labels_hold_everyone_the_sentences_and_ignore_boxes(scene_dir):
    (scene_dir / "queries.json").write_text(json.dumps(QUERIES), encoding="utf-8-sig")
    (scene_dir / "ignore").mkdir()
    (scene_dir / "ignore/View2.txt").write_text("1,-1,50,50,9,9\n1,-1,70,50,9,9\n")
    labels = read_labels(scene_dir)
    assert has_labels(scene_dir) and not has_labels(scene_dir / "ignore")
    assert (labels.num_views, len(labels.tracks)) == (3, 3)
    assert [(q.text, q.tracks.views.tolist()) for q in labels.queries] == [
        ("A man.", [1]),
        ("A clown.", []),
    ]
    assert labels.ignored.views.tolist() == [1, 1]


def test_a_sentence_may_hold_for_ranges_of_frames(tmp_path):
    everyone = Tracks.concat(walker(n, range(1, 9), view=view) for n in (1, 2) for view in (0, 1))
    write_views(tmp_path / "gt", everyone, 2)

    def read(*entries):
        (tmp_path / "queries.json").write_text(json.dumps(entries))
        return read_labels(tmp_path).queries[0]

    query = read({"text": "Running.", "frames": {"1": [[2, 3], [8, 99, 2]]}, "ignore": [1]})
    assert (query.tracks.frames.tolist(), len(query.ignored)) == ([2, 3, 2, 3, 8], 11)
    again = read(query_entry(query, everyone))
    assert [rows.digest() for rows in (again.tracks, again.ignored)] == [
        rows.digest() for rows in (query.tracks, query.ignored)
    ]
    for frames, problem in [
        ([1], "must give each id its ranges"),
        ({"one": []}, "is not a number"),
        ({"1": [2, 3]}, "has the range 2"),
        ({"1": [[3, 2]]}, "the lower frame first"),
        ({"1": [[1, 2, 3]]}, "in view 3"),
        ({"5": [[1, 2]]}, "id 5 has no box"),
    ]:
        with pytest.raises(InputError, match=f"entry 1: .*{problem}"):
            read({"text": "Running.", "frames": frames})


@pytest.mark.parametrize("video", ["0002", "0017"])
def test_a_driving_clip_has_the_labels_that_the_benchmarks_files_give(test_data, tmp_path, video):
    folder = test_data / f"more_footage/kitti_{video}"
    ours, width = read_labels(folder), 1242 if video == "0002" else 1224
    with tarfile.open(folder / "expressions.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (images := tmp_path / f"KITTI/training/image_02/{video}").mkdir(parents=True)
    Image.new("L", (width, 375 if video == "0002" else 370)).save(tmp_path / "blank.png")
    for number in range(233):
        (images / f"{number:06d}.png").hardlink_to(tmp_path / "blank.png")
    frames = (1, ours.tracks.frames.max())
    theirs = ReferKITTI(str(tmp_path), frames=frames).labelled_scenes()[0].labels
    np.testing.assert_allclose(theirs.tracks.boxes, ours.tracks.sorted().boxes, atol=1)
    meant = [
        {
            sentence_key(q.text): {*zip(q.tracks.frames, q.tracks.ids, strict=True)}
            for q in labels.queries
        }
        for labels in (ours, theirs)
    ]
    assert meant[0] == meant[1]


def test_any_spacing_in_a_sentence_becomes_one_space(scene_dir):
    (scene_dir / "queries.json").write_text('[{"text": " A\\u00a0man.\\n", "ids": [2]}]')
    assert [query.text for query in read_labels(scene_dir).queries] == ["A man."]


def test_rows_flagged_zero_are_ignore_boxes_unless_all_are(tmp_path):
    (tmp_path / "gt").mkdir()
    for flag, labelled in (1, [1]), (0, [1, 2]):
        (tmp_path / "gt/view1.txt").write_text(f"1,1,50,50,9,9,{flag}\n1,2,70,50,9,9,0\n")
        labels = read_labels(tmp_path)
        assert labels.tracks.ids.tolist() == labelled
        assert len(labels.ignored) == 2 - len(labelled)


def test_missing_and_surplus_files(scene_dir):
    write_views(scene_dir / "ignore", Tracks.empty(), 4)
    with pytest.raises(InputError, match=r"view4\.txt is for a view"):
        read_labels(scene_dir)
    (scene_dir / "gt/view2.txt").unlink()
    with pytest.raises(InputError, match=r"has no view2\.txt"):
        read_labels(scene_dir)
    with pytest.raises(InputError, match="has no labels"):
        read_labels(scene_dir / "absent")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('[\n{"text": "a",}]', "not valid JSON.*line 2"),
        ("[" * 100_000, "not valid JSON"),
        ('{"a": [1]}', "must hold a list"),
        ('[{"text": " ", "ids": []}]', "entry 1: expected a sentence"),
        ('[{"text": "a"}]', "entry 1: expected a sentence"),
        ('[{"text": "a", "ids": [true]}]', "true is not a number"),
        ('[{"text": "a", "ids": [9]}]', "id 9 has no box"),
        ('[{"text": "a b", "ids": []}, {"text": "A  b.", "ids": []}]', "entry 2.*twice"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_queries_are_explained(scene_dir, text, reason):
    (scene_dir / "queries.json").write_text(text)
    with pytest.raises(InputError, match=rf"queries\.json.*{reason}"):
        read_labels(scene_dir)


def test_any_json_gives_labels_or_an_input_error(scene_dir):
    rng, outcomes = random.Random(0), set()

    def value(depth):
        leaves = [None, True, 1, 2.0, 10**30, float("nan"), "", "A man", [], [1]]
        if not depth or rng.random() < 0.2:
            return rng.choice(leaves)
        entry = {"text": rng.choice(["A man", value(0)]), "ids": value(depth - 1)}
        return rng.choice([[value(depth - 1)], [entry], entry])

    for _ in range(200):
        (scene_dir / "queries.json").write_text(json.dumps(value(2)))
        try:
            outcomes.update(query.text for query in read_labels(scene_dir).queries)
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {"A man", InputError}
