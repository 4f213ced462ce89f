"""Saying what is checked of a description, and which of its words are not."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mmcrmot.language import Description, Kind, Mention, Vocabulary
from mmcrmot.language.classes import is_class_name
from mmcrmot.language.mentions import VERBS
from mmcrmot.language.vocabulary import Token

_COUNTS = ("two", "three", "four", "several", "group of")


def canonical(subject: Mention, features: Sequence[Mention]) -> str:
    """Such as "man; red coat", from head to foot, whatever the sentence's order and synonyms."""
    named = sorted({(list(Kind).index(m.kind), _named(m, VERBS.get(m.kind, ""))) for m in features})
    return "; ".join([_named(subject), *(name for _, name in named)])


def _named(mention: Mention, verb: str = "") -> str:
    def one(option: Mention) -> str:
        colours = " and ".join(sorted(str(replace(c, word="")) for c in option.colours))
        colours = colours.replace("light yellow", "blond") if option.kind is Kind.HAIR else colours
        parts = (*sorted(set(option.details)), colours, option.pattern, option.noun, *option.trim)
        return " ".join(part for part in parts if part)

    options = " or ".join(sorted(set(map(one, mention.options))))
    return "not " * mention.negated + f"{verb} {options}".lstrip()


def _spans(text: str, runs: Sequence[str]) -> list[range]:
    patterns = (r"\W+".join(map(re.escape, words.split())) for words in runs)
    return [range(*m.span()) for p in patterns for m in re.finditer(p, text, re.IGNORECASE)]


def unchecked_words(
    text: str, description: Description, checked: Sequence[Mention], vocabulary: Vocabulary
) -> tuple[str, ...]:
    """Runs of words, as typed. `checked` holds mentions with only their checked qualities."""
    tokens = vocabulary.tokenize(text)
    unknown, position = set(), 0
    for words in description.unknown:
        starts = (t.start for t in tokens if t.start >= position)
        start = next(start for start in starts if text.startswith(words, start))
        position = start + len(words)
        unknown |= {token for token in tokens if start <= token.start < position}

    def is_unchecked(token: Token) -> bool:
        if token.occupation or token.value in _COUNTS:
            return True
        own = [o for m in checked if m.start <= token.start < m.end for o in m.options]
        said = [words for m in checked for o in m.options for words in (*o.trim, *o.details)]
        if token in unknown and any(token.start in span for span in _spans(text, said)):
            return False
        if token.role == "unknown":
            return not any(is_class_name(token.value, option.noun) for option in own)
        if token.role == "detail" and token.value == "all":
            return False  # "all cars"
        if own and token.role == "detail":
            return all(token.value not in option.details for option in own)
        if own and token.colour and token not in unknown:
            return not any(option.colours for option in own)
        if own and token.doubtful:  # a slip of the keys
            return False
        mentioned = any(m.start <= token.start < m.end for m in description.mentions)
        return (token in unknown and not token.doubtful) or (mentioned and not own)

    spans: list[list[int]] = []
    previous = False
    for token in tokens:
        if current := is_unchecked(token):
            spans += [] if previous else [[token.start, token.end]]
            spans[-1][1] = token.end
        previous = current or (previous and token.role == "filler")
    return tuple(dict.fromkeys(text[start:end] for start, end in spans))
