"""Find judgements of character or intent in a sentence, without a network.

No picture shows them, so a model that is asked picks people by its prejudices.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from mmcrmot.language import judging_words as words
from mmcrmot.language.groups import split_groups
from mmcrmot.language.mentions import WORN, Description, Kind
from mmcrmot.language.parser import parse
from mmcrmot.language.vocabulary import Token, default_vocabulary


def _any_of(terms: str) -> str:
    """A pattern for terms with commas between them, in which * is any ending."""
    return "|".join(
        re.escape(term).replace(r"\*", r"\w*").replace(r"\ ", r"[\s-]*")
        for term in sorted(_plain(terms).split(", "), key=len, reverse=True)
    )


def _plain(text: str) -> str:
    """Lower case without accents, with each character in its place."""
    bases = (unicodedata.normalize("NFKD", character)[0].lower()[0] for character in text)
    plain = (
        own if unicodedata.name(own, "").startswith("HANGUL") else base
        for own, base in zip(text, bases, strict=True)
    )
    return "".join(plain).replace("\u2019", "'")


_WHO = r"(?:,\s*)?\b(?:(?:who|that|and)(?:'s)?\s+)?(?:(?:is|are|was|were|has|have)\s+)?"
_SEEMING = r"(?:looks?|seems?|seemed|seeming|appears?|acts?|acting|behaves?|behaving)"
_NOUN = re.compile(rf"\b(?:{_any_of(words.NOUNS)})(?:e?s)?\b")
_QUALITY = re.compile(rf"\b(?:{_any_of(words.QUALITIES)})(?:ly|er|e?st)?(?:[\s-]+looking)?\b")
_MANNER = re.compile(rf"(?:{_any_of(words.OF_PEOPLE)})(?:ly|er|e?st)?")
_DEED = re.compile(rf"{_WHO}\b(?:{_any_of(words.DEEDS)})\b")
_IMPRESSION = re.compile(rf"{_WHO}\b{_SEEMING}\s+(?:(?:like|as if|to be|very|an?)\s+)*(?=\w)")
_QUESTION = re.compile(r"\W*(?:how|what|why|when)\b")
_FOREIGN = re.compile(rf"\b(?:{_any_of(words.FOREIGN)})\b|{_any_of(words.UNSPACED)}")
_WEARING = ("wearing", "wears", "wore", "dressed", "clad")
_BEFORE_A_GARMENT = ("article", "colour", "pattern", "detail")
_ON_ANYONE = ("clothes", "coat", "top", "shoes", "sneakers", "hair")  # Any top passes for a coat.


@dataclass(frozen=True)
class Screened:
    """A sentence without its judgements.

    Attributes:
        visible: the rest; None if that names no appearance, or for a question such as "how
            many people are there?".
        judgements: as typed.
    """

    visible: str | None
    judgements: tuple[str, ...] = ()


def screen(sentence: str) -> Screened:
    plain, vocabulary = _plain(sentence), default_vocabulary()
    if foreign := [sentence[m.start() : m.end()] for m in _FOREIGN.finditer(plain)]:
        return Screened(None, tuple(foreign))  # Its grammar is unknown, so nothing can be cut out.
    rest, judgements, position = [], [], 0
    found = _judgements(plain, vocabulary.tokenize(sentence))
    for start, end, substitute in sorted(found, key=lambda span: (span[0], -span[1])):
        if start >= position:
            rest += [sentence[position:start], substitute]
            judgements.append(sentence[start:end].strip(" ,.!?"))
        position = max(position, end)
    if not judgements:
        asks = _QUESTION.match(plain) and not names_appearance(parse(sentence))
        return Screened(None if asks else sentence)
    visible = " ".join("".join([*rest, sentence[position:]]).split())
    groups = split_groups(visible, vocabulary)
    described = all(
        names_appearance(parse(group), denials=False) for group in groups.wanted + groups.excepted
    )
    return Screened(visible if described else None, tuple(judgements))


def names_appearance(description: Description, denials: bool = True) -> bool:
    """Whether its features tell people apart, unlike what is left of "in suspicious clothes"."""
    return any(
        denials
        if mention.negated
        else any(
            o.colours or o.pattern or o.details or o.noun not in _ON_ANYONE for o in mention.options
        )
        for mention in description.features
    )


def _end_of_deed(tokens: list[Token], length: int) -> int:
    """The tokens after a deed belong to it, up to the doer's clothes: "a bag, wearing red"."""
    for position, token in enumerate(tokens):
        if token.kind is Kind.PERSON:
            break  # The clothes may be the victim's.
        garment = next((t for t in tokens[position + 1 :] if t.role not in _BEFORE_A_GARMENT), None)
        if token.value in _WEARING or (token.role == "in" and garment and garment.kind in WORN):
            return token.start
    return length


def _judgements(plain: str, tokens: list[Token]) -> Iterator[tuple[int, int, str]]:
    """The start and end of each, and what takes its place. They may overlap."""
    named = {token.start for token in tokens if token.role in ("noun", "colour")}
    for match in _NOUN.finditer(plain):
        qualifies = match.end() + 1 in named  # "a criminal man", "gangster clothes"
        yield *match.span(), "" if qualifies else "person"
    yield from ((*match.span(), "") for match in _QUALITY.finditer(plain))
    for match in _DEED.finditer(plain):
        following = [token for token in tokens if token.start >= match.end()]
        yield match.start(), _end_of_deed(following, len(plain)), " "
    # Whatever somebody only seems to be is an impression, unless it is a known visible thing.
    strange = {token.start for token in tokens if token.is_strange}
    for match in _IMPRESSION.finditer(plain):
        if match.end() in strange:
            later = (t.start for t in tokens if t.start > match.end() and t.role != "unknown")
            yield match.start(), next(later, len(plain)), " "
    for before, token, after in zip(
        [Token("stop"), *tokens], tokens, [*tokens[1:], Token("stop")], strict=False
    ):
        if token.is_strange and after.value == "looking" and before.role in ("article", "stop"):
            yield token.start, after.end, ""
        of_a_person = after.kind is Kind.PERSON or before.role == "is" or before.kind is Kind.PERSON
        if of_a_person and _MANNER.fullmatch(token.value):
            yield token.start, token.end, ""


def is_unknown_label(sentence: str) -> bool:
    """Whether unknown words are all that is said, as in "a scallywag" or "a conniving man".

    No list holds every judgement. A model that was trained on clothes, movement and places cannot
    mean anything by such words, whatever they are.
    """
    tokens = [
        t for t in default_vocabulary().tokenize(sentence) if t.role not in ("filler", "stop")
    ]
    label = tokens[1:] if tokens and tokens[0].role == "article" else tokens
    if label and label[-1].kind is Kind.PERSON:
        label = label[:-1]
    trained_on = words.TRAINED_ON.split(", ")
    return bool(label) and all(t.is_strange and t.value not in trained_on for t in label)
