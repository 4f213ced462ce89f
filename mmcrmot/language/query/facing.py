"""Whether the subject shows the camera its front or its back."""

import re
from dataclasses import replace

from mmcrmot.language.query.structure import Clause, Conjunction, choice

_CAMERA = r"(?:the camera|the viewer|us|me)"
_FACING = re.compile(
    rf"[\s,]*\b(?:(?:who|that|which|and)\s+)?(?:(?:is|are)\s+)?(?P<denied>not\s+)?(?:facing|faces)\s+"
    rf"(?:(?P<away>away(?:\s+from\s+{_CAMERA})?)|(?:towards?\s+)?{_CAMERA})\b",
    re.IGNORECASE,
)


def split_facing(text: str) -> tuple[str, str | None]:
    """The other words, and "front" or "rear" if the text says which shows."""
    if not (found := _FACING.search(text)):
        return text, None
    side = "rear" if bool(found["away"]) != bool(found["denied"]) else "front"
    return text[: found.start()] + text[found.end() :], side


def with_facing(conjunction: Conjunction, side: str, subject: str) -> Conjunction:
    phrases = {name: f"{name} view of a {subject}" for name in ("front", "rear")}
    clause = Clause(((choice("facing", "whole", phrases, [side]),),), negated=False)
    read_as = f"{conjunction.read_as}; facing {'away' if side == 'rear' else 'the camera'}"
    return replace(conjunction, clauses=(*conjunction.clauses, clause), read_as=read_as)
