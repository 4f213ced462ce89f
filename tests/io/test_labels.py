import json
import random

import pytest
from scoring import walker, write_views

from mmcrmot.errors import InputError
from mmcrmot.io.labels import has_labels, read_labels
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
