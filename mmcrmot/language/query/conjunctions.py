"""One description as prompt sets, which a dual encoder answers well: this rather than that?"""

import re
from collections.abc import Sequence
from dataclasses import replace

from mmcrmot.language import Description, Kind, Mention, Vocabulary, parse
from mmcrmot.language.classes import is_class_name, is_object
from mmcrmot.language.mentions import PUSHED, WORN
from mmcrmot.language.query.explaining import canonical, unchecked_words
from mmcrmot.language.query.feature_prompts import (
    NOTHING,
    feature_prompts,
    layer_prompts,
    presence,
    strict,
)
from mmcrmot.language.query.structure import Clause, Conjunction, PromptSet
from mmcrmot.language.query.subject_prompts import (
    CAR_STYLES,
    IS_SEEN,
    class_prompts,
    object_prompts,
    person_prompts,
)
from mmcrmot.language.sentences import plain_spelling

_LAYERS = (
    dict.fromkeys(("shirt", "t-shirt", "top"), 0)
    | dict.fromkeys(("sweater", "hoodie"), 1)
    | dict.fromkeys(("coat", "jacket", "suit", "vest"), 2)
)
_PLAIN = (*NOTHING, "a man", "a woman")
_WITH = re.compile(r"\bwith\s+(?:an?\s+)?$", re.IGNORECASE)
_PLURAL = re.compile(r"(?:men|people|children|[^su]s|\b(?:every|any|who)\w+)$", re.IGNORECASE)
_EVERYDAY = (
    *("bag", "handbag", "backpack", "plastic bag", "hat", "cap", "glasses", "sunglasses", "scarf"),
    *("hair", "ponytail", "bald head", "beard", "dress", "suit", "boots", "sandals"),
)


def compile_description(
    text: str, vocabulary: Vocabulary, tracked: str | None = "person"
) -> Conjunction:
    """One description. `tracked` is the detector's class, or None if it does not say."""
    description = _with_subject(text, parse(text, vocabulary), tracked, vocabulary)
    target = description.target
    affirmed = _affirmed_unknowns(description, vocabulary)
    sentence_prompt = _sentence_prompt(text, description, affirmed)
    of_person = target.kind is Kind.PERSON if target else tracked in ("person", None)
    clauses, checked = [], []
    worn = [c for m in description.features if m.kind in WORN and not m.negated for c in m.colours]
    for mention in description.mentions:
        outer = _covering(mention, description.features)
        options = []
        for option in mention.options:
            built_in = option.noun in vocabulary.nouns[option.kind]
            if option.kind is Kind.PERSON:
                prompt_sets = tuple(person_prompts(option))
            elif target and not of_person and option.noun in {o.noun for o in target.options}:
                prompt_sets = tuple(object_prompts(option, built_in, tracked))
            elif outer:
                prompt_sets = tuple(layer_prompts(option, [c for m in outer for c in m.colours]))
            else:
                prompt_sets = tuple(feature_prompts(option, built_in, vocabulary, worn))
            if not mention.negated and _must_stand_out(option, built_in, description, text):
                prompt_sets = tuple(map(strict, prompt_sets))
            # Any top passes for "a coat", but "without a coat" has to be asked.
            options.append(
                prompt_sets or ((presence(option, built_in),) if mention.negated else ())
            )
        if all(options):
            clauses.append(Clause(tuple(options), mention.negated))
        if all(options) or mention is target:
            first, *others = map(_as_checked, mention.options, options, strict=True)
            checked.append(replace(first, negated=mention.negated, alternatives=tuple(others)))
    if description.features and of_person:
        # A detector's mistake, or a blur, also has a best colour.
        clauses.append(Clause(((IS_SEEN,),), negated=False))
    if tracked is None and of_person and description.mentions:
        clauses.append(Clause(((class_prompts(["person"]),),), negated=False))
    unchecked = unchecked_words(text, description, checked, vocabulary)
    subject = checked.pop(0) if target else Mention(Kind.PERSON, tracked or "person")
    only_as_a_whole = bool(affirmed) or (
        target is not None and bool(set(target.details) - set(subject.details))
    )
    foreign = vocabulary.is_foreign(text)
    painted = subject.colours and not foreign  # "a red car, parked"
    understood = bool(description.features or (target and (painted or not only_as_a_whole)))
    read_as = canonical(subject, checked)
    if sentence_prompt and not understood:
        read_as = f'{read_as}; like "{sentence_prompt}"'
    if target and not (of_person or foreign or is_object(target) or target.noun == tracked):
        plain = (f"a {tracked}",) if tracked else (*_PLAIN, "a car")
        clauses.append(_stands_out(Mention(Kind.OTHER, target.noun).phrase, plain))
    elif sentence_prompt and not understood and _is_rare_english(text, vocabulary):
        clauses.append(
            _stands_out(sentence_prompt, _PLAIN if of_person else (f"a {subject.noun}",))
        )
    plural = target is not None and bool(_PLURAL.search(target.words))
    return Conjunction(tuple(clauses), sentence_prompt, understood, read_as, unchecked, plural)


def _with_subject(
    text: str, description: Description, tracked: str | None, vocabulary: Vocabulary
) -> Description:
    """Settle what the parser cannot know: glasses belong to a person, and a horse to nobody."""
    target, features, unknown = description.target, description.features, description.unknown
    if target and target.kind is Kind.PERSON:
        return description
    if target and not is_object(target) and target.noun in vocabulary.nouns[target.kind]:
        return Description(None, description.mentions, unknown)
    if target and not is_object(target) and tracked == "person" and not vocabulary.is_foreign(text):
        # "A clown in red" is a person, and "a red sarong" is on one.
        return Description(None, description.mentions if target.colours else features, unknown)
    if tracked not in ("person", None) and not (target and is_object(target)):
        rest = tuple(words for words in unknown if not is_class_name(words, tracked))
        if rest != unknown:
            named = next((m for m in description.mentions if is_class_name(m.noun, tracked)), None)
            start = text.find(next(words for words in unknown if words not in rest))
            anew = Mention(Kind.OTHER, tracked, words=text[start:].split()[0], start=start)
            target = replace(named or anew, kind=Kind.OTHER, noun=tracked)
            features, unknown = tuple(m for m in features if m is not named), rest
    if target is None or not (is_object(target) or target.noun == tracked):
        return description
    target = replace(target, details=tuple(word for word in target.details if word != "all"))
    # "A car in red" wears no clothes.
    features = tuple(_said_of(target, m) if m.noun == "clothes" else m for m in features)
    return Description(target, features, unknown)


def _said_of(owner: Mention, mention: Mention) -> Mention:
    alternatives = tuple(_said_of(owner, option) for option in mention.alternatives)
    return replace(mention, kind=owner.kind, noun=owner.noun, alternatives=alternatives)


def _must_stand_out(mention: Mention, built_in: bool, description: Description, text: str) -> bool:
    """Whether it is an uncommon thing or a minor, with no other colour to narrow the choice.

    Its own colour does not: a red jacket passes for the red of "a red umbrella".
    """
    if mention.kind is Kind.PERSON:
        # Young women are called girls too.
        words = {mention.noun, *mention.details}
        minor = words & {"child", "boy", "little", "teenager", "teenage"}
        return bool(minor) and not description.features
    # What is pushed is mostly outside the box, so it never stands out.
    if mention is description.target or mention.noun in _EVERYDAY + PUSHED:
        return False
    # "With a red balloon" is a thing, while "in a red cagoule" is a garment.
    beside = not built_in and _WITH.search(text[: mention.start])
    if mention.colours and not (beside or mention.kind in (Kind.HELD, Kind.HEADWEAR)):
        return False
    others = [other for other in description.features if mention not in other.options]
    return not any(other.colours for other in others)


def _stands_out(phrase: str, plain: Sequence[str]) -> Clause:
    """A nurse must fit "a nurse" better than "a woman", and a jeep "a jeep" better than "a car"."""
    negatives = tuple(other for other in plain if other != phrase) or ("a photo",)
    prompt_set = PromptSet(
        "seldom", "whole", (phrase,), negatives, (phrase, *negatives), built_in=False
    )
    return Clause(((prompt_set,),), negated=False)


def _is_rare_english(text: str, vocabulary: Vocabulary) -> bool:
    """Whether it has unknown words for appearance, and too few to be in another language."""
    rare = any(token.is_strange or token.occupation for token in vocabulary.tokenize(text))
    return rare and not vocabulary.is_foreign(text)


def _as_checked(mention: Mention, prompt_sets: Sequence[PromptSet]) -> Mention:
    """The mention without the qualities that none of its prompt sets asks for."""
    asked = {word for prompt_set in prompt_sets for word in prompt_set.details}
    coloured = any("colour" in prompt_set.kind for prompt_set in prompt_sets)
    details = tuple(word for word in (*mention.details, *CAR_STYLES) if word in asked)
    details += tuple(words for words in mention.modifiers if words in asked)
    trim = tuple(words for words in mention.trim if words in asked)
    return replace(mention, trim=trim, details=details, colours=mention.colours if coloured else ())


def _affirmed_unknowns(description: Description, vocabulary: Vocabulary) -> list[str]:
    """The unknown words that are not denied. A dual encoder reads "not running" as "running"."""
    denied = [o.words for m in description.mentions if m.negated for o in m.options]
    return [
        words
        for words in description.unknown
        if not any(token.role in ("no", "not") for token in vocabulary.tokenize(words))
        and not any(words in mention for mention in denied)
    ]


def _covering(mention: Mention, features: Sequence[Mention]) -> list[Mention]:
    """For the shirt of "a black jacket and a white shirt", the jacket."""
    worn = [m for m in features if m.kind in WORN and not m.negated and m.noun in _LAYERS]
    outer = [m for m in worn if mention in worn and _LAYERS[m.noun] > _LAYERS[mention.noun]]
    return [option for m in outer for option in m.options]


def _sentence_prompt(text: str, description: Description, unknown: list[str]) -> str | None:
    target = description.target
    stated = [mention for mention in description.features if not mention.negated]
    plain_target = target is not None and not (target.details or target.colours)
    if plain_target and not stated and not unknown:
        return None
    if any(mention.alternatives for mention in description.mentions) and not unknown:
        return None  # A dual encoder reads "pink or green" as the one that it notices more.
    if any(m.negated for m in description.mentions) or len(unknown) < len(description.unknown):
        # A dual encoder reads "not in red" as "red".
        subject = target.phrase if target and not target.negated else "a person"
        rest = [f"with {' and '.join(mention.phrase for mention in stated)}"] if stated else []
        if not (stated or unknown):
            return None
        text = " ".join([subject, *rest, *unknown])
    elif target:
        # What comes before the first word of meaning is a request, such as "please find".
        meant = [*(mention.words for mention in description.mentions), *unknown]
        starts = (re.search(rf"(?<!\w){re.escape(words)}", text) for words in meant)
        text = text[min(found.start() if found else 0 for found in starts) :]
    # One spelling for sentences that differ only in case, spacing, article or full stop.
    words = plain_spelling(text).split()
    if target is None or words[0].endswith(("one", "body", "people")):
        return " ".join(words)
    words = words[1:] if words[0] in ("a", "an", "the") and words[1:] else words
    return " ".join(["an" if words[0][0] in "aeiou" else "a", *words])
