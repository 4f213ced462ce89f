import json
import random
import subprocess
import sys

import pytest

from mmcrmot.errors import InputError
from mmcrmot.language import Colour, Kind, Mention, Vocabulary, english, parse


def summary(sentence):
    return "; ".join(
        "not " * mention.negated + " | ".join(f"{o.kind}: {o.phrase}" for o in mention.options)
        for mention in parse(sentence).features
    )


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("A gray-haired man dressed all in black.", "hair: gray hair; outfit: all black clothes"),
        ("the woman whose jacket is red", "top: a red jacket"),
        ("a top that's light blue", "top: a light blue top"),
        ("RED   JACKET\tBLUE JEANS", "top: a red jacket; bottom: blue jeans"),
        ("a man in a red, white and blue parka", "top: a red and white and blue coat"),
        ("a man in black, white trainers", "outfit: black clothes; shoes: white sneakers"),
        ("a man in black and a red cap", "outfit: black clothes; headwear: a red cap"),
        ("a jacket with white stripes", "top: a white striped jacket"),
        ("a blonde woman with a rucksack", "hair: blonde hair; held: a backpack"),
        ("a bearded man with long dark hair", "other: a beard; hair: long dark hair"),
        ("a cyclist in a bike helmet", "transport: a bicycle; headwear: a helmet"),
        ("a man holding his coat", "held: a coat"),
        ("a man carrying a bag and a red coat", "held: a bag; top: a red coat"),
        ("a man in red, carrying a child", "outfit: red clothes; held: a child"),
        ("a man who isn\u2019t wearing a hat", "not headwear: a hat"),
        ("a man with no hat and a red coat", "not headwear: a hat; top: a red coat"),
        ("a man without a hat and a bag", "not headwear: a hat; not held: a bag"),
        ("a man without a bag in a blue coat", "not held: a bag; top: a blue coat"),
        ("a man not wearing a hat and carrying a bag", "not headwear: a hat; held: a bag"),
        ("a man without a hat or a bag", "not headwear: a hat | held: a bag"),
        ("without a hat, tie or bag", "not headwear: a hat; not other: a tie | held: a bag"),
        ("whose coat is not red and whose cap is", "not top: a red coat; headwear: a cap"),
        ("a hat that is not red", "headwear: a hat; not headwear: a red hat"),
        ("a man in anything but red", "not outfit: red clothes"),
        ("people who aren't carrying anything", "not held: a bag"),
        ("can you find the woman in khakis?", "bottom: khaki trousers"),
        ("look at the man in red", "outfit: red clothes"),
        ("in a red or a blue coat", "top: a red coat | top: a blue coat"),
        ("in red or a blue coat", "outfit: red clothes | top: a blue coat"),
        ("with a red bag and a blue one", "held: a red bag; held: a blue bag"),
        ("whose jacket and shoes are black", "top: a black jacket; shoes: black shoes"),
        (
            "a fair-haired boy in a blue-green top",
            "hair: blond hair; top: a blue top | top: a green top",
        ),
        ("a man with a scarf around his neck and a red hat", "other: a scarf; headwear: a red hat"),
        ("a man looking at his phone", "held: a mobile phone"),
        ("a skyblue sweat shirt and no t-shirt", "top: a sky blue sweater; not top: a t-shirt"),
        ("a coat that is neither red nor blue", "not top: a red coat | top: a blue coat"),
        ("a red coat, not blue", "top: a red coat; not top: a blue coat"),
        ("a man who is not running wearing red", "outfit: red clothes"),
        ("a barefoot boy in shorts", "not shoes: shoes; bottom: shorts"),
        ("everyone except people in black", "not outfit: black clothes"),
        ("a red, gray or blue top", "top: a red top | top: a gray top | top: a blue top"),
        ("a red coat or a blue one", "top: a red coat | top: a blue coat"),
        ("in a coat, jeans or shorts", "top: a coat; bottom: jeans | bottom: shorts"),
        ("a man next to a car wearing a red coat", "top: a red coat"),
        ("in a brown jacket or coat", "top: a brown jacket | top: a brown coat"),
        (
            "A man in red. The man has a dark pair of shoes.",
            "outfit: red clothes; shoes: dark shoes",
        ),
        ("Seen from the back, the woman wears a red top", "top: a red top"),
        ("a shirt with a white logo", "top: a shirt"),
    ],
)
def test_features(sentence, expected):
    assert summary(sentence) == expected


def test_colours_are_canonical_and_the_words_stay_as_typed():
    jacket, trousers, top = parse("a Navy Blue and GREY  jacket, beige pants, dark top").features
    assert jacket.colours == (Colour("blue", "dark"), Colour("gray"))
    assert jacket.words == "Navy Blue and GREY  jacket"
    assert trousers == Mention(Kind.BOTTOM, "trousers", (Colour("brown", "light"),))
    assert top.colours == (Colour(None, "dark"),)
    assert parse("a greyish blue coat").features[0].colours == (Colour("blue"),)


@pytest.mark.parametrize(
    ("sentence", "gender", "age"),
    [
        ("an elderly lady", "female", "old"),
        ("a young boy", "male", "child"),
        ("a female child", "female", "child"),
        ("a guy who is young", "male", "young"),
        ("someone in red", None, None),
        ("She's wearing red", "female", "adult"),
        ("a businessman", "male", "adult"),
        ("a female runner", "female", "adult"),
    ],
)
def test_gender_and_age(sentence, gender, age):
    target = parse(sentence).target
    assert (target.kind, target.gender, target.age) == (Kind.PERSON, gender, age)


def test_targets():
    assert parse("a red car").target == Mention(Kind.OTHER, "car", (Colour("red"),))
    assert parse("A green tractor").target == Mention(Kind.OTHER, "tractor", (Colour("green"),))
    assert parse("a red jacket").target is None
    denied = parse("everyone except women")
    assert (denied.target.gender, denied.target.negated, denied.features) == ("female", True, ())
    assert [option.noun for option in parse("men and women").target.options] == ["man", "woman"]


@pytest.mark.parametrize(
    ("sentence", "features", "unknown"),
    [
        ("a man next to a Woman in a red coat", "", ("next to a Woman in a red coat",)),
        ("a man with a woman in red", "", ("with a woman in red",)),
        ("a man carrying a child in red", "held: a child", ("in red",)),
        ("a white man in black walking", "outfit: black clothes", ("white", "walking")),
        ("a man holding a red kite", "held: a red kite", ("kite",)),
        ("a man in a cap or a woman in red", "headwear: a cap", ("or a woman in red",)),
        ("everyone but the man in red", "not outfit: red clothes", ("man",)),
        ("穿红衣服的人 😀", "", ("穿红衣服的人 😀",)),
        ("", "", ()),
        ("I'm looking for two men", "", ()),
        ("a nurse", "", ("nurse",)),
        ("a man next to a worker in a yellow vest", "", ("next to a worker in a yellow vest",)),
        (
            "a man waiting for the bus, facing the camera",
            "",
            ("waiting for the bus", "facing the camera"),
        ),
        ("a man on a red bench", "", ("on a red bench",)),
        ("a man with pale skin", "", ("with pale skin",)),
        ("a man holding an orange", "", ("orange",)),
        (
            "a yelow jaket and bluejeans",
            "top: a yellow jacket; bottom: blue jeans",
            ("yelow jaket", "bluejeans"),
        ),
        ("a man who can sit back by the water", "", ("sit back by the water",)),
    ],
)
def test_what_is_not_understood_is_reported(sentence, features, unknown):
    assert (summary(sentence), parse(sentence).unknown) == (features, unknown)


def test_any_jumble_of_words_parses_whatever_its_case_and_spacing():
    rng = random.Random(0)
    terms = [term for terms in english.GRAMMAR.values() for term in terms.split(", ")[:3]]
    terms += [noun for nouns in english.NOUNS.values() for noun in list(nouns)[:3]]
    terms += [*english.REWRITES, *",,,.", "red", "navy", "dark", "blonde", "plaid", "all", "zorb"]
    terms += ["nurse", "redhat", "jaket", "on", "are", "her", "she"]
    for _ in range(3000):
        words = rng.choices(terms, k=rng.randint(1, 10))
        sentence = " ".join(words)
        description = parse(sentence)
        assert parse("  ".join(words).upper()).mentions == description.mentions
        assert all(m.words in sentence and m.words and m.phrase for m in description.mentions)
        assert all(run in sentence for run in description.unknown)


def test_a_config_replaces_a_table():
    vocabulary = Vocabulary(nouns={"top": {"poncho": ["cape"]}})
    assert parse("red capes", vocabulary).features == (
        Mention(Kind.TOP, "poncho", (Colour("red"),)),
    )
    assert parse("jacket", vocabulary).unknown == ("jacket",)
    with pytest.raises(InputError, match="'hats'"):
        Vocabulary(nouns={"hats": {}})


def test_needs_no_torch():
    code = "import sys, mmcrmot.annotation; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_word_of_the_footage_queries_is_understood(test_data):
    files = list(test_data.glob("footage/*/queries.json"))
    assert files
    for query in (query for file in files for query in json.loads(file.read_text())):
        description = parse(query["text"])
        assert description.target and description.features and not description.unknown, query
