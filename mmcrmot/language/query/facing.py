"""Whether the subject shows the camera its front or its back."""

import re
from dataclasses import replace

from mmcrmot.language import Kind, Vocabulary, parse
from mmcrmot.language.query.structure import Clause, Conjunction, choice

_CAMERA = r"(?:the\s+camera|the\s+viewer|us|me)"
_BACK = (
    r"(?:(?:with|has|have)\s+)?(?:(?:his|her|their|the)\s+)?backs?\s+(?:turned\s+)?"
    rf"(?:to|towards?|facing)\s+(?:{_CAMERA}|camera)"
    r"|(?:(?:seen|shown)\s+)?from\s+behind(?!\s+(?:an?|the)\b)"
)
_FACING = re.compile(
    rf"\b(?P<back>{_BACK})\b|"
    rf"\b(?P<verb>facing|faces?)\s+(?:(?P<away>away(?:\s+from\s+{_CAMERA}|(?!\s+from\b)))"
    rf"|(?:towards?\s+)?{_CAMERA})\b",
    re.IGNORECASE,
)
_LEADS = ("filler", "is", "not", "and", "but", "comma")  # "except those who are"


def split_facing(text: str, vocabulary: Vocabulary) -> tuple[str, str | None]:
    """The other words, and "front" or "rear" if the text says, once, which the subject shows."""
    if len(matches := list(_FACING.finditer(text))) != 1:
        return text, None
    (found,) = matches
    start, denied = found.start(), False
    before = vocabulary.tokenize(text[:start])
    # Only "who", "do" or "don't" makes a verb of "face".
    is_bare = (found["verb"] or "").lower() == "face"
    if is_bare and not (before and before[-1].role in ("filler", "not")):
        return text, None
    while before and before[-1].role in _LEADS:
        lead = before.pop()
        excepts = lead.value == "but" and text[start:].lower().startswith("those")
        start, denied = lead.start, denied != (lead.role == "not" or excepts)
    asides = " ".join(parse(text[:start], vocabulary).unknown)
    if any(token.kind is Kind.PERSON for token in vocabulary.tokenize(asides)):
        return text, None  # "talking to a woman who is facing away"
    side = "rear" if bool(found["away"] or found["back"]) != denied else "front"
    return text[:start].rstrip() + text[found.end() :], side


def with_facing(conjunction: Conjunction, side: str, subject: str) -> Conjunction:
    phrases = {name: f"{name} view of a {subject}" for name in ("front", "rear")}
    clause = Clause(((choice("facing", "whole", phrases, [side]),),), negated=False)
    read_as = f"{conjunction.read_as}; facing {'away' if side == 'rear' else 'the camera'}"
    return replace(conjunction, clauses=(*conjunction.clauses, clause), read_as=read_as)
