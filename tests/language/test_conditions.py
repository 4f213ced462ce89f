"""Taking conditions out of sentences. What is left for the scorer stands in angle brackets."""

import json
import random
from pathlib import Path

import pytest

from mmcrmot.language.conditions import RequestReader, Term, classes_needed
from mmcrmot.language.vocabulary import default_vocabulary
from mmcrmot.tracking.predicates import PREDICATES

SENTENCES = Path(__file__).parents[2] / "tools/sentences"
READER = RequestReader(default_vocabulary(), ["person"])


def reading(text, reader=READER):
    return reader.read(text).read_as("<{}>".format)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A man in a red coat walking left.", "<A man in a red coat>; walking left"),
        ("people standing on the right", "<people>; on the right; standing"),
        ("black cars turning left", "<black cars>; turning left"),
        ("black and white cars on the left", "<black and white cars>; on the left"),
        ("those on the left", "<person>; on the left"),
        ("a man who is standing and wearing red", "<a man wearing red>; standing"),
        ("a man walking a dog", "<a man with a dog>; walking"),
        ("a person who is not running", "<a person>; not running"),
        ("people who aren't moving", "<people>; standing"),
        ("people walking left or right", "<people>; walking left or walking right"),
        ("people on the left and on the right", "<people>; on the left or on the right"),
        ("people neither standing nor walking", "<people>; not standing or walking"),
        ("people not walking in view 2", "<people>; in view 2; not walking"),
        ("people running or wearing red", "<people wearing red> or (<people>; running)"),
        ("people in red or on the left", "<people in red> or (<people>; on the left)"),
        ("men running and women standing", "(<men>; running) or (<women>; standing)"),
        ("cars and people on the left", "(<cars>; on the left) or (<people>; on the left)"),
        ("everyone except the man walking left", "<everyone> except <the man>; walking left"),
        ("a woman next to a man in red", "<a woman>; next to (<a man in red>)"),
        (
            "a girl beside a standing man, running",
            "<a girl>; next to (<a man>; standing); running",
        ),
        ("people standing for over 1 minute 30 s", "<people>; for at least 1:30.0; standing"),
        ("people between 5 and 10 seconds", "<people>; after 0:05.0 before 0:10.0"),
        ("people after 1:02:03", "<people>; after 1:02:03.0"),
        ("a man in the second view", "<a man>; in view 2"),
        ("people standing after running", "<people>; after (<person>; running); standing"),
        ("a man who runs and then stops", "<a man>; stopping after (<person>; running)"),
        ("people waiting for a bus", "<people>; standing"),
        ("a boy riding a bike to the left", "<a boy riding a bike>; heading left"),
        (
            "A man walks away. He is seen from behind.",
            "<A man. He is seen from behind>; walking away",
        ),
        ("a man walking by the parked cars", "<a man>; walking"),
        ("women after the man in red leaves", "<women>; after (<the man in red>) ends"),
    ],
)
def test_how_a_sentence_is_read(text, expected):
    assert reading(text) == expected


@pytest.mark.parametrize(
    "texts",
    [
        "left black cars which are parking|on the left, there are parked automobiles in a black hue"
        "|the stationary cars positioned to the left are painted black",
        "cars in the opposite direction of ours|oncoming autos"
        "|cars that are traveling in the reverse direction compared to the ego car",
        "moving cars that are faster than ours|cars that outpace the ego car"
        "|faster cars than our own",
    ],
)
def test_rewordings_are_read_alike(texts):
    assert len({reading(text) for text in texts.split("|")}) == 1


@pytest.mark.parametrize(
    "text",
    [
        *("a man in running shoes", "a man with a walking stick", "a man in red running gear"),
        *("a man with a bag in his left hand", "a tattoo on the left arm", "a man who left"),
        *("a man facing to the left", "a woman facing away from the camera", "running water"),
        *("a man next to a parked car", "a man driving a red car", "a man turning his head"),
        *(
            "a parking attendant",
            "a man at the bus stop",
            "a fast food worker",
            "a coat that goes down to his knees",
        ),
        *("a man who is going to start a fight", "what is going on?"),
        *(
            "white shoes on his feet",
            "a logo in the middle",
            "a woman with a bag in the right hand",
        ),
        *("shorts that stop mid calf", "a man beside a van that is parked"),
        *("a woman with a child", "a man still wearing a hat", "a man on the left of the door"),
    ],
)
def test_words_for_looks_and_things_are_no_conditions(text):
    assert READER.read(text).wanted == (Term(text),)


def test_descriptions_of_appearance_reach_the_scorer_as_typed():
    paths = [*SENTENCES.glob("fitting/*.json"), *SENTENCES.glob("languages/*.json")]
    texts = [entry["text"] for path in paths for entry in json.loads(path.read_bytes())]
    assert len(texts) > 50
    assert [text for text in texts if READER.read(text).wanted != (Term(text),)] == []


def test_a_landmark_is_reported_and_kept_from_the_scorer():
    (term,) = READER.read("a man walking briskly past the fountain in a red coat").wanted
    assert (term.appearance, term.unchecked) == (
        "a man in a red coat",
        ("briskly past the fountain",),
    )


def test_unknown_words_are_guessed_only_where_a_verb_could_stand():
    reader = RequestReader(default_vocabulary(), ["person"], guess=lambda words: "walking")
    assert reading("a man in red trudging to the left", reader) == "<a man in red>; walking left"
    for text in (
        "a man in a red cagoule",
        "a lanky man in tweed",
        "a giraffe",
        "a man in a flowing coat",
    ):
        assert reader.read(text).is_plain


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("automobiles in transit", ["car"]),
        ("cars faster than the ego car", ["car"]),
        ("a man with a dog, next to a parked bus", ["Pedestrian"]),
        ("a cyclist", ["Pedestrian"]),
        ("running horses and red traffic lights", ["horse", "traffic light"]),
        ("white vans", ["car", "truck"]),
        ("cars except buses", ["car"]),
        ("everything on the left", []),
    ],
)
def test_the_classes_that_a_sentence_needs(text, classes):
    known = ["Pedestrian", "car", "bus", "truck", "dog", "horse", "bicycle", "traffic light"]
    assert classes_needed(text, known) == classes


def test_any_jumble_of_words_gives_conditions_that_can_be_checked():
    words = (
        "a|the|man|cars|in red|not|or|and|,|except|walking|left|right|on the left|next to|after"
        "|before|5 s|for|0:03|in view 2|leaves|turning|with|faster|than ours|who is|İ|those|then"
    )
    rng = random.Random(0)
    for _ in range(1000):
        request = READER.read(text := " ".join(rng.choices(words.split("|"), k=rng.randint(1, 9))))
        assert request.wanted and request.read_as(str), text
        for term in request.terms():
            assert term.appearance.strip(), text
            assert all(c.name in PREDICATES or c.name.startswith("for ") for c in term.conditions)
