"""The words that the parser knows, and the cutting of a sentence into them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mmcrmot.annotation import english
from mmcrmot.annotation.mentions import Colour, Kind
from mmcrmot.errors import InputError

#: Synonyms by canonical name, as a list or as one string with commas.
Synonyms = Mapping[str, str | Sequence[str]]

# A word with any inner apostrophe, or one symbol. Hyphens, quotes and brackets only separate.
_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)*|[^\w\s\-\u2010-\u2015'\"\u2018-\u201f()\[\]]")
_PUNCTUATION = {",": "comma", ":": "comma", ";": "stop", ".": "stop", "!": "stop", "?": "stop"}


@dataclass(frozen=True)
class Token:
    """A known term, or one unknown word, at `sentence[start:end]`.

    Attributes:
        role: "noun", "colour", "hair colour", "pattern", "detail", "comma", "stop", "unknown", or
            a key of the vocabulary's grammar.
        value: the canonical name, or else the word in lower case.
    """

    role: str
    value: str = ""
    kind: Kind = Kind.OTHER
    colour: Colour | None = None
    start: int = 0
    end: int = 0


class Vocabulary:
    """English words for people and what they wear. Each argument replaces one default table.

    Args:
        colours: the basic colours.
        shades: "light" and "dark".
        shaded_colours: terms for a shade of a basic colour, such as `{"dark blue": "navy"}`.
        hair_colours: likewise, for terms that speak of hair even when the word is left out.
        patterns, details: other qualities.
        nouns: a table for each `Kind`.
        rewrites: the longer wording that a word stands for.
        genders, ages: the canonical nouns and details that tell each.
        grammar: the function words, by role.
    """

    def __init__(
        self,
        colours: Synonyms = english.COLOURS,
        shades: Synonyms = english.SHADES,
        shaded_colours: Synonyms = english.SHADED_COLOURS,
        hair_colours: Synonyms = english.HAIR_COLOURS,
        patterns: Synonyms = english.PATTERNS,
        details: Synonyms = english.DETAILS,
        nouns: Mapping[str, Synonyms] = english.NOUNS,
        rewrites: Mapping[str, str] = english.REWRITES,
        genders: Synonyms = english.GENDERS,
        ages: Synonyms = english.AGES,
        grammar: Synonyms = english.GRAMMAR,
    ) -> None:
        if strange := sorted(set(nouns) - set(Kind)):
            raise InputError(
                f"the vocabulary has nouns of the kind {strange[0]!r}; use {', '.join(Kind)}"
            )
        #: Canonical names, in the tables' order.
        self.colours, self.patterns = tuple(colours), tuple(patterns)
        self.nouns = {kind: tuple(nouns.get(kind, ())) for kind in Kind}
        #: By canonical noun or detail.
        self.genders = {term: name for name, term in _synonyms(genders)}
        self.ages = {term: name for name, term in _synonyms(ages)}

        terms = {mark: Token(role) for mark, role in _PUNCTUATION.items()}
        terms |= {term: Token(role) for role, term in _synonyms(grammar)}
        for role, table in (("detail", details), ("pattern", patterns)):
            terms |= {term: Token(role, name) for name, term in _terms(table)}
        for name, term in _terms(shades):
            terms[term] = Token("colour", colour=Colour(None, name, term))
        for name, term in _terms(colours):
            terms[term] = Token("colour", colour=Colour(name, None, term))
        for role, table in (("colour", shaded_colours), ("hair colour", hair_colours)):
            for full_name, term in _synonyms(table):
                shade, _, name = full_name.rpartition(" ")
                terms[term] = Token(role, colour=Colour(name, shade or None, term))
        for kind, table in nouns.items():
            terms |= {term: Token("noun", name, Kind(kind)) for name, term in _terms(table)}
        self._lexicon = {_key(term): [token] for term, token in terms.items()}
        self._longest = max(map(len, [*self._lexicon, *map(_key, rewrites)]))
        self._lexicon |= {_key(term): self.tokenize(longer) for term, longer in rewrites.items()}

    def tokenize(self, sentence: str) -> list[Token]:
        """Cut a sentence into the longest known terms, whatever its case and spacing."""
        matches = list(_WORD.finditer(sentence))
        words = [_fold(match.group()) for match in matches]
        tokens: list[Token] = []
        position = 0
        while position < len(words):
            length, found = self._match(words[position : position + self._longest])
            start, end = matches[position].start(), matches[position + length - 1].end()
            tokens += [replace(token, start=start, end=end) for token in found]
            position += length
        return tokens

    def _match(self, words: list[str]) -> tuple[int, list[Token]]:
        """The number of words in the longest term that `words` starts with, and its tokens."""
        for length in range(len(words), 0, -1):
            *first, last = words[:length]
            for ending in ("", "s", "es", "'s"):
                if found := self._lexicon.get((*first, last.removesuffix(ending))):
                    return length, found
        return 1, [Token("unknown", words[0])]


def _synonyms(table: Synonyms) -> Iterator[tuple[str, str]]:
    for name, terms in table.items():
        for term in terms.split(",") if isinstance(terms, str) else terms:
            if term.strip():
                yield name, term.strip()


def _terms(table: Synonyms) -> list[tuple[str, str]]:
    """Each canonical name, paired with itself and with each synonym."""
    return [*_synonyms(table), *((name, name) for name in table)]


def _fold(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("\u2019", "'")


def _key(term: str) -> tuple[str, ...]:
    return tuple(map(_fold, _WORD.findall(term)))
