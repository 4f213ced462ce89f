"""Joining a description's cues with "and", "or" and "not"."""

import re
from dataclasses import dataclass, replace

from mmcrmot.language.conditions import english
from mmcrmot.language.conditions.structure import Clause, Condition, Cue, Request, Term
from mmcrmot.language.conditions.words import Words, pattern

_DENIAL = pattern(f"(?:{english.DENIALS}) $")
_MOVING = Condition("moving")
_FAST = Clause(((Condition("fast"),),))


@dataclass(frozen=True)
class Stated:
    """A clause, and the stretch of the sentence that states it."""

    start: int
    end: int
    clause: Clause


def join_cues(words: Words, cues: list[Cue], anyone: str) -> list[Stated]:
    """`anyone` is a description that everyone fits."""
    stated: list[Stated] = []
    for cue in cues:
        last = stated[-1] if stated else None
        gap = re.findall(r"\w+|,", words.plain[last.end : cue.start]) if last else []
        links = {word for word in gap if word not in ("is", "are", "the", "either", "who", "that")}
        if last and "then" in links and links <= {"then", "and", ","}:
            # "Runs and then stops" is "stops after running".
            earlier = Request((Term(anyone, (last.clause,)),))
            (*_, option) = _continued(last.clause, cue, {"or"}) or (cue.conditions,)
            later = Clause(((*option, Condition("after", "own", earlier)),))
            stated[-1] = Stated(last.start, cue.end, later)
        elif last and (options := _continued(last.clause, cue, links)):
            stated[-1] = Stated(last.start, cue.end, replace(last.clause, options=options))
        elif cue.conditions:
            denial = _DENIAL.search(words.plain, last.end if last else 0, cue.start)
            start = denial.start() if denial else cue.start
            stated.append(Stated(start, cue.end, Clause((cue.conditions,), bool(denial))))
    return stated


def _continued(
    clause: Clause, cue: Cue, links: set[str]
) -> tuple[tuple[Condition, ...], ...] | None:
    """The clause's options with the cue among them, unless it starts a clause of its own."""
    *others, last = clause.options
    names = {condition.name for condition in last}
    listed = bool(links) and links <= {"or", "nor", "and", ","}
    if cue.direction:
        heading = Condition(f"heading {cue.direction}")
        opposes = any(names & {*kind} and heading.name in kind for kind in english.KINDS)
        if links == {"and"} and not opposes:  # "away and to the left"
            return (*others, (*last, heading))
        gait = [c for c in last if not c.name.startswith(("heading ", "turning"))]
        turns = any(name.startswith("turning") for name in names)
        verb = "turning" if turns and cue.direction in ("left", "right") else "heading"
        option = (*gait, Condition(f"{verb} {cue.direction}"))
        return (*others, last, option) if listed else (*others, option)
    exclusive = any(names & {*kind} and {*kind} & {*cue.names} for kind in english.KINDS)
    if listed and (links & {"or", "nor"} or exclusive):
        return (*clause.options, cue.conditions)
    if links:
        return None
    # "Cars driving in the same direction" asks for no more than that direction.
    if last == (_MOVING,) and cue.names[0] in ("same direction", "oncoming", "slower"):
        return (*others, cue.conditions)
    follows_gait = names & {*english.GAITS} and cue.names[0].startswith(("heading", "fast", "slow"))
    # "Not standing on the left" denies both at once.
    if follows_gait or (clause.negated and not english.OF_THE_WHOLE.intersection(cue.names)):
        return (*others, (*last, *cue.conditions))
    return None


def canonical(clauses: list[Clause], of_vehicles: bool) -> tuple[Clause, ...]:
    """The same clauses for wordings that mean the same."""

    def plain(option: tuple[Condition, ...]) -> tuple[Condition, ...]:
        if any(condition.name in english.IN_MOTION for condition in option):
            option = tuple(condition for condition in option if condition != _MOVING)
        renamed = {"standing": "parked" if of_vehicles else "standing"}
        return tuple(replace(c, name=renamed.get(c.name, c.name)) for c in option)

    still = Clause(((Condition("standing"),),))
    clauses = [still if each == Clause(((_MOVING,),), negated=True) else each for each in clauses]
    clauses = [replace(each, options=tuple(map(plain, each.options))) for each in clauses]
    if any(
        not each.negated and all({c.name for c in o} & {*english.IN_MOTION} for o in each.options)
        for each in clauses
    ):
        clauses = [each for each in clauses if each != Clause(((_MOVING,),))]
    compared = any(each.options == ((Condition("faster"),),) for each in clauses)
    return tuple(c for c in dict.fromkeys(clauses) if not (compared and c == _FAST))
