"""Group a sentence's tokens into noun phrases, and read the qualities inside one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mmcrmot.language.mentions import Colour, Kind
from mmcrmot.language.vocabulary import Token

_QUALITIES = ("colour", "hair colour", "pattern", "detail")
_JOINS = ("and", "or", "comma")
# A noun of these kinds qualifies the noun right after it: "bike helmet", "dress shoes".
_QUALIFYING_KINDS = (Kind.OUTFIT, Kind.HELD, Kind.TRANSPORT)


@dataclass
class Phrase:
    """Qualities and a noun, either of which may be missing.

    Attributes:
        lead: the function words since the previous phrase.
        body: the words before the noun, with the joining words among them.
    """

    lead: list[Token] = field(default_factory=list)
    body: list[Token] = field(default_factory=list)
    head: Token | None = None

    @property
    def tokens(self) -> list[Token]:
        return [*self.body, self.head] if self.head else self.body

    @property
    def preposition(self) -> str:
        """The last function word that is no article, if any."""
        return next((token.value for token in self.lead[::-1] if token.role != "article"), "")

    def follows(self, *roles: str) -> bool:
        return any(token.role in roles for token in self.lead)

    def follows_word(self, *words: str) -> bool:
        return any(token.value in words for token in self.lead)

    def values(self, role: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(token.value for token in self.body if token.role == role))

    def colour_options(self) -> list[tuple[Colour, ...]]:
        """The colours of each alternative; one empty tuple if no colour is named."""
        # Commas take their meaning from the end of the list: "red, green or blue".
        commas_part = bool(self.values("or"))
        options: list[list[Colour]] = [[]]
        adjacent = False
        for token in self.body:
            colours = options[-1]
            if token.colour and adjacent and (blend := _blend(colours[-1], token.colour)):
                colours[-1] = blend
            elif token.colour:
                colours.append(token.colour)
            elif colours and (token.role == "or" or (token.role == "comma" and commas_part)):
                options.append([])
            adjacent = token.colour is not None
        return [tuple(dict.fromkeys(colours)) for colours in options if colours] or [()]


def _blend(first: Colour, second: Colour) -> Colour | None:
    """The one colour that two neighbouring terms name ("light blue", "navy blue"), if any."""
    tinge = first.word.endswith("ish")  # "greyish blue" is blue
    if second.name is None or not (tinge or first.name in (None, second.name)):
        return None
    return Colour(second.name, first.shade or second.shade, f"{first} {second}")


def split_phrases(tokens: list[Token]) -> Iterator[Phrase]:
    """The phrases in order. Function words at the very end belong to none."""
    tokens = list(_without_fillers(tokens))
    phrase = Phrase()
    for position, token in enumerate(tokens):
        following = tokens[position + 1] if position + 1 < len(tokens) else Token("stop")
        if token.role == "noun" and not _qualifies(token, following):
            phrase.head = token
            yield from _split_at_comma(phrase)
            phrase = Phrase()
        elif token.role in (*_QUALITIES, "noun", "unknown") or (
            token.role in _JOINS
            and phrase.body
            and phrase.body[-1].role != "unknown"
            and following.role in (*_QUALITIES, *_JOINS)
        ):
            phrase.body.append(token)
        elif token.role == "in" and [part.value for part in phrase.body] == ["all"]:
            phrase.lead.append(token)
        else:
            if phrase.body:
                yield phrase
                phrase = Phrase()
            phrase.lead.append(token)
    if phrase.body:
        yield phrase


def _without_fillers(tokens: list[Token]) -> Iterator[Token]:
    """The second article of "a red or a blue coat" is one too."""
    roles = ""  # of the tokens since the last article, while they are qualities and joins
    for token in tokens:
        if token.role == "filler" or (token.role == "article" and roles.endswith("colour or")):
            continue
        goes_on = roles and token.role in (*_QUALITIES, *_JOINS)
        roles = f"{roles} {token.role}" if goes_on else "article" * (token.role == "article")
        yield token


def _qualifies(noun: Token, following: Token) -> bool:
    if following.role != "noun":
        return False
    if noun.kind == Kind.PERSON:  # "baby stroller", but not "man backpack"
        return following.kind == Kind.PERSON or (noun.value, following.kind) == ("child", Kind.HELD)
    return noun.kind in (following.kind, *_QUALIFYING_KINDS) and following.kind != Kind.PERSON


def _split_at_comma(phrase: Phrase) -> Iterator[Phrase]:
    """Tell "in black, white shoes" from "in red, white and blue shoes"."""
    joins = [index for index, token in enumerate(phrase.body) if token.role in _JOINS]
    if joins and phrase.body[joins[-1]].role == "comma" and not phrase.follows("article"):
        before, after = phrase.body[: joins[-1]], phrase.body[joins[-1] + 1 :]
        if all(any(token.colour for token in side) for side in (before, after)):
            yield Phrase(phrase.lead, before)
            phrase = Phrase([phrase.body[joins[-1]]], after, phrase.head)
    yield phrase
