from itertools import permutations

import numpy as np
import pytest

from mmcrmot.language import Vocabulary
from mmcrmot.language.query.conjunctions import compile_description
from mmcrmot.language.query.facing import split_facing
from mmcrmot.models.encoders.part_encoder import PARTS
from mmcrmot.models.scorers.attribute.calibration import Calibration

VOCABULARY, KINDS = Vocabulary(), Calibration.of().kinds


def prompt_sets_of(text):
    return compile_description(text, VOCABULARY).prompt_sets


@pytest.mark.filterwarnings("ignore:.* is ignored")
def test_every_prompt_set_of_random_sentences_can_be_scored():
    text = (
        "a the man girl someone car in with and or not without all , . red navy light dark blonde "
        "beige striped plain coat jeans dress suit hair hat shoes bag zorb { riding bicycle little"
    )
    words = text.split()
    random, count = np.random.default_rng(0), 0
    for _ in range(600):
        for prompt_set in prompt_sets_of(" ".join(random.choice(words, random.integers(1, 9)))):
            assert prompt_set.kind in KINDS and prompt_set.part in PARTS
            assert (
                prompt_set.positives
                and prompt_set.negatives
                and not set(prompt_set.positives) & set(prompt_set.negatives)
            )
            assert {*prompt_set.positives, *prompt_set.negatives} <= set(prompt_set.family)
            assert not (prompt_set.built_in and "zorb" in " ".join(prompt_set.family))
            count += 1
    assert count > 400


def colours_by_part(text):
    return {
        each.part: {each.colours[each.family.index(prompt)] for prompt in each.positives}
        for each in prompt_sets_of(text)
        if each.colours
    }


@pytest.mark.parametrize("colours", [*permutations(["white", "pink", "black"])])
def test_each_colour_is_asked_of_its_own_part(colours):
    asked = colours_by_part("{} hat, {} coat and {} trousers".format(*colours))
    assert [asked[part] for part in ("head", "torso", "legs")] == [{name} for name in colours]


def test_the_sentence_prompt_leaves_out_what_is_denied():
    assert (
        "red"
        not in compile_description("a man in jeans, not in a red coat", VOCABULARY).sentence_prompt
    )


def test_a_shirt_under_a_jacket_need_not_beat_the_jackets_colour():
    text = "a man in a black jacket and a white shirt"
    (inner,) = set(prompt_sets_of(text)) - set(prompt_sets_of("a man in a black jacket"))
    assert "white" in inner.positives[0] and "black" not in " ".join(inner.negatives)


@pytest.mark.parametrize(
    ("text", "positive", "rival"),
    [
        ("a man in a leather jacket", "leather jacket", "puffer jacket"),
        ("a man in a quilted coat", "puffer coat", "leather coat"),
        ("a worker in a hi-vis vest", "high-visibility vest", "plain vest"),
        ("a woman in a sleeveless dress", "sleeveless", "long-sleeved"),
        ("a man in corduroy trousers", "corduroy trousers", "cotton trousers"),
        ("a coat with a fur collar", "coat with a fur collar", "plain coat"),
        ("a man with a backpack", "backpack", "handbag"),
    ],
)
def test_a_detail_is_asked_against_its_rivals(text, positive, rival):
    (own,) = (each for each in prompt_sets_of(text) if positive in each.positives[0])
    assert any(rival in prompt for prompt in own.negatives)


def test_a_denied_kind_of_person_is_asked_as_a_person():
    assert "age" in [prompt_set.kind for prompt_set in prompt_sets_of("a woman who is not a child")]


def test_a_request_is_no_part_of_the_sentence_prompt():
    sentence_prompts = {
        compile_description(text, VOCABULARY).sentence_prompt
        for text in ("Please find the tall man in red.", "a tall man in red")
    }
    assert sentence_prompts == {"a tall man in red"}


@pytest.mark.parametrize(
    ("text", "positives", "negative"),
    [
        ("a man with long hair", "long hair", "short hair"),
        ("a short-haired woman", "short hair", "long hair"),
        ("a bald man", "bald", "short hair"),
    ],
)
def test_the_length_of_hair_is_asked_of_the_head(text, positives, negative):
    (prompt_set,) = (prompt_set for prompt_set in prompt_sets_of(text) if prompt_set.part == "head")
    assert positives in " ".join(prompt_set.positives)
    assert negative in " ".join(prompt_set.negatives)
    assert positives not in " ".join(prompt_set.negatives)


@pytest.mark.parametrize(
    "text", ["a man in a red shirt holding a jacket", "a pink or green jacket and a red shirt"]
)
def test_a_shirt_is_asked_for_if_nothing_else_would(text):
    assert "red" in colours_by_part(text)["torso"]


@pytest.mark.parametrize("text", ["a man without a lanyard", "a man in red, not wearing a lanyard"])
def test_an_unknown_thing_can_be_denied(text):
    conjunction = compile_description(text, VOCABULARY)
    (denial,) = (clause for clause in conjunction.clauses if clause.negated)
    assert "lanyard" in denial.options[0][0].positives[0]
    assert "lanyard" not in (conjunction.sentence_prompt or "")


def test_a_denied_action_is_reported_and_never_asked_for():
    conjunction = compile_description("a man who is not running", VOCABULARY)
    assert (conjunction.sentence_prompt, conjunction.unchecked) == (None, ("is not running",))


@pytest.mark.parametrize("tracked", ["person", "car", "horse", None])
def test_no_unknown_word_of_random_sentences_goes_unmentioned(tracked):
    known = "a the man someone car horses in with and or not , . red coat hat holding near leather"
    words, random = [*known.split(), "zorb", "quux"], np.random.default_rng(0)
    for _ in range(500):
        text = " ".join(random.choice(words, random.integers(1, 9)))
        conjunction = compile_description(text, VOCABULARY, tracked)
        said = " ".join([conjunction.read_as, *conjunction.unchecked])
        assert all(word in said for word in ("zorb", "quux", "leather") if word in text), text


def test_gray_paint_may_be_silver():
    (gray, _), (black, _) = map(prompt_sets_of, ("a silver car", "a black car"))
    assert set(gray.positives) == {"a gray car", "a silver car"}
    assert "a silver car" not in black.positives


@pytest.mark.parametrize(
    "text", ["a man with his back facing the camera", "a man back to camera", "a man from behind"]
)
def test_a_turned_back_faces_away(text):
    assert split_facing(text, VOCABULARY) == ("a man", "rear")
