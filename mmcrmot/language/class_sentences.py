"""Sharing a sentence out among a detector's classes: each gets the words that are about it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

from mmcrmot.language.classes import class_name, detected_as
from mmcrmot.language.conditions import classes_needed
from mmcrmot.language.conditions.words import EDGE, QUALITIES, SUBJECT, Words
from mmcrmot.language.english import ANIMALS
from mmcrmot.language.vocabulary import Token, Vocabulary, default_vocabulary

#: For a detector that has no list of its own.
COMMON_CLASSES = ("person", "bicycle", "car", "motorcycle", "bus", "truck", *ANIMALS)
_JOINS = ("and", "or", "comma")
_OWNED = ("his", "her", "their")


@dataclass(frozen=True)
class _Phrase:
    """One of a list, such as "parked cars on the left", around its noun."""

    lead: str
    noun: Token
    spelling: str
    tail: str


def sentences_by_class(
    text: str, target: str, classes: Collection[str], vocabulary: Vocabulary | None = None
) -> dict[str, str]:
    """Of "people and cars on the left", the class car gets "cars on the left".

    A sentence that is about none of `classes` goes to `target` as it is.
    """
    vocabulary = vocabulary or default_vocabulary()
    names = _followable(target, tuple(classes), vocabulary)
    needed = classes_needed(text, names, vocabulary) if len(names) > 1 else []
    if needed in ([], [target]):
        return {target: text}
    phrases = _phrases(Words(text, vocabulary, [names[name] for name in needed]))
    own = {n: [p for p in phrases if names[n] in detected_as(p.noun.value)] for n in needed}
    sentences = {
        name: text
        if mine == phrases
        else " and ".join(_whole(p, phrases, vocabulary) for p in mine)
        for name, mine in own.items()
        if mine
    }
    # What no class was found for is left for the scorer to report.
    is_covered = all(any(phrase in mine for mine in own.values()) for phrase in phrases)
    return (sentences if is_covered else dict.fromkeys(sentences, text)) or {target: text}


@lru_cache(16)
def _followable(target: str, classes: tuple[str, ...], vocabulary: Vocabulary) -> dict[str, str]:
    """Each with its name in the vocabulary. "A backpack" and "a tie" describe a person."""
    names = {target: class_name(target, vocabulary)}
    for name in classes:
        last = (Words(name, vocabulary).tokens or [EDGE])[-1]
        if last.role in (SUBJECT, "unknown") and class_name(name, vocabulary) != names[target]:
            names[name] = class_name(name, vocabulary)
    return names


def _phrases(words: Words) -> list[_Phrase]:
    starts = list(_subjects(words))
    ends = [end for end, _, _ in starts[1:]] + [len(words.text)]
    return [
        _Phrase(
            words.text[start : noun.start],
            noun,
            words.text[noun.start : noun.end],
            words.text[noun.end : end].rstrip(" ,"),
        )
        for (_, start, noun), end in zip(starts, ends, strict=False)
    ]


def _subjects(words: Words) -> Iterator[tuple[int, int, Token]]:
    """Where the words that join each phrase on begin, where the phrase does, and its noun."""
    is_first = True
    for noun in (token for token in words.tokens if token.role == SUBJECT):
        before, start = words.before(noun.start), noun.start
        while (token := next(before)).role in ("unknown", *QUALITIES):
            start = token.start
        article = token if token.role == "article" else None
        if article:
            start, token = article.start, next(before)
        if is_first and article and token.role == "unknown" and token.value.endswith("ing"):
            return  # "walking a dog"
        if _names_a_trade(noun, next(words.after(noun.end)), words):
            return
        if is_first:
            yield 0, 0, noun
        elif token.role in _JOINS and not (article and article.value in _OWNED):
            yield token.start, start, noun
        is_first = False


def _names_a_trade(noun: Token, following: Token, words: Words) -> bool:
    """As in "a train conductor" or "dog walkers"."""
    is_singular = words.plain[noun.start : noun.end] == noun.value != "person"
    is_agent = following.is_strange and following.value.removesuffix("s").endswith(("er", "or"))
    return is_singular and is_agent


def _whole(phrase: _Phrase, phrases: list[_Phrase], vocabulary: Vocabulary) -> str:
    """A bare noun shares the words around its list: "parked cars and bicycles on the left"."""
    first, last, lead, tail = phrases[0], phrases[-1], phrase.lead, phrase.tail
    is_person = {each.noun.value == "person" for each in (first, phrase)}
    if not lead and not first.tail and len(is_person) == 1:
        lead = first.lead
    roles = {token.role for token in vocabulary.tokenize(last.tail)}
    if not (tail or last.lead or roles & {"wear", "hold", "ride", "noun"}):
        tail = last.tail
    return lead + phrase.spelling + tail
