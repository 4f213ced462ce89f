"""Finding the stretches of a sentence that state a condition."""

import re
from collections.abc import Iterator, Mapping

from mmcrmot.language.conditions import english
from mmcrmot.language.conditions.attachment import is_of_the_subject
from mmcrmot.language.conditions.guessing import Guess, guessed_cues
from mmcrmot.language.conditions.quantities import time_cues, view_cues
from mmcrmot.language.conditions.structure import Condition, Cue
from mmcrmot.language.conditions.words import SUBJECT, Words, pattern


def find_cues(words: Words, wordings: Mapping[str, str], guess: Guess | None) -> list[Cue]:
    """In order. Of those that overlap, the first and then the longest counts."""
    found = [*_worded(words, wordings), *time_cues(words), *view_cues(words)]
    cues: list[Cue] = []
    for cue in sorted(found, key=lambda cue: (cue.start, -cue.end)):
        if not cues or cue.start >= cues[-1].end:
            cues.append(cue)
    if guess:
        cues = sorted([*cues, *guessed_cues(words, cues, guess)], key=lambda cue: cue.start)
    kept: list[Cue] = []
    for cue in cues:
        if cue.direction and not (kept and _leads_to(words, kept[-1], cue)):
            cue = Cue(cue.start, cue.end, _without_motion(words, cue))
        if (cue.conditions or cue.direction) and is_of_the_subject(words, cue, cues):
            kept.append(cue)
    return kept


def _worded(words: Words, wordings: Mapping[str, str]) -> Iterator[Cue]:
    for names, wording in wordings.items():
        conditions = tuple(map(Condition, names.split(" + ")))
        yield from (Cue(*span, conditions) for span in _longest(words, wording))
    for direction, wording in english.DIRECTIONS.items():
        yield from (Cue(*span, direction=direction) for span in _longest(words, wording))


def _longest(words: Words, wording: str) -> Iterator[tuple[int, int]]:
    """An alternation stops at its first match, though a later one may be longer."""
    for match in words.find(wording):
        start, whole = match.start(), pattern(wording).fullmatch
        ends = (token.end for token in words.tokens[::-1] if token.end > match.end())
        yield start, next((end for end in ends if whole(words.plain, start, end)), match.end())


def _leads_to(words: Words, previous: Cue, direction: Cue) -> bool:
    """As in "walking left", "walking slowly to the left" and "walking left or right"."""
    gap = words.plain[previous.end : direction.start].split()
    if previous.direction or previous.names[0].startswith("heading"):
        return set(gap) <= {"and", "or", "nor", ",", "then"}
    moves = {*english.GAITS, "fast", "slowly"}.intersection(previous.names)
    return bool(moves) and all(w.endswith("ly") or w in ("straight", "off", "back") for w in gap)


def _without_motion(words: Words, cue: Cue) -> tuple[Condition, ...]:
    """What a direction means with no word of motion just before it. "He left" means nothing."""
    lead, says_to = words.plain[: cue.start], words.plain.startswith("to", cue.start)
    if says_to and re.search(r"\b(rid(es|ing)|cycling)\b[^,.]*$", lead):
        return (Condition(f"heading {cue.direction}"),)
    listed = re.search(r"\b(left|right|middle)( side)?\s+(or|and|nor)\s+(the\s+)?$", lead)
    opens = not any(token.role == SUBJECT for token in words.before(cue.start))
    qualifies = opens and words.subject_after(cue.end)  # "left cars"
    # A vehicle has no left hand, so "cars that are left" can only tell a side.
    stated = words.is_of_vehicles and not re.search(r"\b(that|which|has|have|had)\s+$", lead)
    is_place = cue.direction in ("left", "right") and (says_to or listed or qualifies or stated)
    return (Condition(f"on the {cue.direction}"),) if is_place else ()
