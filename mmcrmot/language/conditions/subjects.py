"""Whom a sentence is about, in a detector's classes."""

from collections.abc import Collection

from mmcrmot.language.classes import class_name, detected_as
from mmcrmot.language.conditions.reader import RequestReader
from mmcrmot.language.conditions.words import Words
from mmcrmot.language.groups import split_groups
from mmcrmot.language.vocabulary import Vocabulary, default_vocabulary


def classes_needed(
    text: str, classes: Collection[str], vocabulary: Vocabulary | None = None
) -> list[str]:
    """Those of a detector's `classes` that may hold the sentence's answer, in its order.

    "Automobiles in transit" needs "car", and "a man with a dog" only "person". The list is empty
    if no class is named, as in "everything on the left" or "a red coat". No network is asked.
    """
    vocabulary = vocabulary or default_vocabulary()
    names = {name: class_name(name, vocabulary) for name in classes}
    request = RequestReader(vocabulary, tuple(names.values())).read(text)
    nouns = [
        noun
        for term in request.wanted
        for group in split_groups(term.appearance, vocabulary).wanted
        for noun in Words(group, vocabulary, tuple(names.values())).subject_nouns()
    ]
    kinds = [kind for noun in nouns for kind in detected_as(noun)]
    return list(dict.fromkeys(n for kind in kinds for n in classes if names[n] == kind))
