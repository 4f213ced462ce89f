"""The scorer interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mmcrmot.language import parse, refusals
from mmcrmot.language.classes import class_name, other_class
from mmcrmot.language.groups import split_groups
from mmcrmot.language.sentences import plain_spelling
from mmcrmot.language.vocabulary import default_vocabulary
from mmcrmot.models.stage import Stage
from mmcrmot.structures import Detections, Understanding
from mmcrmot.structures.boxes import crop_box
from mmcrmot.structures.table import joined_columns

#: What a scorer knows about N crops before it sees a sentence: arrays (N, ...) by name.
Evidence = dict[str, np.ndarray]


class Scorer(Stage, ABC):
    """Judges how well crops fit sentences. Crops and sentences are each encoded only once."""

    batch_sizes = 8, 128

    #: Whether `encode` wants its crops two by two, each two of one identity in one view.
    takes_pairs = False
    #: Whether `score` compares identities, and so needs the evidence of all crops at once.
    judges_identities = False
    #: The least and the greatest score.
    score_range = -np.inf, np.inf
    #: The class that the detector finds, if it says. The model sets this.
    tracked_class: str | None = None

    @property
    def online(self) -> bool:
        """Whether no other crop, which may be from a later frame, affects a crop's score."""
        return not (self.takes_pairs or self.judges_identities)

    def crop(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        """Cut a box out of an RGB frame. The result does not keep the frame alive."""
        return crop_box(image, box)

    def check_texts(self, texts: Sequence[str]) -> None:
        """Raise `InputError` for a sentence that cannot be read whole, if that is quick to tell."""

    def understand(self, text: str) -> Understanding:
        """What will be checked of a sentence. One with a refusal is not scored."""
        if self.tracked_class:
            vocabulary = default_vocabulary()
            tracked = class_name(self.tracked_class, vocabulary)
            wanted = split_groups(text, vocabulary).wanted
            others = [other_class(parse(words), tracked) for words in wanted]
            if others and all(others):
                return Understanding.refused(text, refusals.for_class(others[0], tracked))
        return Understanding(plain_spelling(text))

    @abstractmethod
    def encode(self, crops: Sequence[np.ndarray], detections: Detections) -> Evidence:
        """The sentence-free work, for at least one crop. `detections` has a row for each."""

    @abstractmethod
    def encode_texts(self, texts: Sequence[str]) -> Any:
        """The crop-free work. Raises `InputError` for a sentence that cannot be read whole."""

    @abstractmethod
    def score(self, evidence: Evidence, texts: Any) -> np.ndarray:
        """(crops, sentences) scores; higher fits better. `texts` comes from `encode_texts`.

        The model adds each crop's `ids` and `views` to the evidence.
        """

    def score_parts(self, parts: Iterable[Evidence], texts: Any) -> tuple[np.ndarray, np.ndarray]:
        """The `uids` and scores of evidence that comes in parts, of which few are held at once."""
        whole = filter(None, [joined_columns(parts)] if self.judges_identities else parts)
        scored = joined_columns({"uids": e["uids"], "scores": self.score(e, texts)} for e in whole)
        return scored.get("uids", np.empty(0, np.int64)), scored.get("scores", np.empty(0))
