"""Which unknown words may be conditions. Those in the name of a garment are never asked about."""

from collections.abc import Callable, Iterator
from itertools import groupby

from mmcrmot.language.conditions import english
from mmcrmot.language.conditions.structure import Condition, Cue, covers
from mmcrmot.language.conditions.words import EDGE, LEADS, SUBJECT, Words
from mmcrmot.language.vocabulary import Token

#: Gives the name of the predicate that unknown words mean, if any.
type Guess = Callable[[str], str | None]

_LONGEST = 3  # words
_IDLE = "|".join([english.LINKS, english.PARTICLES, english.PAINT, english.POSES, english.THAN_US])
_PREPOSITIONS = ("in", "at", "on")


def guessed_cues(words: Words, cues: list[Cue], guess: Guess) -> Iterator[Cue]:
    known = [*cues, *(Cue(*match.span()) for match in words.find(_IDLE))]
    for strange, group in groupby(words.tokens, lambda t: t.is_strange and not covers(known, t)):
        run = list(group)
        if strange and len(run) <= _LONGEST and run[0].value.isalpha():
            start, end = _start_as_verb(words, run, cues), run[-1].end
            if start is not None and (name := guess(" ".join(words.plain[start:end].split()))):
                yield Cue(start, end, (Condition(name),))


def _start_as_verb(words: Words, run: list[Token], cues: list[Cue]) -> int | None:
    """Where the words begin, if they stand where something may be said of the subject."""
    earlier, following = list(words.before(run[0].start)), next(words.after(run[-1].end))
    subject = next((token for token in earlier[::-1] if token.role == SUBJECT), None)
    participle, start = run[0].value.endswith(("ing", "ed")), run[0].start
    if following.role == "noun":
        return None
    if subject is None:  # "trudging people"
        subject = words.subject_after(run[-1].end)
        return start if subject and (participle or subject.value != "person") else None
    before = next(t for t in earlier if t.role not in ("is", "filler", "not") or t.value == "of")
    if before.role == SUBJECT:  # "people who are inert"
        return start
    if subject.value == "person":  # "a man in red trudging to the left"
        ends = following is EDGE or following.role in ("comma", "stop") or covers(cues, following)
        acts = run[0].value.endswith("ing") and earlier[0].role not in ("article", *LEADS)
        return start if acts and ends else None
    lead = earlier[earlier[0].value == "a"]  # "in transit", "at a standstill"
    if lead.value in _PREPOSITIONS:
        return lead.start
    return start if participle or earlier[0].role == "is" else None
