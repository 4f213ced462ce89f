"""What a model returns for a scene, and what it should have returned."""

from dataclasses import dataclass, field, replace

from mmcrmot.structures.tracklets import Span
from mmcrmot.structures.tracks import Tracks


@dataclass(frozen=True)
class Understanding:
    """What a model makes of a sentence before it sees anyone. The fields are those of `Answer`."""

    read_as: str = ""
    unchecked: tuple[str, ...] = ()
    refusal: str | None = None

    @classmethod
    def refused(cls, text: str, refusal: str) -> Understanding:
        return cls("", (" ".join(text.split()),), refusal)


@dataclass(frozen=True, eq=False)
class Answer:
    """The people that one sentence describes.

    Attributes:
        text: the sentence.
        tracks: their rows, with the ids of the scene's tracks.
        identities: how well each returned id fits the sentence, best first.
        near_misses: the same for the best of the ids that were left out.
        scores: the mean score of every id that was scored, if the model scores everyone.
        read_as: what was understood; the same string for sentences that are read alike.
        unchecked: the sentence's words that nothing checks.
        refusal: why nobody is returned, if the sentence itself is the cause.
        spans: when and where each returned id is seen, in order of time.
    """

    text: str
    tracks: Tracks
    identities: dict[int, float]
    near_misses: dict[int, float] = field(default_factory=dict)
    scores: dict[int, float] = field(default_factory=dict)
    read_as: str = ""
    unchecked: tuple[str, ...] = ()
    refusal: str | None = None
    spans: dict[int, list[Span]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class SceneResult:
    """Everyone's tracks, and an answer for each sentence.

    Attributes:
        turns: by view, the quarter turns anticlockwise that stood a sideways camera upright.
        classes: the tracks of each further class, by its name. No id is in two classes.
    """

    tracks: Tracks
    answers: list[Answer]
    turns: dict[int, int] = field(default_factory=dict)
    classes: dict[str, Tracks] = field(default_factory=dict)

    def loaded(self) -> SceneResult:
        """With all rows in memory, where they outlast their index."""
        answers = [replace(answer, tracks=answer.tracks.loaded()) for answer in self.answers]
        classes = {name: tracks.loaded() for name, tracks in self.classes.items()}
        return replace(self, tracks=self.tracks.loaded(), answers=answers, classes=classes)


@dataclass(frozen=True, eq=False)
class LabelledQuery:
    """A sentence and the true rows of the people it means; no rows if it means nobody.

    Attributes:
        ignored: the rows of people of whom the labels do not know whether it means them.
    """

    text: str
    tracks: Tracks
    ignored: Tracks = field(default_factory=Tracks.empty)


@dataclass(frozen=True, eq=False)
class Labels:
    """A scene's ground truth.

    Attributes:
        num_views: views of the scene, those with no rows included.
        tracks: everyone.
        queries: the sentences.
        ignored: a predicted box that matches one of these, and no labelled box, is not counted.
        distractors, clutter: MOTChallenge's other classes. Each distractor excuses one predicted
            box. Clutter, such as a car, excuses none, but competes for it.
    """

    num_views: int
    tracks: Tracks
    queries: list[LabelledQuery] = field(default_factory=list)
    ignored: Tracks = field(default_factory=Tracks.empty)
    distractors: Tracks = field(default_factory=Tracks.empty)
    clutter: Tracks = field(default_factory=Tracks.empty)
