"""What a sentence says about its target."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

_UNCOUNTED = ("hair", "clothes", "clothing")


class Kind(StrEnum):
    PERSON = "person"
    HAIR = "hair"
    HEADWEAR = "headwear"
    TOP = "top"
    BOTTOM = "bottom"
    SHOES = "shoes"
    OUTFIT = "outfit"
    HELD = "held"
    TRANSPORT = "transport"
    OTHER = "other"


WORN = frozenset({Kind.HEADWEAR, Kind.TOP, Kind.BOTTOM, Kind.SHOES, Kind.OUTFIT})
#: Large and on wheels like what is ridden.
PUSHED = ("stroller", "cart")
#: What a person does with a thing that is not worn.
VERBS = {Kind.HELD: "carrying", Kind.TRANSPORT: "riding"}


@dataclass(frozen=True)
class Colour:
    """A basic colour, a shade, or both: "navy" is blue and dark, and "a dark top" has no name.

    Attributes:
        word: the writer's own term in lower case, such as "navy blue".
    """

    name: str | None
    shade: str | None = None
    word: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.word or " ".join(part for part in (self.shade, self.name) if part)


@dataclass(frozen=True)
class Mention:
    """One thing that a sentence names.

    Attributes:
        noun: its canonical name. Colours with no garment ("dressed in black") have the noun
            "clothes". A noun outside the vocabulary is kept in lower case.
        colours: it has all of these.
        pattern: such as "striped".
        details: other known qualities, such as "hooded", or "all" in "all in black".
        gender, age: for a person, as far as the sentence says.
        negated: the target has neither this nor any of its alternatives. The whole mention is
            denied: "not in a red coat" allows a blue coat.
        alternatives: any of these will do in its place. "A red or blue coat" is a red coat whose
            alternative is a blue coat. They are never negated or nested themselves.
        modifiers: unknown words before its noun, such as "corduroy", in lower case.
        trim: what it has on it, such as "with a fur collar", likewise.
        words: the stretch of the sentence that it was read from, as typed.
        start: where that stretch begins.
    """

    kind: Kind
    noun: str
    colours: tuple[Colour, ...] = ()
    pattern: str | None = None
    details: tuple[str, ...] = ()
    gender: str | None = None
    age: str | None = None
    negated: bool = False
    alternatives: tuple[Mention, ...] = ()
    modifiers: tuple[str, ...] = field(default=(), compare=False)
    trim: tuple[str, ...] = field(default=(), compare=False)
    words: str = field(default="", compare=False)
    start: int = field(default=0, compare=False)

    @property
    def end(self) -> int:
        return self.start + len(self.words)

    @property
    def options(self) -> tuple[Mention, ...]:
        """This mention and its alternatives, each as a plain statement."""
        return (replace(self, negated=False, alternatives=()), *self.alternatives)

    @property
    def phrase(self) -> str:
        """A noun phrase such as "a hooded red coat", without negation or alternatives."""
        colours = " and ".join(map(str, self.colours))
        parts = (*self.details, colours, self.pattern, self.noun)
        phrase = " ".join(part for part in parts if part)
        if self.noun in _UNCOUNTED or (self.noun.endswith("s") and self.noun[-2:-1] not in "su"):
            return phrase
        vowel = phrase[0] in "aeiou" and not phrase.startswith("uni")
        return f"{'an' if vowel else 'a'} {phrase}"

    @property
    def prompt(self) -> str:
        """Somebody who has it, such as "a person wearing a red coat"."""
        verb = "with" if self.kind in (Kind.HAIR, Kind.OTHER) else VERBS.get(self.kind, "wearing")
        return f"a person {'pushing' if self.noun in PUSHED else verb} {self.phrase}"


@dataclass(frozen=True)
class Description:
    """A parsed sentence. The target must fit every mention.

    Attributes:
        target: who or what is looked for ("a woman", "a red car"), if the sentence names it. It
            is negated in "everyone except women".
        features: the other mentions, in the sentence's order.
        unknown: runs of words that were not understood, as typed. They include actions, places,
            whatever describes a bystander ("next to a woman in red"), and doubtful words.
    """

    target: Mention | None
    features: tuple[Mention, ...]
    unknown: tuple[str, ...]

    @property
    def mentions(self) -> tuple[Mention, ...]:
        return (self.target, *self.features) if self.target else self.features
