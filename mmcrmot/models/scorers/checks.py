"""A sentence as questions that a dual encoder answers well: is it this rather than that?"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from mmcrmot.annotation import Colour, Description, Kind, Mention, Vocabulary, parse
from mmcrmot.annotation.classes import is_class_name, is_object
from mmcrmot.annotation.english import VEHICLES
from mmcrmot.annotation.mentions import WORN
from mmcrmot.models.scorers.colour_names import COLOUR_NAMES
from mmcrmot.models.scorers.explaining import canonical, unchecked_words

_BASIC = tuple(name for name in COLOUR_NAMES if " " not in name)
_HAIR_COLOURS = ("black", "brown", "blonde", "red", "gray", "white")
_SHADES = {"dark": ("black", "brown"), "light": ("white", "beige", "blonde")}
# "Dark blue" also fits black clothes, so it is no evidence of blue.
_NEIGHBOURS = {
    "blue": ["dark blue"],
    "brown": ["brown", "beige"],
    "black": ["dark gray"],
    "white": ["light gray"],
}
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
_LEGWEAR = ("trousers", "jeans", "leggings", "shorts", "skirt")
_TOPS = ("jacket", "sweater", "hoodie", "shirt", "t-shirt", "vest")
_COVERS = {
    "trousers": ("jeans", "leggings"),
    "leggings": ("trousers",),
    "jacket": ("hoodie",),
    "sweater": ("hoodie",),
    "shirt": ("t-shirt",),
    "t-shirt": ("shirt",),
    "hat": ("cap",),
    "cap": ("hat",),
    "bag": ("handbag", "backpack", "plastic bag"),
}
_CONFUSED = {"jacket": ("sweater",), "sweater": ("jacket",), "hoodie": ("sweater",)}
_LAYERS = (
    dict.fromkeys(("shirt", "t-shirt", "top"), 0)
    | dict.fromkeys(("sweater", "hoodie"), 1)
    | dict.fromkeys(("coat", "jacket", "suit", "vest"), 2)
)
_HAIR_LENGTHS = {length: f"a person with {length} hair" for length in ("short", "long")}
_BARE_HEAD = (*_HAIR_LENGTHS.values(), "a bald person")
_NOTHING = ("a person", "a person walking", "a person standing")
_PLAIN = (*_NOTHING, "a man", "a woman")
_EVERYDAY = (
    *("bag", "handbag", "backpack", "plastic bag", "hat", "cap", "glasses", "sunglasses", "scarf"),
    *("hair", "ponytail", "bald head", "beard", "dress", "suit", "boots", "sandals"),
)
_THINGS = tuple(f"a photo of {thing}" for thing in ("an object", "a sign", "a wall", "a plant"))
_PEOPLE = {
    ("male", "adult"): "a photo of a man",
    ("female", "adult"): "a photo of a woman",
    ("male", "child"): "a photo of a little boy",
    ("female", "child"): "a photo of a little girl",
}
_AGE_PHRASES = {
    "child": ("a photo of a little boy", "a photo of a little girl"),
    "teenage": ("a photo of a teenage boy", "a photo of a teenage girl"),
    "young": ("a photo of a young man", "a photo of a young woman"),
    "middle-aged": ("a photo of a middle-aged man", "a photo of a middle-aged woman"),
    "old": ("a photo of an elderly man", "a photo of an elderly woman"),
}
# The ages that each word covers, and those that do not speak against it.
_AGES = {
    "teenager": (["teenage"], []),
    "teenage": (["teenage"], []),
    "young": (["young", "teenage"], ["child"]),
    "middle-aged": (["middle-aged"], []),
    "old": (["old"], []),
}
_CAR_STYLES = {
    style: f"a photo of a car, {style}" for style in ("sedan", "hatchback", "suv", "taxi")
}
_CLASSES = {
    name: f"a photo of a{'n' * (name[0] == 'e')} {name}"
    for name in (
        *("person", "dog", "cat", "car", "van", "truck", "bus", "bicycle", "electric bike"),
        *("tricycle", "motorcycle", "scooter", "skateboard", "wheelchair"),
    )
}


@dataclass(frozen=True)
class Check:
    """Whether a part of the body fits one of `accepted` better than any of `rivals`.

    Attributes:
        kind: checks of one kind are equally reliable, and share their calibration.
        part: a key of `PARTS`.
        family: the phrases that are encoded, and cached, together; it holds both lists.
        stock: whether these are the library's own words. A user's are never stored in the cache.
        colours: for the colour of cloth or paint, the name that each phrase of `family` states.
        details: those of the mention, such as "long", that it asks for.
    """

    kind: str
    part: str
    accepted: tuple[str, ...]
    rivals: tuple[str, ...]
    family: tuple[str, ...]
    stock: bool = True
    colours: tuple[str, ...] = ()
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Clause:
    """Holds if all the checks of any option pass; or, when negated, if no option's do."""

    options: tuple[tuple[Check, ...], ...]
    negated: bool


@dataclass(frozen=True)
class Reading:
    """A sentence, taken apart.

    Attributes:
        gist: what to match as a whole, without any denial; None if the clauses say it all.
        understood: whether the clauses can carry the decision, rather than the gist alone.
        read_as, unchecked: as in `Answer`.
    """

    clauses: tuple[Clause, ...]
    gist: str | None
    understood: bool
    read_as: str
    unchecked: tuple[str, ...] = ()


def read_sentence(text: str, vocabulary: Vocabulary, tracked: str | None = "person") -> Reading:
    """One description. `tracked` is the detector's class, or None if it does not say."""
    description = _with_subject(text, parse(text, vocabulary), tracked, vocabulary)
    target = description.target
    affirmed = _affirmed_unknowns(description, vocabulary)
    gist = _gist(text, description, affirmed)
    of_person = target.kind is Kind.PERSON if target else tracked in ("person", None)
    clauses, checked = [], []
    worn = [c for m in description.features if m.kind in WORN and not m.negated for c in m.colours]
    for mention in description.mentions:
        if gist and _is_covered(mention, description.features):
            continue  # The torso shows the outer layer, so only the gist asks for this one.
        options = []
        for option in mention.options:
            stock = option.noun in vocabulary.nouns[option.kind]
            if option.kind is Kind.PERSON:
                checks = tuple(_person_checks(option))
            elif target and not of_person and option.noun in {o.noun for o in target.options}:
                checks = tuple(_object_checks(option, stock, tracked))
            else:
                checks = tuple(_feature_checks(option, stock, vocabulary, worn))
            if not mention.negated and _must_stand_out(option, stock, description):
                checks = tuple(map(_strict, checks))
            # Any top passes for "a coat", but "without a coat" has to be asked.
            options.append(checks or ((_presence(option, stock),) if mention.negated else ()))
        if all(options):
            clauses.append(Clause(tuple(options), mention.negated))
        if all(options) or mention is target:
            first, *others = map(_as_checked, mention.options, options, strict=True)
            checked.append(replace(first, negated=mention.negated, alternatives=tuple(others)))
    if description.features and of_person:
        # A detector's mistake, or a blur, also has a best colour.
        people = tuple(_PEOPLE.values())
        seen = Check("person", "whole", people, _THINGS, people + _THINGS)
        clauses.append(Clause(((seen,),), negated=False))
    if tracked is None and of_person and description.mentions:
        clauses.append(Clause(((_choice("transport", "whole", _CLASSES, ["person"]),),), False))
    unchecked = unchecked_words(text, description, checked, vocabulary)
    subject = checked.pop(0) if target else Mention(Kind.PERSON, tracked or "person")
    only_gist = bool(affirmed) or (
        target is not None and bool(set(target.details) - set(subject.details))
    )
    understood = bool(description.features or (target and (subject.colours or not only_gist)))
    read_as = canonical(subject, checked)
    if gist and not understood:
        read_as = f'{read_as}; like "{gist}"'
        if _is_rare_english(text, vocabulary):  # "A nurse" must fit better than "a woman".
            plain = [*_PLAIN] if of_person or not tracked else []
            plain += [f"a {tracked or 'car'}"] * (not of_person)
            rivals = tuple(phrase for phrase in plain if phrase != gist)
            rare = Check("seldom", "whole", (gist,), rivals, (gist, *rivals), stock=False)
            clauses.append(Clause(((rare,),), negated=False))
    return Reading(tuple(clauses), gist, understood, read_as, unchecked)


def _with_subject(
    text: str, description: Description, tracked: str | None, vocabulary: Vocabulary
) -> Description:
    """Settle what the parser cannot know: glasses belong to a person, and a horse to nobody."""
    target, features, unknown = description.target, description.features, description.unknown
    if target and target.kind is Kind.PERSON:
        return description
    if target and not is_object(target) and target.noun in vocabulary.nouns[target.kind]:
        return Description(None, description.mentions, unknown)
    if tracked not in ("person", None) and not (target and is_object(target)):
        rest = tuple(words for words in unknown if not is_class_name(words, tracked))
        if rest != unknown:
            named = next((m for m in description.mentions if is_class_name(m.noun, tracked)), None)
            start = text.find(next(words for words in unknown if words not in rest))
            anew = Mention(Kind.OTHER, tracked, words=text[start:].split()[0], start=start)
            target = replace(named or anew, kind=Kind.OTHER, noun=tracked)
            features, unknown = tuple(m for m in features if m is not named), rest
    if target is None or not (is_object(target) or target.noun == tracked):
        return description
    target = replace(target, details=tuple(word for word in target.details if word != "all"))
    # "A car in red" wears no clothes.
    paint = {"kind": target.kind, "noun": target.noun}
    features = tuple(
        replace(m, alternatives=tuple(replace(o, **paint) for o in m.alternatives), **paint)
        if m.noun == "clothes"
        else m
        for m in features
    )
    return Description(target, features, unknown)


def _must_stand_out(mention: Mention, stock: bool, description: Description) -> bool:
    """Whether it is an uncommon thing or age, with no colour to narrow the choice."""
    if mention.kind is Kind.PERSON:
        common = mention.noun == "adult" or mention.noun == "girl" or mention.details == ("young",)
        return not (description.features or (common and "little" not in mention.details))
    if mention is description.target or mention.colours or mention.noun in _EVERYDAY:
        return False
    return not stock or not any(other.colours for other in description.features)


def _strict(check: Check) -> Check:
    if check.kind == "headwear" and check.rivals == _BARE_HEAD:  # A helmet is not just any hat.
        hats = tuple(_having(Mention(Kind.HEADWEAR, noun)) for noun in ("hat", "cap"))
        check = replace(check, rivals=check.rivals + hats, family=check.family + hats)
    asks_presence = check.kind in ("age", "item", "headwear", "transport", "outfit")
    return replace(check, kind="seldom") if asks_presence else check


def _is_rare_english(text: str, vocabulary: Vocabulary) -> bool:
    """Whether it has unknown words for looks, and too few of them to be in another language."""
    tokens = vocabulary.tokenize(text)
    strange = sum(token.is_strange for token in tokens)
    return 2 * strange <= len(tokens) and bool(strange or any(t.occupation for t in tokens))


def _as_checked(mention: Mention, checks: Sequence[Check]) -> Mention:
    """The mention without the qualities that none of its checks asks for."""
    asked = {word for check in checks for word in check.details}
    coloured = any("colour" in check.kind for check in checks)
    details = tuple(word for word in (*mention.details, *_CAR_STYLES) if word in asked)
    return replace(mention, details=details, colours=mention.colours if coloured else ())


def _affirmed_unknowns(description: Description, vocabulary: Vocabulary) -> list[str]:
    """The unknown words that are not denied. A dual encoder reads "not running" as "running"."""
    denied = [o.words for m in description.mentions if m.negated for o in m.options]
    return [
        words
        for words in description.unknown
        if not any(token.role in ("no", "not") for token in vocabulary.tokenize(words))
        and not any(words in mention for mention in denied)
    ]


def _is_covered(mention: Mention, features: Sequence[Mention]) -> bool:
    """Whether it is the shirt of "a black jacket and a white shirt"."""
    worn = [m for m in features if m.kind in WORN and not m.negated and m.noun in _LAYERS]
    return mention in worn and any(_LAYERS[o.noun] > _LAYERS[mention.noun] for o in worn)


def _gist(text: str, description: Description, unknown: list[str]) -> str | None:
    target = description.target
    stated = [mention for mention in description.features if not mention.negated]
    plain_target = target is not None and not (target.details or target.colours)
    if plain_target and not stated and not unknown:
        return None
    if any(mention.alternatives for mention in description.mentions) and not unknown:
        return None  # A dual encoder reads "pink or green" as the one that it notices more.
    if any(m.negated for m in description.mentions) or len(unknown) < len(description.unknown):
        # A dual encoder reads "not in red" as "red".
        subject = target.phrase if target and not target.negated else "a person"
        rest = [f"with {' and '.join(mention.phrase for mention in stated)}"] if stated else []
        if not (stated or unknown):
            return None
        text = " ".join([subject, *rest, *unknown])
    elif target:
        # What comes before the first word of meaning is a request, such as "please find".
        meant = [*(mention.words for mention in description.mentions), *unknown]
        starts = (re.search(rf"(?<!\w){re.escape(words)}", text) for words in meant)
        text = text[min(found.start() if found else 0 for found in starts) :]
    # One spelling for sentences that differ only in case, spacing, article or full stop.
    words = text.lower().rstrip(" .!").split()
    if target is None or words[0].endswith(("one", "body", "people")):
        return " ".join(words)
    words = words[1:] if words[0] in ("a", "an", "the") and words[1:] else words
    return " ".join(["an" if words[0][0] in "aeiou" else "a", *words])


def _feature_checks(
    mention: Mention, stock: bool, vocabulary: Vocabulary, worn: Sequence[Colour]
) -> Iterator[Check]:
    yield from _colour_checks(mention, stock, worn)
    if mention.pattern:
        family = tuple(f"a person wearing {name} clothes" for name in vocabulary.patterns)
        plain, own = (f"a person wearing {name} clothes" for name in ("plain", mention.pattern))
        rivals = [plain] if own != plain else [phrase for phrase in family if phrase != own]
        yield Check("pattern", _PART_OF.get(mention.kind, "whole"), (own,), tuple(rivals), family)
    if mention.kind in (Kind.BOTTOM, Kind.TOP):
        nouns = _LEGWEAR if mention.kind is Kind.BOTTOM else _TOPS
        if mention.noun in nouns:
            phrases = {noun: _having(Mention(mention.kind, noun)) for noun in nouns}
            covered = (mention.noun, *_COVERS.get(mention.noun, ()))
            kind = "legwear" if mention.kind is Kind.BOTTOM else "garment"
            yield _choice(
                kind, _PART_OF[mention.kind], phrases, covered, _CONFUSED.get(mention.noun, ())
            )
    elif mention.noun == "hair" and (lengths := _HAIR_LENGTHS.keys() & mention.details):
        length = _choice("headwear", "head", _HAIR_LENGTHS, sorted(lengths))
        yield replace(length, details=tuple(lengths))
    elif mention.noun not in ("clothes", "hair", "shoes", "sneakers"):
        yield _presence(mention, stock)


def _object_checks(mention: Mention, stock: bool, tracked: str | None) -> Iterator[Check]:
    # Its colour is plain to see.
    yield from (replace(check, kind="colour") for check in _colour_checks(mention, stock))
    if style := next((s for s in _CAR_STYLES if s in mention.words.lower()), None):
        yield replace(_choice("transport", "whole", _CAR_STYLES, [style]), details=(style,))
    nouns = VEHICLES if mention.noun == "vehicle" else (mention.noun,)
    accepted = [noun for noun in nouns if noun in _CLASSES]
    if accepted and tracked not in nouns:  # The detector has not settled that it is a van, say.
        yield _choice("transport", "whole", _CLASSES, accepted)


def _person_checks(mention: Mention) -> Iterator[Check]:
    family = tuple(_PEOPLE.values())
    # Young women are called girls too.
    young = mention.age == "child" and (mention.noun != "girl" or "little" in mention.details)
    age = "child" if young else "adult" if mention.noun == "adult" else None
    for kind, position, value in (("gender", 0, mention.gender), ("age", 1, age)):
        if value:
            accepted = tuple(phrase for key, phrase in _PEOPLE.items() if key[position] == value)
            rivals = tuple(phrase for phrase in family if phrase not in accepted)
            details = ("little", "young", "small") if value == "child" else ()
            yield Check(kind, "whole", accepted, rivals, family, details=details)
    stages = [word for word in (*mention.details, mention.noun) if word in _AGES]
    if stages and not young:
        phrases = {
            f"{stage} {sex}": phrase
            for stage, pair in _AGE_PHRASES.items()
            for sex, phrase in enumerate(pair)
        }
        own, near = (
            [f"{stage} {sex}" for stage in side for sex in (0, 1)] for side in _AGES[stages[0]]
        )
        yield replace(_choice("age", "whole", phrases, own, near), details=(stages[0],))


def _having(mention: Mention) -> str:
    verbs = {Kind.HELD: "carrying", Kind.TRANSPORT: "riding", Kind.OTHER: "with", Kind.HAIR: "with"}
    return f"a person {verbs.get(mention.kind, 'wearing')} {mention.phrase}"


def _presence(mention: Mention, stock: bool) -> Check:
    nouns = (mention.noun, *_COVERS.get(mention.noun, ()))
    accepted = tuple(_having(Mention(mention.kind, noun)) for noun in nouns)
    part = "head" if mention.noun in _ON_THE_HEAD else _PART_OF.get(mention.kind, "whole")
    if mention.noun == "bald head":
        return Check("headwear", part, _BARE_HEAD[-1:], _BARE_HEAD[:-1], _BARE_HEAD)
    if mention.kind is Kind.OUTFIT:
        rivals: tuple[str, ...] = (
            "a person wearing a jacket and trousers",
            "a person wearing a t-shirt and shorts",
            "a person wearing a shirt and jeans",
        )
    else:
        rivals = _BARE_HEAD if part == "head" else _NOTHING
    large = {Kind.OUTFIT: "outfit", Kind.TRANSPORT: "transport"}
    kind = "headwear" if part == "head" else large.get(mention.kind, "item")
    return Check(kind, part, accepted, rivals, accepted + rivals, stock)


def _colour_checks(mention: Mention, stock: bool, worn: Sequence[Colour] = ()) -> Iterator[Check]:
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
        for colour, accepted in zip(mention.colours, stated, strict=True):
            # In "red and blue", neither colour speaks against the other.
            neutral = [name for others in stated for name in others] + _near(colour, kind)
            if kind not in _PART_OF:  # seen in the whole crop, among the colours of the clothes
                neutral += [name for other in worn for name in _matching(other, names)]
            large = kind in (Kind.TOP, Kind.BOTTOM) and len(stated) == 1
            if accepted and set(names) - set(neutral):
                part = _PART_OF.get(kind, "whole")
                check = "colour" if large else "small colour"
                choice = _choice(check, part, phrases, accepted, neutral, stock or kind in _PART_OF)
                choice = replace(choice, details=("all",) if len(kinds) > 1 else ())
                yield choice if kind is Kind.HAIR else replace(choice, colours=names)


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
    return [name for name in names if name in wanted and (colour.shade or name != "dark blue")]


def _near(colour: Colour, kind: Kind) -> list[str]:
    """Names that neither confirm nor rule out a stated colour."""
    if colour.name is None:
        return list(_OF_ANY_SHADE)
    if kind is Kind.HAIR:
        return ["gray", "white"] if colour.name in ("gray", "white") else []
    if colour.shade == "light" and colour.name != "brown":
        return []
    return _NEIGHBOURS.get(colour.name, [])


def _choice(
    kind: str,
    part: str,
    phrases: dict[str, str],
    accepted: Iterable[str],
    neutral: Iterable[str] = (),
    stock: bool = True,
) -> Check:
    rivals = tuple(phrases[name] for name in phrases if name not in (*accepted, *neutral))
    return Check(
        kind,
        part,
        tuple(phrases[name] for name in accepted),
        rivals,
        tuple(phrases.values()),
        stock,
    )
