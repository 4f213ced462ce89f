"""Prompt sets for what a person wears and carries, each on its own part of the body."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mmcrmot.language import Colour, Kind, Mention, Vocabulary
from mmcrmot.language.english import COLOUR_NAMES, LEGWEAR
from mmcrmot.language.mentions import PUSHED
from mmcrmot.language.query.detail_prompts import detail_prompts
from mmcrmot.language.query.structure import PromptSet, choice

_BASIC = tuple(name for name in COLOUR_NAMES if " " not in name)
_HAIR_COLOURS = ("black", "brown", "blonde", "red", "gray", "white")
_SHADES = {"dark": ("black", "brown"), "light": ("white", "beige", "blonde")}
_OF_ANY_SHADE = ("gray", "blue", "green", "purple", "pink")

_PART_OF = {
    Kind.HAIR: "head",
    Kind.HEADWEAR: "head",
    Kind.TOP: "torso",
    Kind.BOTTOM: "legs",
    Kind.SHOES: "feet",
}
_ON_THE_HEAD = ("glasses", "sunglasses", "mask", "headphones", "beard", "moustache")
# Colours are asked of one word for each kind of thing, so that few phrases serve all sentences.
_COLOURED = {
    Kind.HEADWEAR: "a person wearing a {} hat",
    Kind.TOP: "a person wearing a {} top",
    Kind.BOTTOM: "a person wearing {} trousers",
    Kind.SHOES: "a person wearing {} shoes",
}
# What each garment also covers, and what rules it out. "Coat" and "top" stand for any top.
_TOPS = ("jacket", "sweater", "hoodie", "shirt", "t-shirt", "vest")
_BAGS = ("bag", "handbag", "backpack", "plastic bag")
_COVERS = {
    "trousers": ("jeans", "leggings"),
    "leggings": ("trousers",),
    "jacket": ("hoodie",),
    "sweater": ("hoodie",),
    "shirt": ("t-shirt",),
    "t-shirt": ("shirt",),
    "hat": ("cap",),
    "cap": ("hat",),
    "bag": _BAGS[1:],
}
_CONFUSED = {"jacket": ("sweater",), "sweater": ("jacket",), "hoodie": ("sweater",)}
_HAIR_LENGTHS = {length: f"a person with {length} hair" for length in ("short", "long")}
_BARE_HEAD = (*_HAIR_LENGTHS.values(), "a bald person")
NOTHING = ("a person", "a person walking", "a person standing")


def strict(prompt_set: PromptSet) -> PromptSet:
    """The same prompts, for something that is seldom there."""
    kind, negatives, family = prompt_set.kind, prompt_set.negatives, prompt_set.family
    if kind == "headwear" and negatives == _BARE_HEAD:  # A helmet is not just any hat.
        hats = tuple(Mention(Kind.HEADWEAR, noun).prompt for noun in ("hat", "cap"))
        prompt_set = replace(prompt_set, negatives=negatives + hats, family=family + hats)
    asks_presence = kind in ("age", "item", "headwear", "transport", "outfit", "open")
    return replace(prompt_set, kind="seldom") if asks_presence else prompt_set


def feature_prompts(
    mention: Mention, built_in: bool, vocabulary: Vocabulary, worn: Sequence[Colour]
) -> Iterator[PromptSet]:
    yield from colour_prompts(mention, built_in, worn)
    yield from detail_prompts(mention, _part(mention), built_in)
    if mention.pattern:
        family = tuple(f"a person wearing {name} clothes" for name in vocabulary.patterns)
        plain, own = (f"a person wearing {name} clothes" for name in ("plain", mention.pattern))
        negatives = [plain] if own != plain else [phrase for phrase in family if phrase != own]
        yield PromptSet(
            "pattern", _PART_OF.get(mention.kind, "whole"), (own,), tuple(negatives), family
        )
    if mention.kind in (Kind.BOTTOM, Kind.TOP):
        nouns = LEGWEAR if mention.kind is Kind.BOTTOM else _TOPS
        if mention.noun in nouns:
            phrases = {noun: Mention(mention.kind, noun).prompt for noun in nouns}
            covered = (mention.noun, *_COVERS.get(mention.noun, ()))
            kind = "legwear" if mention.kind is Kind.BOTTOM else "garment"
            yield choice(kind, _part(mention), phrases, covered, _CONFUSED.get(mention.noun, ()))
    elif mention.noun == "hair" and (lengths := _HAIR_LENGTHS.keys() & mention.details):
        length = choice("hair", "head", _HAIR_LENGTHS, sorted(lengths))
        yield replace(length, details=tuple(lengths))
    elif mention.noun not in ("clothes", "hair", "shoes", "sneakers"):
        yield presence(mention, built_in)


def _part(mention: Mention) -> str:
    return "head" if mention.noun in _ON_THE_HEAD else _PART_OF.get(mention.kind, "whole")


def layer_prompts(mention: Mention, outer: Sequence[Colour]) -> Iterator[PromptSet]:
    """The colours of a shirt that shows under a jacket, whose own are on neither side."""
    phrases = {name: f"a person wearing a {name} shirt under a jacket" for name in _BASIC}
    neutral = [name for colour in (*outer, *mention.colours) for name in _matching(colour, _BASIC)]
    for colour in mention.colours:
        if (positives := _matching(colour, _BASIC)) and set(_BASIC) - set(neutral):
            yield replace(
                choice("inner colour", "torso", phrases, positives, neutral), colours=_BASIC
            )


def presence(mention: Mention, built_in: bool) -> PromptSet:
    nouns = (mention.noun, *_COVERS.get(mention.noun, ()))
    positives = tuple(Mention(mention.kind, noun).prompt for noun in nouns)
    part = _part(mention)
    if mention.noun == "bald head":
        return PromptSet("headwear", part, _BARE_HEAD[-1:], _BARE_HEAD[:-1], _BARE_HEAD)
    if mention.kind is Kind.OUTFIT:
        negatives: tuple[str, ...] = (
            "a person wearing a jacket and trousers",
            "a person wearing a t-shirt and shorts",
            "a person wearing a shirt and jeans",
        )
    elif mention.noun in _BAGS:
        others = (noun for noun in _BAGS[1:] if noun not in nouns)
        negatives = (*NOTHING, *(Mention(Kind.HELD, noun).prompt for noun in others))
    else:
        negatives = _BARE_HEAD if part == "head" else NOTHING
    large = {Kind.OUTFIT: "outfit", Kind.TRANSPORT: "transport"}
    kind = "headwear" if part == "head" else large.get(mention.kind, "item")
    kind = "transport" if mention.noun in PUSHED else kind
    kind = "bag" if mention.noun in _BAGS else "hair" if mention.kind is Kind.HAIR else kind
    kind = kind if built_in else "open"
    family = positives + negatives
    return PromptSet(kind, part, positives, negatives, family, built_in)


def colour_prompts(
    mention: Mention, built_in: bool, worn: Sequence[Colour] = ()
) -> Iterator[PromptSet]:
    names: tuple[str, ...]
    kind, names = mention.kind, _HAIR_COLOURS if mention.kind is Kind.HAIR else COLOUR_NAMES
    if kind is Kind.OUTFIT:
        whole_body = "all" in mention.details or mention.noun not in ("clothes", "dress")
        kinds = [Kind.TOP, Kind.BOTTOM] if whole_body else [Kind.TOP]
    else:
        kinds = [kind]
    for kind in kinds:
        if kind is Kind.HAIR:
            template = "a person with {} hair"
        elif kind in _COLOURED:
            template = _COLOURED[kind]
        else:
            template, names = (
                "a {} " + mention.noun.replace("{", "").replace("}", ""),
                _BASIC,
            )
        phrases = {name: template.format(name) for name in names}
        stated = [_matching(colour, names) for colour in mention.colours]
        for colour, positives in zip(mention.colours, stated, strict=True):
            # In "red and blue", neither colour speaks against the other.
            neutral = [name for others in stated for name in others] + _near(colour, kind)
            if kind not in _PART_OF:  # seen in the whole crop, among the colours of the clothes
                neutral += [name for other in worn for name in _matching(other, names)]
            large = kind in (Kind.TOP, Kind.BOTTOM) and len(stated) == 1
            if positives and set(names) - set(neutral):
                part = _PART_OF.get(kind, "whole")
                curve = "colour" if large else "small colour"
                curve = {Kind.SHOES: "shoe colour", Kind.HAIR: "hair colour"}.get(kind, curve)
                curve = curve if kind in _PART_OF else "item colour"
                chosen = choice(
                    curve, part, phrases, positives, neutral, built_in or kind in _PART_OF
                )
                chosen = replace(chosen, details=("all",) if len(kinds) > 1 else ())
                yield chosen if kind is Kind.HAIR else replace(chosen, colours=names)


def _matching(colour: Colour, names: Sequence[str]) -> list[str]:
    """The names that a stated colour covers: "green" covers "dark green", but not the reverse."""
    if colour.name is None:
        own = _SHADES.get(colour.shade or "", ())
        return [name for name in names if name in own or name.startswith(f"{colour.shade} ")]
    special = {("light", "brown"): "beige", ("light", "yellow"): "blonde"}.get(
        (colour.shade or "", colour.name)
    )
    if special and special in names:
        return [special]
    shades = [colour.shade] if colour.shade else ["light", "dark"]
    wanted = [colour.name, *(f"{shade} {colour.name}" for shade in shades)]
    return [name for name in names if name in wanted]


def _near(colour: Colour, kind: Kind) -> list[str]:
    """Names that neither confirm nor rule out a stated colour."""
    if colour.name is None:
        return list(_OF_ANY_SHADE)
    return ["gray", "white"] if kind is Kind.HAIR and colour.name in ("gray", "white") else []
