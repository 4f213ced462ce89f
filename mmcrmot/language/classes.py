"""Which class of object a sentence asks for, and whether that is the one that is tracked."""

from mmcrmot.language import english
from mmcrmot.language.mentions import WORN, Description, Kind, Mention
from mmcrmot.language.vocabulary import Vocabulary, default_vocabulary

# Detectors have no class for a van or a moped, and count them among these.
_DETECTED_AS = {
    "van": ("car", "truck"),
    "vehicle": (*english.VEHICLES, "motorcycle"),
    "electric bike": ("bicycle", "motorcycle"),
    "scooter": ("motorcycle",),
}
# Detectors' classes that stand for a person, though the vocabulary has no such noun.
_OF_A_PERSON = ("head", "face", "body", "torso", "goalkeeper", "skier", "swimmer", "dancer")


def class_name(tracked: str, vocabulary: Vocabulary) -> str:
    """A detector's name for a class in the vocabulary's words: "Pedestrian" is "person"."""
    tokens = vocabulary.tokenize(tracked)
    kinds = {token.kind for token in tokens if token.role == "noun"}
    if kinds == {Kind.PERSON} or (tokens and not kinds and tokens[-1].value in _OF_A_PERSON):
        return "person"
    return tokens[0].value if [token.role for token in tokens] == ["noun"] else tracked.lower()


def detected_as(noun: str) -> tuple[str, ...]:
    """The classes among which a detector may count what a noun of the vocabulary names."""
    return tuple(dict.fromkeys((noun, *_DETECTED_AS.get(noun, ()))))


def is_vehicle(name: str | None) -> bool:
    """Whether a class keeps to lanes, and is parked when it stands."""
    named = name and class_name(name, default_vocabulary())
    return named in (*_DETECTED_AS["vehicle"], "bicycle", "train", "tram")


def is_object(mention: Mention) -> bool:
    """Whether a detector would follow it in its own right, unlike a beard or glasses."""
    return mention.kind is Kind.TRANSPORT or mention.noun in (*english.VEHICLES, *english.ANIMALS)


def is_class_name(words: str, name: str) -> bool:
    return words.lower() in (name, f"{name}s", f"{name}es")


def other_class(description: Description, tracked: str) -> str | None:
    """The known class that is asked for, if the detector of the class `tracked` cannot find it."""
    target = description.target
    if target is None and any(m.kind in WORN and m.noun != "clothes" for m in description.features):
        target = Mention(Kind.PERSON, "person")
    if target is None or not (target.kind is Kind.PERSON or is_object(target)):
        return None
    asked = ["person" if o.kind is Kind.PERSON else o.noun for o in target.options]
    found = any(tracked in detected_as(noun) or noun in detected_as(tracked) for noun in asked)
    return None if found else asked[0]
