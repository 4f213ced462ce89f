"""A query: what a sentence asks of an identity, in prompts that a dual encoder can score."""

from collections.abc import Iterable
from dataclasses import dataclass

from mmcrmot.structures import Understanding


@dataclass(frozen=True)
class PromptSet:
    """Passes if a part of the body fits one of the `positives` better than all `negatives`.

    Attributes:
        kind: prompt sets of one kind are equally reliable, and share their calibration.
        part: a key of the part encoder's `PARTS`.
        family: the prompts that are encoded, and cached, together; it holds both lists.
        built_in: whether these are the library's own words. A user's are never stored in the cache.
        colours: for the colour of cloth or paint, the name that each prompt of `family` states.
        details: those of the mention, such as "long", that it asks for.
    """

    kind: str
    part: str
    positives: tuple[str, ...]
    negatives: tuple[str, ...]
    family: tuple[str, ...]
    built_in: bool = True
    colours: tuple[str, ...] = ()
    details: tuple[str, ...] = ()


def choice(
    kind: str,
    part: str,
    phrases: dict[str, str],
    positives: Iterable[str],
    neutral: Iterable[str] = (),
    built_in: bool = True,
) -> PromptSet:
    """Some of the named `phrases` against the rest. The `neutral` ones are on neither side."""
    negatives = tuple(phrases[name] for name in phrases if name not in (*positives, *neutral))
    own = tuple(phrases[name] for name in positives)
    return PromptSet(kind, part, own, negatives, tuple(phrases.values()), built_in)


@dataclass(frozen=True)
class Clause:
    """Holds if all the prompt sets of any option pass; or, when negated, if no option's do."""

    options: tuple[tuple[PromptSet, ...], ...]
    negated: bool


@dataclass(frozen=True)
class Conjunction:
    """One description. It fits whoever meets all of its clauses.

    Attributes:
        sentence_prompt: what to match as a whole, without any denial; None if the clauses say all.
        understood: whether the clauses can carry the decision, rather than that prompt alone.
        read_as, unchecked: as in `Answer`.
        plural: whether it asks for several ("men in red"), so that nobody is a runner-up.
    """

    clauses: tuple[Clause, ...]
    sentence_prompt: str | None
    understood: bool
    read_as: str
    unchecked: tuple[str, ...] = ()
    plural: bool = False

    @property
    def prompt_sets(self) -> list[PromptSet]:
        return [each for clause in self.clauses for option in clause.options for each in option]


@dataclass(frozen=True)
class Query:
    """A sentence means whoever fits a wanted description and no excepted one."""

    understanding: Understanding
    wanted: tuple[Conjunction, ...] = ()
    excepted: tuple[Conjunction, ...] = ()

    @property
    def prompt_sets(self) -> list[PromptSet]:
        return [each for side in self.wanted + self.excepted for each in side.prompt_sets]
