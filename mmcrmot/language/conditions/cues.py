"""Finding the stretches of a sentence that state a condition."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from mmcrmot.language.conditions import english
from mmcrmot.language.conditions.structure import Condition
from mmcrmot.language.conditions.words import LEADS, QUALITIES, SUBJECT, Words, pattern
from mmcrmot.language.vocabulary import Token

#: Gives the name of the predicate that unknown words mean, if any.
type Guess = Callable[[str], str | None]

_COUNT = rf"\d{{1,9}}(?:\.\d+)?|{'|'.join(sorted(english.NUMBERS, key=len, reverse=True))}"
_UNIT = "|".join(english.UNITS)
_CLOCK = r"\d{1,4}(?::\d\d){1,2}(?:\.\d+)?"
_TIME = rf"{_CLOCK}|(?:(?:{_COUNT}) ?(?:{_UNIT}) )?(?:{_COUNT}) ?(?:{_UNIT})|minute|hour"
_VERB_OR_ADVERB = ("ing", "ed", "ly", "ward", "wards", "doors", "hill", "stairs")
_LONGEST_GUESS = 3  # words


@dataclass(frozen=True)
class Cue:
    """The conditions that `text[start:end]` states together.

    Attributes:
        direction: a key of `english.DIRECTIONS`, if it is one after a word of motion.
    """

    start: int
    end: int
    conditions: tuple[Condition, ...] = ()
    direction: str | None = None

    @property
    def names(self) -> list[str]:
        return [condition.name for condition in self.conditions]


def find_cues(words: Words, wordings: Mapping[str, str], guess: Guess | None) -> list[Cue]:
    """In order. Of those that overlap, the first and then the longest counts."""
    found = sorted(_candidates(words, wordings), key=lambda cue: (cue.start, -cue.end))
    cues: list[Cue] = []
    for cue in found:
        if not cues or cue.start >= cues[-1].end:
            cues.append(cue)
    if guess:
        cues = sorted([*cues, *_guessed(words, cues, guess)], key=lambda cue: cue.start)
    kept: list[Cue] = []
    for cue in cues:
        if cue.direction and not (kept and _leads_to(words, kept[-1], cue)):
            cue = _as_place(words, cue, cues)
        if (cue.conditions or cue.direction) and _is_of_the_subject(words, cue, cues):
            kept.append(cue)
    return kept


def _candidates(words: Words, wordings: Mapping[str, str]) -> Iterator[Cue]:
    def longest(wording: str) -> Iterator[tuple[int, int]]:
        """An alternation stops at its first match, though a later one may be longer."""
        for match in words.find(wording):
            ends = (token.end for token in words.tokens[::-1] if token.end > match.end())
            whole = pattern(wording).fullmatch
            yield (
                match.start(),
                next((e for e in ends if whole(words.plain, match.start(), e)), match.end()),
            )

    for names, wording in wordings.items():
        conditions = tuple(map(Condition, names.split(" + ")))
        yield from (Cue(*span, conditions) for span in longest(wording))
    for direction, wording in english.DIRECTIONS.items():
        yield from (Cue(*span, direction=direction) for span in longest(wording))
    for names, wording in english.TIMES.items():
        # "Between 5 and 10 seconds" names its unit once.
        first = f"({_TIME}|{_COUNT})" if " + " in names else f"({_TIME})"
        for match in words.find(wording.replace("@", first, 1).replace("@", f"({_TIME})")):
            times = [_seconds(time, match[match.re.groups]) for time in match.groups()]
            sign = -1 if names.startswith("-") else 1
            named = zip(names.lstrip("-").split(" + "), times, strict=True)
            yield Cue(*match.span(), tuple(Condition(name, sign * time) for name, time in named))
    numbers = "|".join(
        word for word, number in english.NUMBERS.items() if len(word) > 2 <= number + 1
    )
    names = (rf"(\d{{1,4}}|{numbers}|(?<=\s)[b-z]|[a-z_]+\d+)", r"(\w+)")
    for wording, name in zip(english.VIEWS, names, strict=True):
        for match in words.find(wording.replace("@", name)):
            if match[1] not in english.ASPECTS:
                yield Cue(*match.span(), (Condition("in view", _view(match[1])),))


def _seconds(time: str, last: str) -> float:
    """A number with no unit has that of the `last` time."""
    if ":" in time:
        return sum(float(part) * 60**place for place, part in enumerate(time.split(":")[::-1]))
    if pattern(_COUNT).fullmatch(time):
        units = re.findall("[a-z]+$", last)
        return _seconds(f"{time} {units[0] if units else 's'}", last)
    seconds = 0.0
    for unit, length in english.UNITS.items():
        for match in pattern(f"(?:({_COUNT}) ?)?(?:{unit})").finditer(time):
            count = " ".join((match[1] or "a").split())
            seconds += length * float(english.NUMBERS.get(count, count))
    return seconds


def _view(word: str) -> str:
    if word in english.ORDINALS:
        return str(english.ORDINALS.index(word) + 1)
    return str(english.NUMBERS.get(word, word))


def _covered(token: Token, cues: list[Cue]) -> bool:
    return any(cue.start < token.end and token.start < cue.end for cue in cues)


def _guessed(words: Words, cues: list[Cue], guess: Guess) -> Iterator[Cue]:
    """Unknown words are asked about only where a verb could stand, never in a garment's name."""
    idle = "|".join([english.LINKS, english.PAINT, english.THAN_US, *english.COMPANY.values()])
    known = [*cues, *(Cue(*match.span()) for match in words.find(idle))]
    for strange, group in groupby(words.tokens, lambda t: t.is_strange and not _covered(t, known)):
        run = list(group)
        if not strange or len(run) > _LONGEST_GUESS or not run[0].value.isalpha():
            continue
        start, end = run[0].start, run[-1].end
        earlier = list(words.before(start))
        subject = next((token for token in earlier[::-1] if token.role == SUBJECT), None)
        following = next(words.after(end))
        participle = run[0].value.endswith(("ing", "ed"))
        if following.role == "noun":
            continue
        if subject is None:
            subject = words.subject_after(end)
            asked = subject is not None and (participle or subject.value != "person")
        elif earlier[0].role in (SUBJECT, "is", "filler", "not") or _covered(earlier[0], cues):
            asked = earlier[0].value not in ("of", "looks")
        elif subject.value == "person":
            asked = run[0].value.endswith("ing") and earlier[0].role not in ("article", *LEADS)
        else:  # "in transit", "at a standstill"
            lead = earlier[earlier[0].value == "a"]
            asked = participle or lead.value in ("in", "at", "on")
            start = lead.start if lead.value in ("in", "at", "on") else start
        if asked and (name := guess(" ".join(words.plain[start:end].split()))):
            yield Cue(start, end, (Condition(name),))


def _leads_to(words: Words, previous: Cue, direction: Cue) -> bool:
    """As in "walking left", "walking slowly to the left" and "walking left or right"."""
    gap = words.plain[previous.end : direction.start].split()
    if previous.direction:
        return set(gap) <= {"and", "or", "nor", ","}
    moves = {*english.GAITS, "fast", "slowly"}.intersection(previous.names)
    return bool(moves) and all(w.endswith("ly") or w in ("straight", "off", "back") for w in gap)


def _as_place(words: Words, cue: Cue, cues: list[Cue]) -> Cue:
    """With no motion: "to the left", "left cars", "on the left or right". Not "he left"."""
    place = f"on the {cue.direction}"
    lead = words.plain[: cue.start]
    listed = re.search(r"\b(left|right|middle)( side)?\s+(or|and|nor)\s+(the\s+)?$", lead)
    opens = not any(token.role == SUBJECT for token in words.before(cue.start))
    qualifies = opens and words.subject_after(cue.end) is not None
    # A vehicle has no left hand, so "cars that are left" can only tell a side.
    stated = words.is_of_vehicles and not re.search(r"\b(that|which|has|have|had)\s+$", lead)
    if place in english.WORDINGS and (
        listed or qualifies or stated or words.plain.startswith("to", cue.start)
    ):
        return Cue(cue.start, cue.end, (Condition(place),))
    return Cue(cue.start, cue.end)


def _is_of_the_subject(words: Words, cue: Cue, cues: list[Cue]) -> bool:
    """False for "running shoes", "on the left arm", "facing to the left" and "by a parked car"."""
    earlier, following = list(words.before(cue.start)), next(words.after(cue.end))
    for token in (earlier[0], following):  # a longer term: "walking stick", "bus stop"
        if _covered(token, [cue]) and token.role in ("noun", SUBJECT):
            return False
    if earlier[0].role == "unknown" and _covered(earlier[0], [cue]):
        return False
    if re.search(rf"\b(?:{english.POSES})\s+$", words.plain[: cue.start]):
        return words.is_of_vehicles and cue.names in (["same direction"], ["oncoming"])
    if earlier[0].role != SUBJECT and pattern(f"\\w+{english.ON_THE_BODY}").match(
        words.plain, cue.start
    ):
        return False
    rest = words.plain[cue.end :].split()
    if rest[:1] in (["of"], ["than"]) and not {*english.GAITS, "standing"}.intersection(cue.names):
        return bool(pattern("of (?:an? |the )?(?:colou?r|light|dark)").match(" ".join(rest)))
    if cue.direction == "away" and rest[:1] == ["from"]:
        return False
    one_word = len(words.plain[cue.start : cue.end].split()) == 1 and not cue.direction
    is_free = not _covered(following, cues) and not pattern(english.LINKS).match(
        words.plain, following.start
    )
    has_subject = any(token.role == SUBJECT for token in earlier)
    lead = next(t for t in earlier if t.role not in QUALITIES and not _covered(t, cues))
    if is_free and following.role == "noun":
        return False
    if one_word and lead.role in ("article", *LEADS):
        if words.subject_after(cue.end) and following.role != "article":
            leads = (t for t in earlier if t.role not in ("article", *QUALITIES))
            return not has_subject or next(leads).role not in LEADS
        if lead is earlier[0]:
            return not has_subject and not words.plain[cue.end :].strip() and lead.role != "article"
    if is_free and following.is_strange and not following.value.endswith(_VERB_OR_ADVERB):
        acts = has_subject and (earlier[0].role not in QUALITIES)
        placed = words.plain[: cue.end].endswith(("left", "right", "middle", "front"))
        return (acts and not placed) or (not has_subject and bool(words.subject_after(cue.end)))
    # "Moving a box" and "turning his head" are done to something else.
    takes_object = one_word and following.role == "article" and is_free and has_subject
    return not (
        takes_object and cue.names[0] in ("moving", "turning", "stopping", "heading toward")
    )
