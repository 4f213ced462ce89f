"""CRTrack's eight attributes: from mentions, and to a sentence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mmcrmot.language.mentions import Colour, Kind, Mention

COLOURS = ("white", "black", "gray", "green", "pink", "red", "yellow", "blue", "orange", "purple")
HEADWEAR = {"cap": "cap", "hat": "cap", "helmet": "helmet"}
HELD_ITEMS = {
    "bag": "bag",
    "plastic bag": "plastic bag",
    "handbag": "handbag",
    "backpack": "schoolbag",
    "cart": "cart",
    "box": "box",
    "child": "child",
    "stick": "stick",
    "book": "book",
    "mobile phone": "mobile phone",
    "can": "can",
    "dog": "dog",  # absent from the paper's table, but used by the cross-domain descriptions
}
TRANSPORT = {"bicycle": "bicycle", "electric bike": "electric bike", "tricycle": "tricycle"}
VERBS = {"cart": "dragging"} | dict.fromkeys(("stick", "book", "can", "dog"), "holding")

_GARMENTS = {Kind.TOP: "coat", Kind.BOTTOM: "trousers", Kind.SHOES: "shoes"}


@dataclass(frozen=True)
class Attributes:
    """A person in CRTrack's terms. Tuples hold colours, and an empty value means "not stated"."""

    headwear_colour: tuple[str, ...] = ()
    headwear: str | None = None
    coat: tuple[str, ...] = ()
    trousers: tuple[str, ...] = ()
    shoes: tuple[str, ...] = ()
    held_item_colour: tuple[str, ...] = ()
    held_item: str | None = None
    transport: str | None = None


class AttributeSchema:
    """The values that attributes may take; CRTrack's by default.

    Args:
        colours: the allowed colours.
        headwear, held_items, transport: the value for each of the parser's canonical nouns.
        verbs: the verb for a held item, where it is not "carrying".
    """

    def __init__(
        self,
        colours: Sequence[str] = COLOURS,
        headwear: Mapping[str, str] = HEADWEAR,
        held_items: Mapping[str, str] = HELD_ITEMS,
        transport: Mapping[str, str] = TRANSPORT,
        verbs: Mapping[str, str] = VERBS,
    ) -> None:
        self.colours = tuple(colours)
        self.headwear, self.held_items, self.transport = headwear, held_items, transport
        self.verbs = verbs

    def reduce(self, features: Iterable[Mention]) -> tuple[Attributes, list[Mention]]:
        """The attributes that a description's features state, and the features left out.

        Left out are negations, alternatives, values outside the schema, and any mention of an
        attribute after the first. Shades, patterns and the type of a garment are dropped.
        """
        values: dict[str, Any] = {}
        left_out = []
        for mention in features:
            stated = self._values_of(mention)
            if stated and not stated.keys() & values.keys():
                values |= stated
            else:
                left_out.append(mention)
        return Attributes(**values), left_out

    def _values_of(self, mention: Mention) -> dict[str, Any]:
        kind, noun = mention.kind, mention.noun
        colours = tuple(dict.fromkeys(colour.name for colour in mention.colours if colour.name))
        if mention.negated or mention.alternatives or not set(colours) <= set(self.colours):
            return {}
        if kind in _GARMENTS and colours:
            return {_GARMENTS[kind]: colours}
        if kind == Kind.OUTFIT and colours:
            return {"coat": colours, "trousers": colours}
        if kind == Kind.HEADWEAR and noun in self.headwear:
            return {"headwear": self.headwear[noun], "headwear_colour": colours}
        if kind == Kind.HELD and noun in self.held_items:
            return {"held_item": self.held_items[noun], "held_item_colour": colours}
        if kind == Kind.TRANSPORT and noun in self.transport:
            return {"transport": self.transport[noun]}
        return {}

    def sentence(
        self, attributes: Attributes, subject: str = "A man", legwear: str = "trousers"
    ) -> str:
        """A sentence in CRTrack's style, which begins "A man" whoever is meant."""
        worn = []
        if attributes.headwear:
            worn.append(_phrase(attributes.headwear, attributes.headwear_colour))
        for garment in _GARMENTS.values():
            if colours := getattr(attributes, garment):
                # Only the first item of the list has an article.
                phrase = _phrase(legwear if garment == "trousers" else garment, colours)
                worn.append(phrase.removeprefix("a ").removeprefix("an ") if worn else phrase)
        actions = []
        if item := attributes.held_item:
            verb = self.verbs.get(item, "carrying")
            actions.append(f"{verb} {_phrase(item, attributes.held_item_colour)}")
        if attributes.transport:
            actions.append(f"riding {_phrase(attributes.transport)}")
        if worn and actions:
            return f"{subject} in {_listing(worn)}, {_listing(actions)}."
        if worn:
            return f"{subject} wearing {_listing(worn)}."
        return f"{subject} {_listing(actions)}." if actions else f"{subject}."


def _phrase(noun: str, colours: Sequence[str] = ()) -> str:
    return Mention(Kind.OTHER, noun, tuple(map(Colour, colours))).phrase


def _listing(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
