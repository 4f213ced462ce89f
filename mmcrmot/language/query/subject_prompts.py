"""Prompt sets for who or what is tracked: its class, gender and age."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mmcrmot.language import Mention
from mmcrmot.language.english import VEHICLES
from mmcrmot.language.query.feature_prompts import colour_prompts
from mmcrmot.language.query.structure import PromptSet, choice

_THINGS = tuple(f"a photo of {thing}" for thing in ("an object", "a sign", "a wall", "a plant"))
_PEOPLE = {
    ("male", "adult"): "a photo of a man",
    ("female", "adult"): "a photo of a woman",
    ("male", "child"): "a photo of a little boy",
    ("female", "child"): "a photo of a little girl",
}
IS_SEEN = PromptSet("person", "whole", (*_PEOPLE.values(),), _THINGS, (*_PEOPLE.values(), *_THINGS))
_AGE_PHRASES = {
    "child": ("a photo of a little boy", "a photo of a little girl"),
    "teenage": ("a photo of a teenage boy", "a photo of a teenage girl"),
    "young": ("a photo of a young man", "a photo of a young woman"),
    "middle-aged": ("a photo of a middle-aged man", "a photo of a middle-aged woman"),
    "old": ("a photo of an elderly man", "a photo of an elderly woman"),
}
# The ages that each word covers, and those that do not speak against it.
_AGES = {
    "teenager": (["teenage"], []),
    "teenage": (["teenage"], []),
    "young": (["young", "teenage"], ["child"]),
    "middle-aged": (["middle-aged"], []),
    "old": (["old"], []),
}
CAR_STYLES = {
    style: f"a photo of a car, {style}" for style in ("sedan", "hatchback", "suv", "taxi")
}
_CLASSES = {
    name: f"a photo of a{'n' * (name[0] == 'e')} {name}"
    for name in (
        *("person", "dog", "cat", "car", "van", "truck", "bus", "bicycle", "electric bike"),
        *("tricycle", "motorcycle", "scooter", "skateboard", "wheelchair"),
    )
}


def object_prompts(mention: Mention, built_in: bool, tracked: str | None) -> Iterator[PromptSet]:
    # Its colour is plain to see.
    for prompt_set in colour_prompts(mention, built_in):
        yield replace(_with_silver(prompt_set), kind="paint colour")
    if style := next((s for s in CAR_STYLES if s in mention.words.lower()), None):
        yield replace(choice("class", "whole", CAR_STYLES, [style]), details=(style,))
    nouns = VEHICLES if mention.noun == "vehicle" else (mention.noun,)
    positives = [noun for noun in nouns if noun in _CLASSES]
    if positives and tracked not in nouns:  # The detector has not settled that it is a van, say.
        yield class_prompts(positives)


def _with_silver(paint: PromptSet) -> PromptSet:
    """Gray paint is mostly called silver, by the encoder too."""
    gray = dict(zip(paint.colours, paint.family, strict=False)).get("gray", "")
    if gray not in paint.positives:
        return paint
    silver = gray.replace("gray", "silver", 1)
    positives, family = (*paint.positives, silver), (*paint.family, silver)
    return replace(paint, positives=positives, family=family, colours=(*paint.colours, "gray"))


def class_prompts(positives: Sequence[str]) -> PromptSet:
    return choice("class", "whole", _CLASSES, positives)


def person_prompts(mention: Mention) -> Iterator[PromptSet]:
    family = tuple(_PEOPLE.values())
    # Young women are called girls too.
    young = mention.age == "child" and (mention.noun != "girl" or "little" in mention.details)
    age = "child" if young else "adult" if mention.noun == "adult" else None
    for kind, position, value in (("gender", 0, mention.gender), ("age", 1, age)):
        if value:
            positives = tuple(phrase for key, phrase in _PEOPLE.items() if key[position] == value)
            negatives = tuple(phrase for phrase in family if phrase not in positives)
            details = ("little", "young", "small") if value == "child" else ()
            yield PromptSet(kind, "whole", positives, negatives, family, details=details)
    stages = [word for word in (*mention.details, mention.noun) if word in _AGES]
    if stages and not young:
        phrases = {
            f"{stage} {sex}": phrase
            for stage, pair in _AGE_PHRASES.items()
            for sex, phrase in enumerate(pair)
        }
        own, near = (
            [f"{stage} {sex}" for stage in side for sex in (0, 1)] for side in _AGES[stages[0]]
        )
        yield replace(choice("age", "whole", phrases, own, near), details=(stages[0],))
