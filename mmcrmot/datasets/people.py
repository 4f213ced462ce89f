"""Everyone in a set of scenes, numbered for training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import Labels, Tracks

NO_SENTENCE = -1


@dataclass(frozen=True, eq=False)
class People:
    """The classes of N labelled boxes, and which of S sentences fit each of I identities.

    Attributes:
        identities: (N,) the person, the same in every view of a scene.
        view_identities: (N,) the person as one view sees them.
        sentences: the distinct sentences.
        fits: (I, S) whether the sentence describes the person.
        judged: (I, S) whether that is known. A sentence is labelled only in its own scenes, and
            not for the people that it ignores.
        first_sentences: (I,) the first sentence listed for the person, or `NO_SENTENCE`.
    """

    identities: np.ndarray
    view_identities: np.ndarray
    sentences: list[str]
    fits: np.ndarray
    judged: np.ndarray
    first_sentences: np.ndarray

    @property
    def num_identities(self) -> int:
        return len(self.fits)

    @property
    def num_view_identities(self) -> int:
        return int(self.view_identities.max(initial=-1)) + 1


def number_people(scenes: Sequence[Labels], compact: bool) -> People:
    """Rows follow the scenes' `tracks`. See `SceneFrames` for `compact`."""
    identities = _classes([labels.tracks.ids for labels in scenes], compact)
    view_identities = [_view_classes(labels.tracks, compact) for labels in scenes]
    starts = np.cumsum([0] + [classes.max(initial=-1) + 1 for classes in view_identities])

    texts: dict[str, str] = {}
    for query in (query for labels in scenes for query in labels.queries):
        texts.setdefault(sentence_key(query.text), query.text)
    columns = {key: column for column, key in enumerate(texts)}
    count = max(classes.max(initial=-1) for classes in identities) + 1
    fits, judged = np.zeros((2, count, len(texts)), bool)
    first_sentences = np.full(count, NO_SENTENCE)
    for labels, classes in zip(scenes, identities, strict=True):
        for query in reversed(labels.queries):
            column = columns[sentence_key(query.text)]
            described = classes[np.isin(labels.tracks.ids, query.tracks.ids)]
            judged[classes[~np.isin(labels.tracks.ids, query.ignored.ids)], column] = True
            judged[described, column] = True
            fits[described, column] = True
            first_sentences[described] = column
    return People(
        np.concatenate(identities),
        np.concatenate(
            [part + start for part, start in zip(view_identities, starts, strict=False)]
        ),
        list(texts.values()),
        fits,
        judged,
        first_sentences,
    )


def _classes(groups: Sequence[np.ndarray], compact: bool) -> list[np.ndarray]:
    """Class numbers from 0 for the ids of each group; no two groups share one."""
    numbered, start = [], 0
    for ids in groups:
        classes = np.unique(ids, return_inverse=True)[1] if compact else ids - ids.min(initial=1)
        numbered.append(classes + start)
        start += int(classes.max(initial=-1)) + 1
    return numbered


def _view_classes(tracks: Tracks, compact: bool) -> np.ndarray:
    masks = [tracks.views == view for view in np.unique(tracks.views)]
    classes = np.empty_like(tracks.ids)
    for mask, part in zip(masks, _classes([tracks.ids[m] for m in masks], compact), strict=True):
        classes[mask] = part
    return classes
