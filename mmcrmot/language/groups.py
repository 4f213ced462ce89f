"""Cut a sentence about several people into one description for each."""

from dataclasses import dataclass, field

from mmcrmot.language import english
from mmcrmot.language.mentions import Kind
from mmcrmot.language.vocabulary import Token, Vocabulary

_JOINS = ("and", "or", "comma", "but")
_VERBS = ("wear", "hold", "ride", "in", "with")
_BEFORE_A_NOUN = ("article", "filler", "colour", "hair colour", "detail", "unknown")
_LACKING = ("without", "w/o", "lacking", "sans")
_STAND_INS = ("those", "one")  # "except those in red"


@dataclass
class Groups:
    """Descriptions, as typed. A sentence means whoever fits a wanted one and no excepted one.

    With no wanted description, it starts from everyone.
    """

    wanted: list[str] = field(default_factory=list)
    excepted: list[str] = field(default_factory=list)


def split_groups(sentence: str, vocabulary: Vocabulary) -> Groups:
    """Reads "the man in blue and the woman in red", and "everyone except the man in red"."""
    tokens = vocabulary.tokenize(sentence)
    groups = Groups()
    side, first, position = groups.wanted, 0, 0
    while position < len(tokens):
        end = position
        while end < len(tokens) and _links(tokens[end]):
            end += 1
        link, before, after = tokens[position:end], tokens[first:position], tokens[end:]
        denies = any(token.role == "not" for token in link)
        excepts = denies or (any(token.role == "but" for token in link) and _is_anyone(before))
        if link and (
            _is_exception(before, link, after) if excepts else _is_another(before, link, after)
        ):
            if any(token.role != "filler" for token in before):
                side.append(sentence[before[0].start : before[-1].end])
            side, first = groups.excepted if excepts else side, end
        position = max(end, position + 1)
    side.append(sentence[tokens[first].start :] if first else sentence)
    return groups


def _links(token: Token) -> bool:
    return token.role in (*_JOINS, "not", "stop")


def _is_subject(token: Token) -> bool:
    own_right = token.value in (*english.VEHICLES, *english.ANIMALS)
    return token.role == "noun" and (token.kind is Kind.PERSON or own_right)


def _subject_at(tokens: list[Token]) -> int | None:
    """Where the noun is, if the tokens open with a phrase such as "the tall man"."""
    for position, token in enumerate(tokens):
        following = tokens[position + 1] if position + 1 < len(tokens) else Token("stop")
        if token.role == "filler" and token.value in _STAND_INS and following.role in _VERBS:
            # "A red coat or a blue one with a hood" is about the coat.
            return None if any(other.colour for other in tokens[:position]) else position
        if _is_subject(token):
            return None if following.role == "noun" and following.kind is Kind.HELD else position
        if token.role not in _BEFORE_A_NOUN and not (
            token.role == "noun" and _is_subject(following)
        ):
            return None
    return None


def _is_anyone(tokens: list[Token]) -> bool:
    meant = [token.value for token in tokens if token.role not in ("article", "filler")]
    return set(meant) <= {"person", "all"}


def _is_exception(before: list[Token], link: list[Token], after: list[Token]) -> bool:
    if before and before[-1].role in _VERBS:
        return False
    # "A woman without a child" says who is not with her.
    lacks = any(token.value in _LACKING for token in link)
    at = _subject_at(after)
    if at is None:
        return False
    if lacks or not _same_sort(before, after[at]):
        return after[0].value == "the" and _is_anyone(before)
    return True


def _same_sort(before: list[Token], subject: Token) -> bool:
    """Whether both are people, or neither. The dog of "a man with a hat and a dog" is his."""
    own = next(filter(_is_subject, before), Token("noun", kind=Kind.PERSON))
    return subject.role != "noun" or (own.kind is Kind.PERSON) == (subject.kind is Kind.PERSON)


def _is_another(before: list[Token], link: list[Token], after: list[Token]) -> bool:
    at = _subject_at(after)
    subjects = [position for position, token in enumerate(before) if _is_subject(token)]
    if at is None or not before:
        return False
    verbs = [token.role for token in before if token.role in _VERBS]
    if before[-1].colour and not (subjects or verbs):
        return False  # "black and white cars"
    described = after[at + 1 :] and not _links(after[at + 1])
    if not _same_sort(before, after[at]):
        return after[at].kind is Kind.PERSON or not verbs or after[0].value == "the"
    if any(token.role in ("near", "with") for token in before[: max(subjects, default=0)]):
        return after[0].value == "the" and bool(described)  # "next to a woman and a child"
    if verbs[-1:] == ["hold"] and after[at].value == "child" and not described:
        return False  # "carrying a bag and a baby"
    if all(token.role in ("comma", "stop") for token in link):
        # A second name for the same person, unless a list goes on or both have their own clothes.
        if any(token.value == "." for token in link):
            return False
        later = (n for n, token in enumerate(after, 1) if token.role in ("and", "or"))
        listed = any(_subject_at(after[n:]) is not None for n in later)
        return listed or bool(subjects and verbs and described)
    # "Men and women in red" share their clothes, as do "a man or a woman in red".
    bare = bool(subjects) and subjects[-1] == len(before) - 1 and not verbs
    plain = not any(token.role in ("colour", "hair colour", "detail") for token in after[:at])
    shares = at == 0 or (link[-1].role == "or" and after[0].value != "the" and plain)
    return bool(subjects or verbs) and not (bare and shares and after[at].role == "noun")
