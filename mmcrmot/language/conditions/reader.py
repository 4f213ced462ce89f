"""From a sentence to its request."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mmcrmot.language.classes import detected_as, is_vehicle
from mmcrmot.language.conditions import english, remainder
from mmcrmot.language.conditions.clauses import Stated, canonical, join_cues
from mmcrmot.language.conditions.cues import find_cues
from mmcrmot.language.conditions.guessing import Guess
from mmcrmot.language.conditions.remainder import Stretch
from mmcrmot.language.conditions.structure import Clause, Condition, Cue, Request, Term
from mmcrmot.language.conditions.words import SUBJECT, Words, pattern
from mmcrmot.language.groups import split_groups
from mmcrmot.language.vocabulary import Vocabulary


@dataclass(frozen=True)
class RequestReader:
    """
    Attributes:
        classes: what is tracked. A single one is the subject of "walking left".
        wordings: further regular expressions, by the name of their predicate.
        guess: maps words that no wording has to a predicate.
        checks: whether the scorer checks all of some words. Without it, no facing is asked for.
    """

    vocabulary: Vocabulary
    classes: Sequence[str] = ()
    wordings: Mapping[str, str] = field(default_factory=dict)
    guess: Guess | None = None
    checks: Callable[[str], bool] | None = None

    def read(self, text: str) -> Request:
        """A sentence with no condition is passed on as it was typed."""
        words = self._words(text)
        cues = find_cues(words, {**english.WORDINGS, **self.wordings}, self.guess)
        cues = [self._with_facing(words, cue) for cue in self._with_company(words, cues)]
        stated = join_cues(words, cues, self._anyone)
        if not stated:
            return Request((Term(text),))
        wanted, excepted = self._groups(text, stated)
        terms = [list(self._terms(words, group, stated)) for group in wanted]
        # In "cars and people on the left", what follows the last noun is said of all.
        clauses: tuple[Clause, ...] = ()
        for last in wanted[-1:]:
            after = self._subject_end(words, last), last[1]
            clauses = next(self._terms(words, after, stated)).clauses
        for own, group in zip(terms[:-1], wanted, strict=False):
            if all(token.role in (SUBJECT, "article") for token in words.within(*group)):
                own[0] = replace(own[0], clauses=clauses)
        return Request(
            tuple(term for own in terms for term in own) or (Term(self._anyone),),
            tuple(term for group in excepted for term in self._terms(words, group, stated)),
        )

    @property
    def _anyone(self) -> str:
        return "everything" if self.classes[1:] else next(iter(self.classes), "everyone")

    @property
    def _vehicle(self) -> str:
        """What "vehicles" are: cars, unless only some other kind is tracked."""
        return self._anyone if is_vehicle(self._anyone) else "car"

    def _words(self, text: str) -> Words:
        return Words(text, self.vocabulary, self.classes)

    def _with_facing(self, words: Words, cue: Cue) -> Cue:
        """A parked car's direction is a matter of its appearance."""
        if cue.conditions and cue.names[0] in english.FACING and words.is_of_vehicles:
            facing = f"a {words.subject_nouns()[0]} {english.FACING[cue.names[0]]}"
            facing = facing.replace("vehicle", self._vehicle)
            if self.checks and self.checks(facing):
                condition = Condition(cue.names[0], other=Request((Term(facing),)))
                return replace(cue, conditions=(condition,))
        return cue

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
                m.start() for m in words.find(english.BACK_TO_THE_SUBJECT) if m.start() > start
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
                bare = request.wanted[0].appearance.removesuffix("s") in (own, self._anyone)
                is_own = bare and not request.is_plain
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
        cuts = [(each.start, each.end) for each in own]
        cuts += [*cut, *remainder.links(words, cuts)]
        asides: list[Stretch] = []
        for each in own:
            end = min([group[1], *(start for start, _ in cuts if start >= each.end)])
            asides += filter(None, [remainder.aside(words, each.end, end)])
        rest = self._words(remainder.without(words, group, cuts + asides))
        if remainder.names_nobody(rest):
            rest = self._words(self._anyone)
        return Term(
            remainder.plain_vehicles(rest, self._vehicle) or rest.text,
            canonical(clauses, rest.is_of_vehicles),
            tuple(words.text[start:end].strip() for start, end in asides),
        )
