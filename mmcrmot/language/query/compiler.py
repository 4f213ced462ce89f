"""From a whole sentence to its query, or to the reason why it is refused."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

from mmcrmot.language import Description, Kind, Vocabulary, parse, refusals
from mmcrmot.language.classes import is_class_name, is_object, other_class
from mmcrmot.language.groups import split_groups
from mmcrmot.language.judgements import names_appearance
from mmcrmot.language.query.conjunctions import compile_description
from mmcrmot.language.query.facing import split_facing, with_facing
from mmcrmot.language.query.structure import Conjunction, Query
from mmcrmot.structures import Understanding

_MEANINGFUL = ("noun", "colour", "hair colour", "pattern", "detail", "unknown")


class Topic(Enum):
    """What words outside the vocabulary are about."""

    APPEARANCE = auto()  # of a person
    THING = auto()  # that is no person
    INVISIBLE = auto()  # character, intent, roles, ideas, questions and noise


@dataclass(frozen=True)
class _Refusal:
    reason: str
    #: Whether it is certain that nobody who is tracked fits, as for "a dog".
    absent: bool = False


class QueryCompiler:
    """
    Args:
        topic_of: classifies words that the vocabulary lacks.
        tracked: the detector's class in the vocabulary's words, or None if it does not say.
    """

    def __init__(
        self, vocabulary: Vocabulary, topic_of: Callable[[str], Topic], tracked: str | None
    ) -> None:
        self.vocabulary, self.topic_of, self.tracked = vocabulary, topic_of, tracked

    def compile(self, text: str) -> Query:
        groups = split_groups(text, self.vocabulary)
        everyone = Conjunction((), None, True, self.tracked or "everyone")
        wanted: list[Conjunction] = [] if groups.wanted else [everyone]
        excepted: list[Conjunction] = []
        unchecked: list[str] = []
        reasons = []
        for side, descriptions in ((wanted, groups.wanted), (excepted, groups.excepted)):
            for words in descriptions:
                conjunction = self._read(words)
                if isinstance(conjunction, Conjunction):
                    side.append(conjunction)
                    unchecked += conjunction.unchecked
                    continue
                if side is excepted and not conjunction.absent:  # Who would be left is unknown.
                    return Query(Understanding.refused(text, conjunction.reason))
                reasons.append(conjunction.reason)
                unchecked.append(words.strip())
        if not wanted:
            return Query(Understanding.refused(text, reasons[0]))
        read_as = " except ".join(_listed(side) for side in (wanted, excepted) if side)
        understanding = Understanding(read_as, tuple(dict.fromkeys(unchecked)))
        return Query(understanding, tuple(wanted), tuple(excepted))

    def _read(self, text: str) -> Conjunction | _Refusal:
        rest, side = split_facing(text, self.vocabulary)
        subject = self.tracked or "person"
        read = self._read_looks(rest if rest.strip() or not side else subject)
        return with_facing(read, side, subject) if side and isinstance(read, Conjunction) else read

    def _read_looks(self, text: str) -> Conjunction | _Refusal:
        description = parse(text, self.vocabulary)
        target, tracked = description.target, self.tracked
        if tracked and (asked := other_class(description, tracked)):
            return _Refusal(refusals.for_class(asked, tracked), absent=True)
        if not (description.mentions or description.unknown):
            return _Refusal(refusals.INVISIBLE)
        of_object = bool(target and is_object(target)) or any(
            is_class_name(words, tracked or "person") for words in description.unknown
        )
        described = of_object or bool(description.features)
        if not of_object and (self._is_strange(text) or not description.mentions):
            if not described and self.topic_of(text) is Topic.INVISIBLE:
                return _Refusal(refusals.INVISIBLE)
            if tracked and self._is_of_another_class(text, description):
                return _Refusal(refusals.for_class(None, tracked), absent=True)
        trim = [words for mention in description.features for words in mention.trim]
        doubtful = [w for w in description.unknown if described and w.lower() not in trim]
        invisible = [words for words in doubtful if self._is_invisible(words, text)]
        visible = self._without(text, invisible)
        if invisible and not (of_object or names_appearance(parse(visible, self.vocabulary))):
            return _Refusal(refusals.INVISIBLE)  # "someone holding a grudge"
        conjunction = compile_description(visible, self.vocabulary, tracked)
        ignored = description.unknown and (conjunction.unchecked or invisible)
        if ignored and not (conjunction.clauses or conjunction.sentence_prompt):
            return _Refusal(refusals.UNCHECKABLE)  # "a person who is not running"
        return replace(conjunction, unchecked=(*invisible, *conjunction.unchecked))

    def _is_of_another_class(self, text: str, description: Description) -> bool:
        """For a subject that the parser does not know: "a giraffe", "brown horse", "un homme"."""
        target = description.target
        if target and target.kind is Kind.PERSON:
            return False
        if not target and any(mention.noun != "clothes" for mention in description.features):
            return False
        return self.topic_of(text) is (
            Topic.THING if self.tracked == "person" else Topic.APPEARANCE
        )

    def _without(self, text: str, runs: list[str]) -> str:
        """Also without the words that led up to them at the end: "with a" of "with a grudge"."""
        if not runs:
            return text
        for words in runs:
            text = " ".join(re.sub(rf"(?<!\w){re.escape(words)}(?!\w)", " ", text).split())
        ends = [t.end for t in self.vocabulary.tokenize(text) if t.role in _MEANINGFUL]
        return text[: max(ends, default=0)]

    def _is_strange(self, words: str) -> bool:
        return any(t.is_strange or t.occupation for t in self.vocabulary.tokenize(words))

    def _is_invisible(self, words: str, text: str) -> bool:
        """Whether unknown words beside a known appearance should have no say in who is returned."""
        tokens = self.vocabulary.tokenize(words)
        if not any(token.is_strange for token in tokens):
            return False
        if self.tracked and is_class_name(words, self.tracked):
            return False
        if self.vocabulary.is_foreign(text):  # Its pieces around "jeans" mean little by themselves.
            return self.topic_of(text) is Topic.INVISIBLE
        following = self.vocabulary.tokenize(text.partition(words)[2])
        if following and following[0].kind is Kind.PERSON:
            return True  # "the conniving man in red": the classifier can err, so it is not asked
        return self.topic_of(words) is Topic.INVISIBLE


def _listed(conjunctions: list[Conjunction]) -> str:
    names = sorted({conjunction.read_as for conjunction in conjunctions})
    return " or ".join(f"({name})" if ";" in name and names[1:] else name for name in names)
