"""Whether a wording is said of the sentence's subject, and not of a garment or a landmark."""

import re

from mmcrmot.language.classes import is_vehicle
from mmcrmot.language.conditions import english
from mmcrmot.language.conditions.structure import Cue, covers
from mmcrmot.language.conditions.words import LEADS, QUALITIES, SUBJECT, Words, pattern

_VERB_OR_ADVERB = ("ing", "ed", "ly", "ward", "wards", "doors", "hill", "stairs")
_TRANSITIVE = ("moving", "turning", "stopping", "heading toward")
_PLACES = ("on the left", "on the right", "ahead", "together")


def is_of_the_subject(words: Words, cue: Cue, cues: list[Cue]) -> bool:
    """`cues` are all that were found, this one included."""
    return not (
        _is_in_a_term(words, cue)
        or _tells_of_the_body(words, cue)
        or _is_relative_to_a_thing(words, cue)
        or _goes_with_another_noun(words, cue, cues)
    )


def _is_in_a_term(words: Words, cue: Cue) -> bool:
    """As in "walking stick" and "bus stop"."""
    before, after = next(words.before(cue.start)), next(words.after(cue.end))
    if before.role == "unknown" and covers([cue], before):
        return True
    return any(covers([cue], t) and t.role in ("noun", SUBJECT) for t in (before, after))


def _tells_of_the_body(words: Words, cue: Cue) -> bool:
    """As in "facing to the left", "a logo in the middle" and "a coat that goes to his knees"."""
    lead, before = words.plain[: cue.start], next(words.before(cue.start))
    if re.search(rf"\b(?:{english.POSES})\s+$", lead):
        return not (words.is_of_vehicles and cue.names in (["same direction"], ["oncoming"]))
    if {*_PLACES}.intersection(cue.names):
        held = before.role == "noun" and words.plain[cue.start : cue.end] == "in front"
        return held or bool(re.search(rf"\b(?:{english.MARKS})s?\)?\s+(?:out\s+)?$", lead))
    if before.value in ("that", "which") and cue.names in (["moving"], ["stopping"], ["running"]):
        return next(words.before(before.start)).role in ("noun", "pattern")  # "shorts that stop"
    reaches = pattern(rf"\w+{english.ON_THE_BODY}").match(words.plain, cue.start)
    return before.role != SUBJECT and bool(reaches)


def _is_relative_to_a_thing(words: Words, cue: Cue) -> bool:
    """As in "on the left of the door", "faster than a horse" and "away from the wall"."""
    rest = words.plain[cue.end :].strip()
    if cue.direction == "away" and pattern("from").match(rest):
        return True
    is_verb = {*english.GAITS, "standing"}.intersection(cue.names)
    return not is_verb and bool(
        pattern("than|of(?! (?:an? |the )?(?:colo|light|dark))").match(rest)
    )


def _follows_a_vehicle(words: Words, cue: Cue) -> bool:
    """One that is not the subject: "a man beside a van that is parked"."""
    before = next(token for token in words.before(cue.start) if token.role not in ("is", "filler"))
    return before.role == SUBJECT and is_vehicle(before.value) and not words.is_of_vehicles


def _goes_with_another_noun(words: Words, cue: Cue, cues: list[Cue]) -> bool:
    """As in "running gear", "on the left arm", "by a parked car" and "moving a box"."""
    earlier, after = list(words.before(cue.start)), next(words.after(cue.end))
    stated = words.plain[cue.start : cue.end]
    one_word = len(stated.split()) == 1 and not cue.direction
    idle = pattern(f"{english.LINKS}|{english.PARTICLES}").match(words.plain, after.start)
    is_free = not (covers(cues, after) or idle)
    has_subject = any(token.role == SUBJECT for token in earlier)
    if (is_free and after.role == "noun") or (
        stated == "parked" and _follows_a_vehicle(words, cue)
    ):
        return True
    if is_free and after.is_strange and not after.value.endswith(_VERB_OR_ADVERB):
        if not has_subject:
            return not words.is_of_vehicles
        is_place = stated.endswith(("left", "right", "middle", "front")) and not cue.direction
        if is_place or earlier[0].role in QUALITIES:
            return True
    leads = [t for t in earlier if t.role not in QUALITIES and not covers(cues, t)]
    if one_word and leads[0].role in ("article", *LEADS):  # it is inside a noun phrase
        if words.subject_after(cue.end) and after.role != "article":
            lead = next(token for token in leads if token.role != "article")
            is_request = lead.value == "at" and not has_subject  # "look at the parked cars"
            return lead.role in LEADS and not is_request
        if leads[0] is earlier[0]:
            return True
    has_object = one_word and is_free and has_subject and after.role == "article"
    return has_object and cue.names[0] in _TRANSITIVE and not stated.startswith("cross")
