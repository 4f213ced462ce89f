"""The zero-shot scorer: each attribute of a sentence is checked on its own part of the body."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
import torch

from mmcrmot.annotation import Vocabulary
from mmcrmot.models.encoders.part_encoder import PARTS, PartEncoder
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.models.scorers.calibration import SIGLIP2_BASE, Calibration, Margins, probabilities
from mmcrmot.models.scorers.checks import Check, Reading, read_sentence
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections

_POINTS = 100
_CROPS_AT_ONCE = 2048
# How much an identity's best view counts, against the mean of its views.
_BEST_VIEW = {"headwear": 0.7, "item": 0.7, "small colour": 0.7, "pattern": 0.7}
_USUAL_BEST_VIEW = 0.3
_UNDEREXPOSED, _MAX_GAIN = 170, 4  # the level of a frame's highlights, of 255


def _stock_sentences() -> tuple[str, ...]:
    """Ordinary descriptions. An identity's similarities to them are its yardstick."""
    colours = ("black", "white", "gray", "red", "green", "blue", "yellow", "brown")
    bottoms = ("black trousers", "blue jeans", "gray trousers", "beige shorts", "a black skirt")
    tops = enumerate(product(("man", "woman"), colours, ("jacket", "shirt")))
    return tuple(f"a {who} in a {c} {top} and {bottoms[n % 5]}" for n, (who, c, top) in tops)


@dataclass(frozen=True, eq=False)
class Questions:
    """Sentences as checks, and a unit vector for every phrase that they need."""

    readings: list[Reading]
    vectors: dict[str, np.ndarray]


@MODELS.register_module()
class AttributeScorer(Scorer):
    """Gives every crop its identity's probability of fitting the sentence.

    Args:
        encoder: the config of a `PartEncoder`.
        calibration: constants from tools/fit_scorer.py; by default those of SigLIP2 base.
        vocabulary: arguments of `Vocabulary`, to replace its tables.
    """

    def __init__(
        self, encoder: dict, calibration: Calibration | None = None, vocabulary: dict | None = None
    ) -> None:
        super().__init__()
        self.encoder: PartEncoder = MODELS.build(encoder)
        self.calibration = {**SIGLIP2_BASE, **(calibration or {})}
        self.vocabulary = Vocabulary(**(vocabulary or {}))

    def fingerprint(self) -> str:
        return self.encoder.fingerprint()

    def check_texts(self, texts: Sequence[str]) -> None:
        gists = [read_sentence(text, self.vocabulary).gist for text in texts]
        self.encoder.check_texts([*texts, *filter(None, gists)])
        if texts:
            # Free once cached. A first run converts its largest network here, before others load.
            self.encoder.encode_fixed_texts(_stock_sentences())

    def crop(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        """An underexposed frame is brightened, or white would be gray and every colour black."""
        highlights = max(np.percentile(image[::8, ::8].max(-1), 99), 1)
        gain = min(255 / highlights, _MAX_GAIN) if highlights < _UNDEREXPOSED else 1
        return cv2.convertScaleAbs(super().crop(image, box), alpha=gain)

    def encode(self, crops: Sequence[np.ndarray], detections: Detections) -> Evidence:
        return {"parts": self.encoder.encode_parts(crops).astype(np.float16)}

    def encode_texts(self, texts: Sequence[str]) -> Questions:
        self.check_texts(texts)
        readings = [read_sentence(text, self.vocabulary) for text in texts]
        checks = [c for r in readings for clause in r.clauses for o in clause.options for c in o]
        gists = [reading.gist for reading in readings if reading.gist]
        stock = [check.family for check in checks if check.stock] + [_stock_sentences()] * bool(
            gists
        )
        vectors: dict[str, np.ndarray] = {}
        for family in dict.fromkeys(stock):
            vectors.update(zip(family, self.encoder.encode_fixed_texts(family), strict=True))
        # One at a time, so that rounding never makes an answer depend on the other sentences.
        for phrase in [*gists, *(p for check in checks if not check.stock for p in check.family)]:
            if phrase not in vectors:
                vectors[phrase] = self.encoder.encode_texts([phrase])[0]
        return Questions(readings, vectors)

    def score(self, evidence: Evidence, texts: Questions) -> np.ndarray:
        fits = [
            probabilities(margins, self.calibration) for margins in self.measure(evidence, texts)
        ]
        return np.column_stack(fits)[np.unique(evidence["ids"], return_inverse=True)[1]]

    def measure(self, evidence: Evidence, texts: Questions) -> list[Margins]:
        """Each sentence's margins, for the identities in ascending order."""
        people = _People(evidence, texts.vectors)
        results = []
        for reading in texts.readings:
            clauses = [
                (clause.negated, [[(c.kind, people.margin(c)) for c in o] for o in clause.options])
                for clause in reading.clauses
            ]
            gist = rivalry = None
            if reading.gist:
                own = people.pooled(people.points("whole", [reading.gist]))[:, 0]
                usual = people.pooled(people.points("whole", _stock_sentences()))
                gist, rivalry = (own - usual.mean(1)) / (usual.std(1) + 1e-6), own - own.max()
            results.append(Margins(len(people), clauses, gist, rivalry, reading.understood))
        return results


class _People:
    """Similarities to phrases, averaged over each identity's crops in each view."""

    def __init__(self, evidence: Evidence, vectors: dict[str, np.ndarray]) -> None:
        keys = np.column_stack([evidence["ids"], evidence["views"]])
        groups, of_crop, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        _, self._starts, self._views = np.unique(
            groups[:, 0], return_index=True, return_counts=True
        )
        self._columns = {phrase: column for column, phrase in enumerate(vectors)}
        parts = torch.from_numpy(evidence["parts"])
        phrases = torch.from_numpy(
            np.array(list(vectors.values()), np.float32).reshape(-1, parts.shape[-1])
        )
        sums = torch.zeros(len(groups), len(PARTS), len(vectors))
        for rows, crops in zip(
            torch.from_numpy(of_crop).split(_CROPS_AT_ONCE),
            parts.split(_CROPS_AT_ONCE),
            strict=True,
        ):
            sums.index_add_(0, rows, crops.float() @ phrases.T)
        self._points = _POINTS * sums.numpy() / sizes[:, None, None]

    def __len__(self) -> int:
        return len(self._starts)

    def points(self, part: str, phrases: Sequence[str]) -> np.ndarray:
        """(identity and view, phrases)."""
        return self._points[:, list(PARTS).index(part), [self._columns[p] for p in phrases]]

    def pooled(self, points: np.ndarray) -> np.ndarray:
        return np.add.reduceat(points, self._starts) / self._views[:, None]

    def margin(self, check: Check) -> np.ndarray:
        accepted, rivals = (self.points(check.part, p) for p in (check.accepted, check.rivals))
        overall = self.pooled(accepted).max(1) - self.pooled(rivals).max(1)
        best = np.maximum.reduceat(accepted.max(1) - rivals.max(1), self._starts)
        weight = _BEST_VIEW.get(check.kind, _USUAL_BEST_VIEW)
        return weight * best + (1 - weight) * overall
