"""`descriptions.csv`: sentences made from attributes, and the boxes that each one means."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mmcrmot.annotation.attribute_sheet import Annotation
from mmcrmot.annotation.attributes import GARMENTS
from mmcrmot.annotation.scheme import ITEM_OF, Facts, Scheme, as_cells
from mmcrmot.errors import InputError
from mmcrmot.io.formats.sheets import Row, read_sheet, sheet_text
from mmcrmot.io.sentences import check_sentences
from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import LabelledQuery

_DRAWS_PER_SENTENCE = 20


class Matcher:
    """An attribute's word holds for a set of boxes; facts mean the intersection of their sets.

    So a black and white coat is a black coat too. Masks are over the annotation's profiles.
    """

    def __init__(self, annotation: Annotation) -> None:
        self.annotation = annotation
        count = len(annotation.profiles)
        self._ids = np.array([identity for identity, _ in annotation.profiles], np.int64)
        self._sizes = np.bincount(annotation.profile_of, minlength=count)
        self._has: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(count, bool))
        self._unknown = {name: np.zeros(count, bool) for name in (*GARMENTS, *ITEM_OF)}
        for profile, (_, facts) in enumerate(annotation.profiles):
            for name, value in facts.items():
                for word in value:
                    self._has[name, word][profile] = True
            for name, unknown in self._unknown.items():
                has_the_thing = name in GARMENTS or ITEM_OF[name] in facts
                unknown[profile] = has_the_thing and name not in facts

    def fits(self, facts: Facts) -> np.ndarray:
        return np.all([self._has[name, word] for name in facts for word in facts[name]], axis=0)

    def unsure(self, facts: Facts) -> np.ndarray:
        """Those who might fit, if only the colours of their clothes and items were known."""
        possible = [self.fits({n: facts[n]}) | self._unknown.get(n, False) for n in facts]
        return np.all(possible, axis=0) & ~self.fits(facts)

    def boxes(self, mask: np.ndarray) -> int:
        return int(self._sizes[mask].sum())

    def ids(self, mask: np.ndarray) -> str:
        return " ".join(map(str, np.unique(self._ids[mask])))

    def query(self, sentence: str, facts: Facts) -> LabelledQuery:
        tracks, profiles = self.annotation.tracks, self.annotation.profile_of
        meant, unsure = self.fits(facts)[profiles], self.unsure(facts)[profiles]
        return LabelledQuery(sentence, tracks[meant], tracks[unsure])


def combine(matcher: Matcher, scheme: Scheme, min_boxes: int, nobody: float) -> list[Facts]:
    """Each template filled from each person, then `nobody` times as many that fit no one."""
    filled = {
        scheme.sentence(facts := {name: known[name] for name in template}): facts
        for template in scheme.templates
        for _, known in matcher.annotation.profiles
        if known.keys() >= set(template)
    }
    kept = [facts for facts in filled.values() if matcher.boxes(matcher.fits(facts)) >= min_boxes]
    wanted = int(np.ceil(nobody * len(kept)))
    absent = {
        scheme.sentence(facts): facts
        for facts in _variations(kept, scheme, _DRAWS_PER_SENTENCE * wanted)
        if not matcher.fits(facts).any()
    }
    surest = sorted(absent.values(), key=lambda facts: matcher.boxes(matcher.unsure(facts)))
    return kept + surest[:wanted]


def _variations(descriptions: list[Facts], scheme: Scheme, count: int) -> Iterator[Facts]:
    """Descriptions with one colour of clothing changed, which makes them hard to tell apart.

    Other attributes stay: an item or state that nobody was given may just not have been noticed.
    """
    rng = random.Random(0)
    clothed = [(facts, name) for facts in descriptions for name in GARMENTS if name in facts]
    for facts, name in rng.choices(clothed, k=count) if clothed else ():
        yield facts | {name: (rng.choice(scheme.words[name]),)}


def _columns(scheme: Scheme) -> list[str]:
    return ["sentence", "ids", "boxes", "unsure", *scheme.columns]


def descriptions_text(matcher: Matcher, scheme: Scheme, descriptions: list[Facts]) -> str:
    rows = (
        {
            "sentence": scheme.sentence(facts),
            "ids": matcher.ids(matcher.fits(facts)),
            "boxes": matcher.boxes(matcher.fits(facts)),
            "unsure": matcher.ids(matcher.unsure(facts)),
        }
        | as_cells(facts)
        for facts in descriptions
    )
    return sheet_text(_columns(scheme), rows)


def read_descriptions(path: Path, scheme: Scheme) -> list[tuple[Row, Facts]]:
    """Each row with its facts. They alone give the label; `ids` and `boxes` are for the reader."""
    described: dict[str, tuple[Row, Facts]] = {}
    for row in read_sheet(path, _columns(scheme), ["sentence"]):
        if not (facts := scheme.read(row)):
            raise row.error("no attribute is filled in, and the label comes from the attributes")
        earlier, its_facts = described.setdefault(sentence_key(sentence_in(row)), (row, facts))
        if its_facts != facts:
            raise row.error(f"row {earlier.number} has the same sentence with other attributes")
    return list(described.values())


def sentence_in(row: Row) -> str:
    try:
        return check_sentences(row["sentence"])[0]
    except InputError as error:
        raise row.error(str(error)) from None
