"""A sentence's tokens, looked up by position."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from mmcrmot.language.classes import is_class_name, is_vehicle
from mmcrmot.language.english import ANIMALS, VEHICLES
from mmcrmot.language.mentions import Kind
from mmcrmot.language.vocabulary import Token, Vocabulary

#: The role of a noun that can be a sentence's subject. Its value is "person", or its class.
SUBJECT = "subject"
QUALITIES = ("colour", "hair colour", "pattern", "detail")
#: These lead to a noun that is not the subject.
LEADS = ("wear", "hold", "ride", "in", "with", "near")
_IN_A_LIST = ("and", "or", "comma", "article", *QUALITIES)
EDGE = Token("stop")


@cache
def pattern(wording: str) -> re.Pattern[str]:
    """A wording as whole words. Inside a look-behind, a space is only itself."""
    spaced = re.sub(
        r"(\(\?<[=!][^)]*\))|( \?)| ", lambda m: m[1] or (r"\s*" if m[2] else r"\s+"), wording
    )
    return re.compile(rf"(?<![\w'])(?:{spaced})(?![\w'])")


class Words:
    """`classes` names what may be tracked, beyond the people and objects of the vocabulary."""

    def __init__(self, text: str, vocabulary: Vocabulary, classes: Sequence[str] = ()) -> None:
        self.text = text
        #: In lower case without hyphens or a final stop, with each character in its place.
        self.plain = "".join(character.lower()[0] for character in text.rstrip(" .!?"))
        self.plain = re.sub(r"[-\u2010-\u2015]", " ", self.plain).replace("\u2019", "'")
        self.tokens = [_marked(token, classes) for token in vocabulary.tokenize(text)]
        for name in classes:  # "traffic lights", "hot dogs"
            for match in self.find(f"{re.escape(name).replace('\\ ', ' ')}(?:e?s)?") * (
                " " in name
            ):
                own = Token(SUBJECT, name, start=match.start(), end=match.end())
                self.tokens = [*self.within(0, own.start), own, *self.within(own.end, len(text))]

    @property
    def is_of_vehicles(self) -> bool:
        return any(map(is_vehicle, self.subject_nouns()))

    def find(self, wording: str) -> list[re.Match[str]]:
        return list(pattern(wording).finditer(self.plain))

    def within(self, start: int, end: int) -> list[Token]:
        return [token for token in self.tokens if start <= token.start and token.end <= end]

    def before(self, position: int) -> Iterator[Token]:
        """The tokens that start before it, nearest first, and then the sentence's edge."""
        yield from (token for token in reversed(self.tokens) if token.start < position)
        yield EDGE

    def after(self, position: int) -> Iterator[Token]:
        yield from (token for token in self.tokens if token.end > position)
        yield EDGE

    def subject_after(self, position: int) -> Token | None:
        """The noun of the phrase that begins there, as in "the tall man", if it is a subject."""
        passed = ("article", "filler", "unknown", "and", "or", *QUALITIES)
        noun = next(token for token in self.after(position) if token.role not in passed)
        return noun if noun.role == SUBJECT else None

    def subject_nouns(self) -> list[str]:
        """The first subject, and those that are listed with it: "cars, vans and buses"."""
        nouns: list[str] = []
        for token, following in zip(self.tokens, [*self.tokens[1:], EDGE], strict=True):
            if token.role == SUBJECT and following.role not in ("noun", SUBJECT):  # "a bus driver"
                nouns.append(token.value)
            elif token.role not in _IN_A_LIST if nouns else token.role in {*LEADS} - {"near"}:
                break
        return nouns


def _marked(token: Token, classes: Sequence[str]) -> Token:
    if token.role == "noun" and token.kind is Kind.PERSON:
        return replace(token, role=SUBJECT, value="person")
    if token.role == "noun" and (token.kind is Kind.TRANSPORT or token.value in VEHICLES + ANIMALS):
        return replace(token, role=SUBJECT)
    if token.role in ("noun", "unknown"):
        for name in classes:
            if is_class_name(token.value, name):
                return replace(token, role=SUBJECT, value=name)
    return token
