import random

import pytest

from mmcrmot.annotation import parse
from mmcrmot.annotation.attributes import GARMENTS, Attributes, AttributeSchema
from mmcrmot.language import Kind

SCHEMA = AttributeSchema()


def attributes_in(sentence):
    """The first value that a sentence in CRTrack's style gives each attribute."""
    garments = dict(zip((Kind.TOP, Kind.BOTTOM, Kind.SHOES), GARMENTS, strict=True))
    values = {}
    for mention in reversed(parse(sentence).features):
        colours = tuple(colour.name for colour in mention.colours)
        if mention.kind is Kind.HEADWEAR:
            values |= {"headwear": SCHEMA.headwear[mention.noun], "headwear_colour": colours}
        elif mention.kind is Kind.HELD:
            values |= {"held_item": SCHEMA.held_items[mention.noun], "held_item_colour": colours}
        elif mention.kind is Kind.TRANSPORT:
            values["transport"] = SCHEMA.transport[mention.noun]
        else:
            values[garments[mention.kind]] = colours
    return Attributes(**values)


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
        assert attributes_in(SCHEMA.sentence(attributes)) == attributes


@pytest.mark.reference
def test_crtrack_descriptions_regenerate(test_data):
    lines = (test_data / "data/crtrack/descriptions.txt").read_text().splitlines()[1:]
    sentences = [line.split("\t")[3] for line in lines if not line.startswith("train")]
    assert len(sentences) == 88
    second_items = []
    for sentence in sentences:
        assert not parse(sentence).unknown
        held = [mention.words for mention in parse(sentence).features if mention.kind is Kind.HELD]
        written = SCHEMA.sentence(attributes_in(sentence))
        assert held[1:] or written == " ".join(sentence.split()) + "."
        second_items += held[1:]
    assert second_items == ["book", "red can"]
