"""Cases from labelled person crops, with the attributes and sentences of Market-1501's people."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from fitting.cases import Case, measured
from mmcrmot.errors import InputError
from mmcrmot.io.digests import value_digest
from mmcrmot.io.formats.person_crops import People
from mmcrmot.models.scorers.attribute.scorer import AttributeScorer
from mmcrmot.models.scorers.base import Evidence
from mmcrmot.paths import cache_dir
from mmcrmot.pipeline.crop_encoding import Crop, encode_crops
from mmcrmot.pipeline.keys import code_digest
from mmcrmot.progress import progress
from mmcrmot.structures import Detections
from mmcrmot.structures.table import joined_columns

type Attributes = dict[str, np.ndarray]

_FEW = 12  # people in an ordinary scene
_PRESENT = 0.7  # how often the person who is asked for is among them
_MIXED = 160  # sentences made of several attributes
_COLOURS = ("black", "white", "red", "green", "blue", "yellow", "purple")
_COLOURED = re.compile(rf"\b({'|'.join(_COLOURS)})(?= (t.shirt|shirt|top|pants|shorts|skirt)\b)")


@dataclass(frozen=True, eq=False)
class PeopleCases:
    """
    Attributes:
        written, near_misses: for the described people. A near miss has one colour changed.
        short: for everyone, of whom `described` marks the former.
    """

    written: Case
    near_misses: Case
    short: Case
    described: np.ndarray
    others: list[Case]

    @property
    def cases(self) -> list[Case]:
        return [self.written, self.near_misses, self.short, *self.others]


def evidence_file(people: People, scorer: AttributeScorer) -> Path:
    made_of = people.labels["file"].tolist(), scorer.fingerprint(), code_digest(scorer.encoder)
    return cache_dir() / "people" / f"{value_digest(*made_of)}.npz"


def encoded(people: People, scorer: AttributeScorer) -> Evidence:
    """It takes ten minutes, so the cache keeps it."""
    if not (path := evidence_file(people, scorer)).exists():
        crops = (
            Crop(image, Detections.build(camera, 1, np.ones((1, 4)), uids=uid), identity)
            for uid, (image, camera, identity) in enumerate(
                zip(people.crops, people.cameras, people.ids, strict=True)
            )
        )
        parts = []
        with progress("Describing", len(people.crops), "crop") as advance:
            for part in encode_crops(scorer, crops):
                parts.append(part)
                advance(len(part["uids"]))
        path.parent.mkdir(exist_ok=True)
        np.savez(path, allow_pickle=False, **joined_columns(parts))
    return dict(np.load(path))


def short_sentences(of: Attributes) -> dict[str, np.ndarray]:
    """One attribute each, with who has it."""
    skirt = of["lower_type"] == "dress"
    bag = np.any([of[name] == "yes" for name in ("bag", "handbag", "backpack")], 0)
    meant = {
        "a man": of["gender"] == "male",
        "a woman": of["gender"] == "female",
        "a person with long hair": of["hair"] == "long",
        "a person with short hair": of["hair"] == "short",
        "a person with a backpack": of["backpack"] == "yes",
        "a person carrying a bag": bag,
        "a person wearing a hat": of["hat"] == "yes",
        "a person in a long-sleeved top": of["sleeves"] == "long",
        "a person in a skirt or a dress": skirt,
        "a person in shorts": ~skirt & (of["lower_length"] == "short"),
        "a person in trousers": ~skirt & (of["lower_length"] == "long"),
        "a person in a red or pink top": of["upper_colour"] == "red",  # The labels call both red.
    }
    for name in ("black", "white", "gray", "blue", "yellow", "green", "purple"):
        meant[f"a person in a {name} top"] = of["upper_colour"] == name
    for name in ("black", "white", "gray", "blue", "brown"):
        text = f"a person in {name} trousers, {name} shorts or a {name} skirt"
        meant[text] = of["lower_colour"] == name
    return meant


def _mixed_sentences(of: Attributes, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Two to four of somebody's attributes each, so that many others miss by one."""
    legwear = np.where(of["lower_length"] == "short", "shorts", "trousers")
    of = of | {"legwear": np.where(of["lower_type"] == "dress", "skirt", legwear)}
    named = ~np.isin(of["upper_colour"], ["", "red"]) & (of["lower_colour"] != "")
    meant = {}
    for row in random.choice(np.flatnonzero(named), _MIXED):
        own = {name: column[row] for name, column in of.items()}
        subject = "man" if own["gender"] == "male" else "woman"
        text, stated = f"a {subject} in a {own['upper_colour']} top", ["gender", "upper_colour"]
        if length := random.integers(3):
            text += (
                f" and {'a ' * (own['legwear'] == 'skirt')}{own['lower_colour']} {own['legwear']}"
            )
            stated += ["legwear", "lower_colour"]
        if length > 1:
            extra = "backpack" if own["backpack"] == "yes" else "hair"
            text += " with a backpack" if extra == "backpack" else f" with {own['hair']} hair"
            stated.append(extra)
        meant[text] = np.all([of[name] == own[name] for name in stated], 0)
    return meant


def _near_misses(
    written: list[tuple[int, str]], of: Attributes, random: np.random.Generator
) -> Iterator[tuple[int, str]]:
    for person, text in written[::2]:
        colour = str(random.choice(_COLOURS))
        worn = f"{text} {of['upper_colour'][person]} {of['lower_colour'][person]}"
        # Dark blue and black are too alike to count as a miss.
        found = _COLOURED.search(text)
        if found and colour not in worn and {colour, found[0]} != {"blue", "black"}:
            yield person, text[: found.start()] + colour + text[found.end() :]


def _among_few(case: Case, present: np.ndarray) -> Case:
    """The same sentences in a scene of their own each, with only these people (Q, K)."""
    points, wanted = case.measured.sentence_points.clone(), case.measured.wanted
    points[wanted.rows] -= 1000 * torch.from_numpy(~present)[wanted.owners]
    return replace(
        case,
        measured=replace(case.measured, sentence_points=points),
        weights=case.weights * present,
    )


def people_cases(people: People, scorer: AttributeScorer, folds: int) -> PeopleCases:
    random, evidence = np.random.default_rng(0), encoded(people, scorer)
    ids, firsts = np.unique(people.ids, return_index=True)
    attributes = {name: column[firsts] for name, column in people.labels.items()}
    described = people.described[firsts]
    fold = np.where(described, described.cumsum(), (~described).cumsum()) % folds
    rows = np.isin(evidence["ids"], ids[described])
    gallery = {name: column[rows] for name, column in evidence.items()}

    def by_attributes(meant: dict[str, np.ndarray], weight: float) -> Case:
        truth = np.array([*meant.values()], float)
        return Case(
            *measured(scorer, evidence, [*meant]), truth, np.full(truth.shape, weight), fold
        )

    def about_one(sentences: list[tuple[int, str]], fits: bool) -> Case:
        about = np.array([person for person, _ in sentences])
        own = np.eye(described.sum())[about]
        texts = [text if _is_readable(scorer, text) else "?" for _, text in sentences]
        # Others may fit a sentence too, so returning them costs little.
        weights = np.where(own, 1, 0.04) if fits else 6 * own
        return Case(*measured(scorer, gallery, texts), own * fits, weights, fold[described], about)

    def few(case: Case, share: float = _PRESENT) -> np.ndarray:
        present = random.random(case.meant.shape) < _FEW / len(case.folds)
        asked = (case.meant * case.weights + case.weights).argmax(1)
        present[np.arange(len(present)), asked] = random.random(len(present)) < share
        return present

    sentences = [(int(ids[described].searchsorted(who)), text) for who, text in people.sentences]
    written = about_one(sentences, fits=True)
    of_described = {name: column[described] for name, column in attributes.items()}
    near = about_one([*_near_misses(sentences, of_described, random)], fits=False)
    mixed = by_attributes(_mixed_sentences(attributes, random), 0.03)
    return PeopleCases(
        written,
        _among_few(near, few(near, share=1)),
        by_attributes(short_sentences(attributes), 1.5),
        described,
        [
            mixed,
            _among_few(replace(mixed, weights=10 * mixed.weights), few(mixed)),
            _among_few(replace(written, weights=np.where(written.meant, 0.3, 0.2)), few(written)),
        ],
    )


def _is_readable(scorer: AttributeScorer, text: str) -> bool:
    """One that is too long counts as returning nobody."""
    try:
        scorer.check_texts([text])
    except InputError:
        return False
    return True


def people_figures(people: PeopleCases, fits: list[np.ndarray]) -> str:
    """`fits` are in the order of `people.cases`."""
    written, near, short = fits[:3]
    own = written[people.written.meant > 0]
    first = (written >= own[:, None]).sum(1) == 1
    found, meant = short[:, people.described] >= 0.5, people.short.meant[:, people.described] > 0
    f1 = 2 * (found & meant).sum(1) / (found.sum(1) + meant.sum(1))
    return (
        f"ranked first {first.mean():.1%}, returned {np.mean(own >= 0.5):.1%}, "
        f"in answers of {np.mean(np.sum(written >= 0.5, 1)):.1f}  "
        f"near misses returned {np.mean(near[people.near_misses.weights > 0] >= 0.5):.1%}  "
        f"short sentences' F1 {f1.mean():.1%}"
    )
