import numpy as np
import pytest

from mmcrmot.language import Vocabulary
from mmcrmot.models.encoders.part_encoder import PARTS
from mmcrmot.models.scorers.attribute.calibration import SELDOM, SIGLIP2_BASE
from mmcrmot.models.scorers.attribute.prompt_sets import read_sentence

VOCABULARY = Vocabulary()


def checks_of(text):
    clauses = read_sentence(text, VOCABULARY).clauses
    return [check for clause in clauses for option in clause.options for check in option]


@pytest.mark.filterwarnings("ignore:.* is ignored")
def test_every_check_of_random_sentences_can_be_scored():
    text = (
        "a the man girl someone car in with and or not without all , . red navy light dark blonde "
        "beige striped plain coat jeans dress suit hair hat shoes bag zorb { riding bicycle little"
    )
    words = text.split()
    random, count = np.random.default_rng(0), 0
    for _ in range(600):
        for check in checks_of(" ".join(random.choice(words, random.integers(1, 9)))):
            assert check.kind in {*SIGLIP2_BASE, *SELDOM} and check.part in PARTS
            assert check.accepted and check.rivals and not set(check.accepted) & set(check.rivals)
            assert {*check.accepted, *check.rivals} <= set(check.family)
            assert not (check.stock and "zorb" in " ".join(check.family))
            count += 1
    assert count > 400


def test_each_colour_is_asked_of_its_own_part():
    asked = {
        c.part: c.accepted[0]
        for c in checks_of("white hat, red coat and black trousers")
        if "colour" in c.kind
    }
    assert asked == {
        "head": "a person wearing a white hat",
        "torso": "a person wearing a red top",
        "legs": "a person wearing black trousers",
    }


def test_the_gist_leaves_out_what_is_denied():
    assert "red" not in read_sentence("a man in jeans, not in a red coat", VOCABULARY).gist


def test_the_torso_is_asked_only_for_the_outer_layer():
    assert checks_of("a man in a black jacket and a white shirt") == checks_of(
        "a man in a black jacket"
    )


def test_a_denied_kind_of_person_is_asked_as_a_person():
    assert "age" in [check.kind for check in checks_of("a woman who is not a child")]


def test_a_request_is_no_part_of_the_gist():
    gists = {
        read_sentence(text, VOCABULARY).gist
        for text in ("Please find the tall man in red.", "a tall man in red")
    }
    assert gists == {"a tall man in red"}


@pytest.mark.parametrize(
    ("text", "accepted", "rival"),
    [
        ("a man with long hair", "long hair", "short hair"),
        ("a short-haired woman", "short hair", "long hair"),
        ("a bald man", "bald", "short hair"),
    ],
)
def test_the_length_of_hair_is_asked_of_the_head(text, accepted, rival):
    (check,) = (check for check in checks_of(text) if check.part == "head")
    assert accepted in " ".join(check.accepted)
    assert rival in " ".join(check.rivals)
    assert accepted not in " ".join(check.rivals)


@pytest.mark.parametrize(
    "text", ["a man in a red shirt holding a jacket", "a pink or green jacket and a red shirt"]
)
def test_a_shirt_is_asked_for_if_nothing_else_would(text):
    assert any("a person wearing a red top" in check.accepted for check in checks_of(text))


@pytest.mark.parametrize("text", ["a man without a lanyard", "a man in red, not wearing a lanyard"])
def test_an_unknown_thing_can_be_denied(text):
    reading = read_sentence(text, VOCABULARY)
    (denial,) = (clause for clause in reading.clauses if clause.negated)
    assert "lanyard" in denial.options[0][0].accepted[0]
    assert "lanyard" not in (reading.gist or "")


def test_a_denied_action_is_reported_and_never_asked_for():
    reading = read_sentence("a man who is not running", VOCABULARY)
    assert (reading.gist, reading.unchecked) == (None, ("is not running",))


@pytest.mark.parametrize("tracked", ["person", "car", "horse", None])
def test_no_unknown_word_of_random_sentences_goes_unmentioned(tracked):
    known = "a the man someone car horses in with and or not , . red coat hat holding near leather"
    words, random = [*known.split(), "zorb", "quux"], np.random.default_rng(0)
    for _ in range(500):
        text = " ".join(random.choice(words, random.integers(1, 9)))
        reading = read_sentence(text, VOCABULARY, tracked)
        said = " ".join([reading.read_as, *reading.unchecked])
        assert all(word in said for word in ("zorb", "quux", "leather") if word in text), text
