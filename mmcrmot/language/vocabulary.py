"""The words that the parser knows, and the cutting of a sentence into them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from mmcrmot.errors import InputError
from mmcrmot.language import english
from mmcrmot.language.mentions import Colour, Kind

#: Synonyms by canonical name, as a list or as one string with commas.
Synonyms = Mapping[str, str | Sequence[str]]

# A word with any inner apostrophe, or one symbol. Hyphens, quotes and brackets only separate.
_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)*|[^\w\s\-\u2010-\u2015'\"\u2018-\u201f()\[\]]")
_PUNCTUATION = {",": "comma", ":": "comma", ";": "stop", ".": "stop", "!": "stop", "?": "stop"}
_INFLECTED = ("noun", "colour", "hair colour", "pattern", "detail", "filler", "unknown")
_RUN_TOGETHER = {
    *(("colour", role) for role in ("colour", "noun")),
    *((role, "colour") for role in ("article", "and", "in", "with", "wear")),
    *((role, "article") for role in ("with", "wear", "hold", "ride")),
}
_CIRCUMSTANCES = frozenset(english.CIRCUMSTANCES.split(", "))
_SHORTEST_PART, _LONGEST_WORD = 3, 20  # in letters


@dataclass(frozen=True)
class Token:
    """A known term, or one unknown word, at `sentence[start:end]`.

    Attributes:
        role: "noun", "colour", "hair colour", "pattern", "detail", "comma", "stop", "unknown", or
            a key of the vocabulary's grammar.
        value: the canonical name, or else the word in lower case.
        doubtful: a guess at a mistyped word, or a role such as "nurse", which means more than its
            noun. It is used, and also reported as unknown.
        occupation: whether it is such a role.
    """

    role: str
    value: str = ""
    kind: Kind = Kind.OTHER
    colour: Colour | None = None
    doubtful: bool = False
    start: int = 0
    end: int = 0
    occupation: bool = False

    @property
    def is_strange(self) -> bool:
        """Whether it is an unknown word that tells of no ordinary movement or place either."""
        idiom = " " in self.value
        return (
            self.role == "unknown"
            and not idiom
            and not ({self.value, self.value.removesuffix("s")} & _CIRCUMSTANCES)
        )


class Vocabulary:
    """English words for people and what they wear. Each argument replaces one default table.

    Args:
        colours: the basic colours.
        shades: "light" and "dark".
        shaded_colours: terms for a shade of a basic colour, such as `{"dark blue": "navy"}`.
        hair_colours: likewise, for terms that speak of hair even when the word is left out.
        patterns, details: other qualities.
        nouns: a table for each `Kind`.
        roles: for each noun of a person, the words that imply it.
        rewrites: the wording that a word stands for.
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
        roles: Synonyms = english.ROLES,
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

        terms = {mark: Token(role, mark) for mark, role in _PUNCTUATION.items()}
        terms |= {term: Token(role, term) for role, term in _synonyms(grammar)}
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
        for name, term in _synonyms(roles):
            terms[term] = Token("noun", name, Kind.PERSON, doubtful=True, occupation=True)
        for kind, table in nouns.items():
            terms |= {term: Token("noun", name, Kind(kind)) for name, term in _terms(table)}
        self._lexicon = {_key(term): [token] for term, token in terms.items()}
        self._longest = max(map(len, [*self._lexicon, *map(_key, rewrites)]))
        # Slips of short or rare words are too often other words: "sit", "water".
        named = [noun for names in self.nouns.values() for noun in names if len(noun) >= 6]
        self._slips = {
            slip: terms[word]
            for word in (*self.colours, *named, *english.OFTEN_MISTYPED)
            if word in terms
            for slip in _slips(word)
        }
        self._lexicon |= {_key(term): self.tokenize(longer) for term, longer in rewrites.items()}
        unspaced = {("".join(key),): found for key, found in self._lexicon.items()}
        self._lexicon = unspaced | self._lexicon

    def tokenize(self, sentence: str) -> list[Token]:
        """Cut a sentence into the longest known terms, whatever its case and spacing."""
        matches = list(_WORD.finditer(sentence))
        words = [_fold(match.group()) for match in matches]
        tokens: list[Token] = []
        position = 0
        while position < len(words):
            length, found = self._match(words[position : position + self._longest])
            if not position and words[0] in english.SUBJECTS:
                found = self.tokenize(english.SUBJECTS[words[0]])
            start, end = matches[position].start(), matches[position + length - 1].end()
            tokens += [replace(token, start=start, end=end) for token in found]
            position += length
        return tokens

    def is_foreign(self, sentence: str) -> bool:
        """Whether most of its words are strange, as in another language."""
        tokens = self.tokenize(sentence)
        return 2 * sum(token.is_strange for token in tokens) > len(tokens)

    def _match(self, words: list[str]) -> tuple[int, list[Token]]:
        """The number of words in the longest term that `words` starts with, and its tokens."""
        for length in range(len(words), 0, -1):
            term = words[:length]
            found = self._look_up(term)
            # "Rain coat", but "no t-shirt" does not begin with "not".
            if not found and length == 2 and min(map(len, term)) >= _SHORTEST_PART:
                found = self._look_up(["".join(term)])
            if found:
                return length, found
        guessed = [replace(token, doubtful=True) for token in self._guess(words[0])]
        return 1, guessed or [Token("unknown", words[0])]

    def _look_up(self, term: list[str]) -> list[Token]:
        *first, last = term
        for ending in ("", "s", "es", "'s"):
            found = self._lexicon.get((*first, last.removesuffix(ending)), [])
            if found and (not ending or found[-1].role in _INFLECTED):
                return found
        return []

    def _guess(self, word: str) -> list[Token]:
        """For a known word with a slip ("jaket"), or two without a space ("redjacket")."""
        if word in self._slips:
            return [self._slips[word]]
        for cut in range(1, min(len(word), _LONGEST_WORD)):
            first, second = self._lexicon.get((word[:cut],)), self._look_up([word[cut:]])
            if first and second and (first[-1].role, second[0].role) in _RUN_TOGETHER:
                return first + second
        return []


default_vocabulary = cache(Vocabulary)


def _slips(word: str) -> Iterator[str]:
    """The word with an inner letter left out or doubled, or with two neighbours swapped."""
    for at in range(1, len(word) - 1):
        before, letter, after = word[:at], word[at], word[at + 1 :]
        yield from (before + 2 * letter + after, before + after[0] + letter + after[1:])
        if len(word) > 4:
            yield before + after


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
