"""From a sentence to its request."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mmcrmot.language.classes import detected_as
from mmcrmot.language.conditions import english
from mmcrmot.language.conditions.clauses import Stated, canonical, join_cues
from mmcrmot.language.conditions.cues import Cue, Guess, find_cues
from mmcrmot.language.conditions.structure import Clause, Condition, Request, Term
from mmcrmot.language.conditions.words import LEADS, SUBJECT, Words, pattern
from mmcrmot.language.english import VEHICLES
from mmcrmot.language.groups import split_groups
from mmcrmot.language.vocabulary import Token, Vocabulary

type Stretch = tuple[int, int]
_JOINS = ("and", "or", "but", "comma", "stop")
_GRAMMAR = (*_JOINS, "is", "filler", "article")


@dataclass(frozen=True)
class RequestReader:
    """
    Attributes:
        classes: what is tracked. The first stands in for a missing subject, as in "walking left".
        wordings: further regular expressions, by the name of their predicate.
        guess: maps words that no wording has to a predicate.
    """

    vocabulary: Vocabulary
    classes: Sequence[str] = ()
    wordings: Mapping[str, str] = field(default_factory=dict)
    guess: Guess | None = None

    def read(self, text: str) -> Request:
        """A sentence with no condition is passed on as it was typed."""
        words = self._words(text)
        cues = find_cues(words, {**english.WORDINGS, **self.wordings}, self.guess)
        stated = join_cues(words, self._with_company(words, cues))
        if not stated:
            return Request((Term(text),))
        wanted, excepted = self._groups(text, stated)
        terms = [list(self._terms(words, group, stated)) for group in wanted]
        # In "cars and people on the left", the last group's place is that of all.
        shared = (
            self._terms(words, (self._subject_end(words, wanted[-1]), wanted[-1][1]), stated)
            if wanted
            else ()
        )
        clauses = next(iter(shared), Term("")).clauses
        for own, group in zip(terms[:-1], wanted, strict=False):
            if all(token.role in (SUBJECT, "article") for token in words.within(*group)):
                own[0] = replace(own[0], clauses=clauses)
        return Request(
            tuple(term for own in terms for term in own) or (Term(self._anyone),),
            tuple(term for group in excepted for term in self._terms(words, group, stated)),
        )

    @property
    def _anyone(self) -> str:
        return self.classes[0] if len(self.classes) == 1 else "everyone"

    def _words(self, text: str) -> Words:
        return Words(text, self.vocabulary, self.classes)

    def _with_company(self, words: Words, cues: list[Cue]) -> list[Cue]:
        """The cues, with one for each "next to ..." in place of those that lie within it."""
        found = [
            (m, name) for name, wording in english.COMPANY.items() for m in words.find(wording)
        ]
        found += [  # "walking with a woman", unlike "a woman with a child"
            (match, "next to")
            for match in words.find("with")
            for cue in cues
            if cue.end + 1 == match.start() and {"walking", "running", "standing"} & {*cue.names}
        ]
        for match, name in sorted(found, key=lambda pair: pair[0].start()):
            start = match.start()
            if any(cue.start <= start and match.end() <= cue.end for cue in cues):
                continue
            ends = [
                t.start for t in words.within(start, len(words.text)) if t.role in ("comma", "stop")
            ]
            ends += [c.start for c in cues if c.start > start and english.OF_THE_WHOLE & {*c.names}]
            ends += [
                m.start()
                for m in words.find("(?:and|but|or) (?:not )?(?:next to|near|beside)|except")
                if m.start() > start
            ]
            end = min(ends, default=len(words.plain))
            if condition := self._company(words, name, match.end(), end):
                end = start + len(words.plain[start:end].rstrip())
                apart = [cue for cue in cues if cue.end <= start or cue.start >= end]
                cues = sorted([*apart, Cue(start, end, (condition,))], key=lambda cue: cue.start)
        return cues

    def _company(self, words: Words, name: str, start: int, end: int) -> Condition | None:
        """None for a thing, or for another class than the subject's: "next to the door"."""
        text, moment = words.text[start:end].strip(), None
        own = next((token.value for token in words.within(0, start) if token.role == SUBJECT), None)
        other = words.subject_after(start)
        if name in ("before", "after"):
            plain = self._words(text).plain
            moment = "ends" if pattern(english.LEAVES).search(plain) else "starts"
            for event in pattern(f"{english.LEAVES}|{english.APPEARS}").finditer(plain):
                text = text[: event.start()] + " " * len(event[0]) + text[event.end() :]
            if other is None:  # "standing after running"
                request = replace(self, classes=[own] if own else self.classes).read(text)
                is_own = not request.is_plain and request.wanted[0].appearance == (
                    own or self._anyone
                )
                return Condition(name, "own", request) if is_own else None
        kinds = [detected_as(noun) for noun in (own or self._anyone, other and other.value) if noun]
        if other is None or other.start >= end or (own and not {*kinds[0]} & {*kinds[1]}):
            return None
        text = re.sub(r"(?i)^(?:another|other)\s+|\s+else\b", "", " ".join(text.split()))
        return Condition(name, moment, self.read(text))

    def _groups(self, text: str, stated: list[Stated]) -> tuple[list[Stretch], list[Stretch]]:
        """The wanted and the excepted descriptions. No clause's own words can part them."""
        for each in stated:
            text = text[: each.start] + "x" * (each.end - each.start) + text[each.end :]
        text = re.sub(r"^(\W*x+),", r"\1 ", text)  # "on the left, there are cars"
        groups, stretches = split_groups(text, self.vocabulary), [(0, 0)]
        for group in groups.wanted + groups.excepted:
            start = text.index(group, stretches[-1][1])
            stretches.append((start, start + len(group)))
        return stretches[1 : len(groups.wanted) + 1], stretches[len(groups.wanted) + 1 :]

    def _subject_end(self, words: Words, group: Stretch) -> int:
        return next((t.end for t in words.within(*group) if t.role == SUBJECT), group[0])

    def _terms(self, words: Words, group: Stretch, stated: list[Stated]) -> Iterator[Term]:
        """Two if "or" stands between a clause and appearance: "running or in red"."""
        own = [each for each in stated if group[0] <= each.start < group[1]]
        subject = self._subject_end(words, group)
        for each in own:
            before = [
                t for t in words.within(subject, each.start) if t.role not in ("is", "filler")
            ]
            after = words.within(each.end, group[1])
            if before and before[-1].role == "or":
                start = max([subject, *(o.end for o in own if o.end < each.start)])
                alternative, link = (start, before[-1].end), before[-1]
            elif after and after[0].role == "or" and each.start >= subject:
                end = min([group[1], *(o.start for o in own if o.start > each.end)])
                alternative, link = (after[0].start, end), after[0]
            else:
                continue
            others = [other.clause for other in own if other is not each]
            yield self._term(words, group, own, [*others, each.clause], alternative)
            yield self._term(words, group, own, others, (link.start, link.end))
            return
        yield self._term(words, group, own, [each.clause for each in own])

    def _term(
        self, words: Words, group: Stretch, own: list[Stated], clauses: list[Clause], *cut: Stretch
    ) -> Term:
        cuts = [*cut, *((each.start, each.end) for each in own)]
        if own:
            cuts += [match.span() for match in words.find(f"{english.LINKS}|{english.THAN_US}")]
        asides = [aside for each in own if (aside := _aside(words, each.end, group[1], cuts))]
        appearance = self._tidied(self._without(words, group, cuts + asides))
        unchecked = tuple(words.text[start:end] for start, end in asides)
        return Term(
            appearance, canonical(clauses, self._words(appearance).is_of_vehicles), unchecked
        )

    def _without(self, words: Words, group: Stretch, cuts: list[Stretch]) -> str:
        """Also without the words that only led to a cut: "who is" of "a man who is running"."""
        kept, position = "", group[0]
        for start, end in [*sorted(cuts), (group[1], group[1])]:
            piece = words.text[position : max(min(start, group[1]), position)]
            position = max(position, end)
            tokens, so_far = self._words(piece).tokens, self._words(kept).tokens
            ends_in_subject = not so_far or so_far[-1].role in (SUBJECT, "article")
            while tokens and tokens[0].role in _JOINS and ends_in_subject:
                tokens = tokens[1:]
            while tokens and _is_dangling(tokens[-1]):
                tokens = tokens[:-1]
            if tokens:
                # "Walking a dog" is walking with one.
                has_object = so_far and not kept.endswith(",") and tokens[0].role == "article"
                lead = " with " if has_object and so_far[-1].role not in LEADS else " "
                kept += lead + piece[tokens[0].start : tokens[-1].end]
        return kept.strip().replace(" ,", ",")

    def _tidied(self, appearance: str) -> str:
        words = self._words(appearance)
        if all(token.role in _GRAMMAR or token.value == "everything" for token in words.tokens):
            return self._anyone
        return plain_vehicles(words) or appearance


def _aside(words: Words, start: int, end: int, cuts: list[Stretch]) -> Stretch | None:
    """The manner or the landmark after a condition: "briskly", "down the street", "by the door"."""
    end = min([end, *(first for first, _ in cuts if first >= start)])
    tokens, taken = words.within(start, end), []
    for position, token in enumerate(tokens):
        ordinary = token.role == "unknown" and (not token.is_strange or token.value.endswith("ly"))
        led = any(
            earlier.role == "near" or earlier.role == "unknown" for earlier in tokens[:position]
        )
        if ordinary or (token.role == "unknown" and led and not token.value.endswith("ing")):
            taken = tokens[: position + 1]
        elif (token.role not in ("near", "article", "filler", "in") and token.value != "on") or (
            token.role == "in" and taken
        ):
            break
    return (taken[0].start, taken[-1].end) if taken else None


def _is_dangling(token: Token) -> bool:
    return token.role in (*_JOINS, "is") or token.value in (
        "who",
        "that",
        "which",
        "both",
        "either",
    )


def plain_vehicles(words: Words) -> str | None:
    """Such as "black cars" for "autos painted in a black hue"; None if it says anything else."""
    paint = {match.start() for match in words.find(f"{english.PAINT}|{english.LINKS}")}
    idle = ("is", "filler", "article", "in", "with", "comma", "stop", "and")
    meant = [t for t in words.tokens if t.role not in idle and t.start not in paint]
    nouns = {"car" if t.value == "vehicle" else t.value for t in meant if t.role == SUBJECT}
    colours = [token for token in meant if token.role == "colour"]
    if len(nouns) != 1 or not nouns <= {*VEHICLES} or {t.role for t in meant} - {SUBJECT, "colour"}:
        return None
    if len({t.colour for t in colours}) > 1 and colours[0].end + 1 < colours[-1].start:
        return None  # "black and white cars" may be two kinds
    named = dict.fromkeys(words.plain[token.start : token.end] for token in colours)
    noun = nouns.pop()
    return " ".join([*named, f"{noun}es" if noun.endswith("s") else f"{noun}s"])
