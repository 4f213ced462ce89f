import json
import tarfile

import pytest

from mmcrmot.language.judgements import is_unknown_label, screen


@pytest.mark.parametrize(
    "text",
    [
        "shoplifter",
        "SUSPICIOUS person",
        "the thieves",
        "someone who looks dangerous",
        "a man who seems unhinged",
        "a shifty-looking woman",
        "a woman stealing a red bag",
        "everyone except the thief",
        "a suspicious man who is not in red",
        "ein verdächtiger Mann",
        "un ladron",
        "那个小偷",
        "how many people are there?",
        "what colour is the man's coat?",
        "a man in suspicious clothes",
        "a man in gangster clothes",
        "a thief wearing shoes",
        "a man stealing from a woman wearing red",
        "a gay man",
        "Muslim women",
    ],
)
def test_nothing_visible_is_left(text):
    assert screen(text).visible is None


@pytest.mark.parametrize(
    ("text", "visible", "judgement"),
    [
        ("the suspicious man in a red coat", "the man in a red coat", "suspicious"),
        ("the thief in a red coat", "the person in a red coat", "thief"),
        ("a man in red who is stealing a bag", "a man in red", "who is stealing a bag"),
        ("a man who might be wearing a red coat", "a man wearing a red coat", "who might be"),
        ("a man trying to cross in a red coat", "a man in a red coat", "trying to cross"),
        ("a man breaking in, dressed in blue", "a man dressed in blue", "breaking in"),
        ("a woman in a killer red coat", "a woman in a red coat", "killer"),
    ],
)
def test_a_judgement_is_cut_out_of_a_description(text, visible, judgement):
    screened = screen(text)
    assert (screened.visible, screened.judgements) == (visible, (judgement,))


def test_no_sentence_of_the_benchmarks_is_changed_or_refused(test_data):
    rows = (test_data / "data/crtrack/descriptions.txt").read_text().splitlines()[1:]
    texts = {row.split("\t")[-1] for row in rows}
    for path in test_data.glob("data/refer_kitti/seqmap_*.txt"):
        texts |= {line.split("+")[-1].replace("-", " ") for line in path.read_text().splitlines()}
    with tarfile.open(test_data / "data/refer_kitti/v2_train.tar.xz") as archive:
        files = (archive.extractfile(item) for item in archive if item.name.endswith(".json"))
        texts |= {json.load(file)["sentence"] for file in files}
    assert len(texts) > 5000
    assert [text for text in texts if screen(text).visible != text or is_unknown_label(text)] == []
