import random

import pytest

from mmcrmot.annotation import Attributes, AttributeSchema, parse

SCHEMA = AttributeSchema()


def reduce(sentence, schema=SCHEMA):
    attributes, left_out = schema.reduce(parse(sentence).features)
    return attributes, [mention.words for mention in left_out]


def test_free_wording_becomes_the_eight_attributes():
    sentence = "A lady on a bike with a grey beanie, a navy parka, beige pants and a red rucksack"
    assert reduce(sentence) == (
        Attributes(("gray",), "cap", ("blue",), (), (), ("red",), "schoolbag", "bicycle"),
        ["beige pants"],
    )


def test_negations_and_alternatives_are_not_attributes():
    assert reduce("in a red or blue coat, with no cap") == (
        Attributes(),
        ["red or blue coat", "cap"],
    )


def test_a_schema_can_allow_other_values():
    schema = AttributeSchema(colours=["brown"], held_items={"umbrella": "umbrella"})
    attributes, _ = reduce("dressed in beige, with a parasol", schema)
    assert schema.sentence(attributes, "A person") == (
        "A person in a brown coat and brown trousers, carrying an umbrella."
    )


def test_any_attributes_survive_being_written_and_read():
    rng = random.Random(0)

    def colours(allowed=True):
        return tuple(rng.sample(SCHEMA.colours, rng.randint(0, 2))) if allowed else ()

    for _ in range(1000):
        headwear, item, transport = (
            rng.choice([None, rng.choice(list(values.values()))])
            for values in (SCHEMA.headwear, SCHEMA.held_items, SCHEMA.transport)
        )
        clothes = colours(), colours(), colours()
        attributes = Attributes(
            colours(headwear), headwear, *clothes, colours(item), item, transport
        )
        assert reduce(SCHEMA.sentence(attributes)) == (attributes, [])


@pytest.mark.reference
def test_crtrack_descriptions_regenerate(test_data):
    lines = (test_data / "data/crtrack/descriptions.txt").read_text().splitlines()[1:]
    sentences = [line.split("\t")[3] for line in lines if not line.startswith("train")]
    assert len(sentences) == 88
    dropped = []
    for sentence in sentences:
        assert not parse(sentence).unknown
        attributes, left_out = reduce(sentence)
        written = SCHEMA.sentence(attributes)
        assert reduce(written) == (attributes, [])
        assert left_out or written == " ".join(sentence.split()) + "."
        dropped += left_out
    assert dropped == ["book", "red can"]  # each is its sentence's second held item
