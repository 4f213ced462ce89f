"""What is left of a description for the scorer, once its conditions are cut out."""

from mmcrmot.language.classes import is_vehicle
from mmcrmot.language.conditions import english
from mmcrmot.language.conditions.words import SUBJECT, Words, pattern
from mmcrmot.language.vocabulary import Token

type Stretch = tuple[int, int]
_JOINS = ("and", "or", "but", "comma")
_GRAMMAR = (*_JOINS, "is", "filler", "article")
_RELATIVES = ("who", "that", "which", "both", "either")


def links(words: Words, cuts: list[Stretch]) -> list[Stretch]:
    """The words that only tie the cuts to their subject: "can be found" on the left."""
    found = [match.span() for match in words.find(english.LINKS)]

    def is_beside(link: Stretch, cut: Stretch) -> bool:
        between = words.within(min(link[1], cut[1]), max(link[0], cut[0]))
        return all(t.role in _GRAMMAR or any(a <= t.start < b for a, b in found) for t in between)

    beside = [link for link in found if any(is_beside(link, cut) for cut in cuts)]
    return beside + [match.span() for match in words.find(english.THAN_US)]


def aside(words: Words, start: int, end: int) -> Stretch | None:
    """The manner or the landmark after a condition: "briskly", "down the street", "by the door"."""
    tokens, taken = [t for t in words.within(0, end) if t.end > start], []
    start = max([start, *(token.start for token in tokens[:1])])  # "waiting for" is one token
    for position, token in enumerate(tokens):
        roles = [earlier.role for earlier in tokens[:position]]
        is_landmark = "article" in roles and roles[0] != "article" and "in" not in roles
        if is_landmark and token.role == SUBJECT and token.value != "person":
            return start, token.end
        if token.role == "unknown":
            is_plain = pattern(rf"\w+ly|{english.PARTICLES}").fullmatch(token.value)
            acts = is_landmark and token.value.endswith("ing") and roles[-1] != "article"
            if acts or (token.is_strange and not (is_landmark or is_plain)):
                break
            taken = tokens[: position + 1]
        elif token.role not in ("near", "article", "filler", "in") and token.value != "on":
            break
    return (start, taken[-1].end) if taken else None


def without(words: Words, whole: Stretch, cuts: list[Stretch]) -> str:
    """Also without the words that only led to a cut: "who is" of "a man who is running"."""
    kept, last, position = "", None, whole[0]
    for start, end in [*sorted(cuts), (whole[1], whole[1])]:
        tokens = words.within(position, min(start, whole[1]))
        walks = words.plain[:position].endswith(("walking", "walks"))
        position = max(position, end)
        while tokens and tokens[0].role in _JOINS and (not last or last.role == SUBJECT):
            tokens = tokens[1:]
        while tokens and _is_dangling(tokens[-1]):
            tokens = tokens[:-1]
        if tokens:
            has_object = last and walks and tokens[0].role == "article"  # "walking a dog"
            lead = " with " if has_object else " " * (tokens[0].role not in ("comma", "stop"))
            kept, last = kept + lead + words.text[tokens[0].start : tokens[-1].end], tokens[-1]
    return kept.strip(" .!?")


def _is_dangling(token: Token) -> bool:
    return token.role in (*_JOINS, "is") or token.value in _RELATIVES


def names_nobody(words: Words) -> bool:
    return all(t.role in (*_GRAMMAR, "stop") or t.value == "everything" for t in words.tokens)


def plain_vehicles(words: Words, vehicle: str = "car") -> str | None:
    """Such as "black cars" for "autos painted in a black hue"; None if it says anything else.

    Args:
        vehicle: what that word stands for.
    """
    paint = [match.span() for match in words.find(f"{english.PAINT}|{english.LINKS}")]
    idle = ("is", "filler", "article", "in", "with", "comma", "stop", "and")
    meant = [
        token
        for token in words.tokens
        if token.role not in idle and not any(start <= token.start < end for start, end in paint)
    ]
    nouns = {vehicle if t.value == "vehicle" else t.value for t in meant if t.role == SUBJECT}
    colours = [token for token in meant if token.role == "colour"]
    if (
        len(nouns) != 1
        or not all(map(is_vehicle, nouns))
        or {t.role for t in meant} - {SUBJECT, "colour"}
    ):
        return None
    if len({t.colour for t in colours}) > 1 and colours[0].end + 1 < colours[-1].start:
        return None  # "black and white cars" may be two kinds
    named = dict.fromkeys(words.plain[token.start : token.end] for token in colours)
    noun = nouns.pop()
    return " ".join([*named, f"{noun}es" if noun.endswith("s") else f"{noun}s"])
