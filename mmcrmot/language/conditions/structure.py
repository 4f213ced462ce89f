"""A request: what a sentence asks of an identity's appearance, and of each of its rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from mmcrmot.language.vocabulary import Token
from mmcrmot.structures.tracklets import clock

#: Gives the canonical reading of words about appearance.
type ReadAs = Callable[[str], str]


@dataclass(frozen=True)
class Condition:
    """
    Attributes:
        name: that of the predicate that checks it.
        value: the seconds or the view that it names, or which moment of `other`: "starts", "ends",
            or "own" for the start of the same identity's rows.
        other: whom it mentions, as in "next to a man in red".
    """

    name: str
    value: float | str | None = None
    other: Request | None = None

    def read_as(self, appearance: ReadAs) -> str:
        if self.other:
            moment = f" {self.value}" * (self.value in ("starts", "ends"))
            return f"{self.name} ({self.other.read_as(appearance)}){moment}"
        if isinstance(self.value, float):
            seconds = clock(abs(self.value))
            return f"{self.name} {'the end less ' * (self.value < 0)}{seconds}"
        return f"{self.name} {self.value}" if self.value else self.name


@dataclass(frozen=True)
class Cue:
    """The conditions that `text[start:end]` states together.

    Attributes:
        direction: in their place, a key of `english.DIRECTIONS` that follows a word of motion.
    """

    start: int
    end: int
    conditions: tuple[Condition, ...] = ()
    direction: str | None = None

    @property
    def names(self) -> list[str]:
        return [condition.name for condition in self.conditions]


def covers(cues: Iterable[Cue], token: Token) -> bool:
    return any(cue.start < token.end and token.start < cue.end for cue in cues)


@dataclass(frozen=True)
class Clause:
    """Holds where all the conditions of any option do; or, when negated, where no option's do."""

    options: tuple[tuple[Condition, ...], ...]
    negated: bool = False

    def read_as(self, appearance: ReadAs) -> str:
        options = {" ".join(c.read_as(appearance) for c in option) for option in self.options}
        listed = " or ".join(sorted(options)).replace("ing heading ", "ing ")
        return "not " * self.negated + listed


@dataclass(frozen=True)
class Term:
    """The rows that meet all `clauses`, of those who fit the words in `appearance`.

    Attributes:
        unchecked: words that say more of a condition than is checked, such as "down the street".
    """

    appearance: str
    clauses: tuple[Clause, ...] = ()
    unchecked: tuple[str, ...] = ()

    def read_as(self, appearance: ReadAs) -> str:
        clauses = sorted({clause.read_as(appearance) for clause in self.clauses})
        return "; ".join([appearance(self.appearance), *clauses])

    @property
    def conditions(self) -> list[Condition]:
        return [each for clause in self.clauses for option in clause.options for each in option]


@dataclass(frozen=True)
class Request:
    """A sentence means the rows of its wanted terms, less those of its excepted ones."""

    wanted: tuple[Term, ...]
    excepted: tuple[Term, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether it is one term that names only appearance."""
        return len(self.wanted + self.excepted) == 1 and not self.wanted[0].clauses

    def terms(self) -> Iterator[Term]:
        """Its own, and those of whomever they mention."""
        for term in self.wanted + self.excepted:
            yield term
            for condition in term.conditions:
                yield from condition.other.terms() if condition.other else ()

    def read_as(self, appearance: ReadAs) -> str:
        def listed(terms: tuple[Term, ...]) -> str:
            names = sorted({term.read_as(appearance) for term in terms})
            return " or ".join(f"({name})" if ";" in name and names[1:] else name for name in names)

        return " except ".join(listed(side) for side in (self.wanted, self.excepted) if side)
