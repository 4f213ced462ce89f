"""The cues that name a time or a view."""

import re
from collections.abc import Iterator

from mmcrmot.language.conditions import english
from mmcrmot.language.conditions.structure import Condition, Cue
from mmcrmot.language.conditions.words import Words, pattern

_COUNT = rf"\d{{1,9}}(?:\.\d+)?|{'|'.join(sorted(english.NUMBERS, key=len, reverse=True))}"
_AMOUNT = f"(?:{_COUNT}) ?(?:{'|'.join(english.UNITS)})"
_TIME = rf"\d{{1,4}}(?::\d\d){{1,2}}(?:\.\d+)?|(?:{_AMOUNT} )?{_AMOUNT}|minute|hour"


def time_cues(words: Words) -> Iterator[Cue]:
    for names, wording in english.TIMES.items():
        # "Between 5 and 10 seconds" names its unit once.
        first = f"({_TIME}|{_COUNT})" if " + " in names else f"({_TIME})"
        for match in words.find(wording.replace("@", first, 1).replace("@", f"({_TIME})")):
            sign = -1 if names.startswith("-") else 1
            times = [sign * _seconds(time, match.groups()[-1]) for time in match.groups()]
            named = map(Condition, names.lstrip("-").split(" + "), times, strict=True)
            yield Cue(*match.span(), tuple(named))


def _seconds(time: str, last: str) -> float:
    """A number with no unit has that of the `last` time."""
    if ":" in time:
        return sum(float(part) * 60**place for place, part in enumerate(time.split(":")[::-1]))
    if pattern(_COUNT).fullmatch(time):
        time += " " + next(iter(re.findall("[a-z]+$", last)), "s")
    seconds = 0.0
    for unit, length in english.UNITS.items():
        for match in pattern(f"(?:({_COUNT}) ?)?(?:{unit})").finditer(time):
            count = " ".join((match[1] or "a").split())
            seconds += length * float(english.NUMBERS.get(count, count))
    return seconds


def view_cues(words: Words) -> Iterator[Cue]:
    numbers = {word: n for words in english.COUNTING for n, word in enumerate(words, 1)}
    names = (rf"(\d{{1,4}}|{'|'.join(numbers)}|(?<=\s)[b-z]|[a-z_]+\d+)", r"(\w{1,60})")
    for wording, name in zip(english.VIEWS, names, strict=True):
        for match in words.find(wording.replace("@", name)):
            if match[1] not in english.ASPECTS:
                view = str(numbers.get(match[1], match[1]))
                yield Cue(*match.span(), (Condition("in view", view),))
