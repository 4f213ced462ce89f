"""CRTrack's eight attributes, and the sentences that state them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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

#: Everyone has these, so an empty cell means "unknown" and not "has none".
GARMENTS = ("coat", "trousers", "shoes")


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

    def sentence(
        self, attributes: Attributes, subject: str = "A man", legwear: str = "trousers"
    ) -> str:
        """A sentence in CRTrack's style, which begins "A man" whoever is meant."""
        worn = []
        if attributes.headwear:
            worn.append(_phrase(attributes.headwear, attributes.headwear_colour))
        for garment in GARMENTS:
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
