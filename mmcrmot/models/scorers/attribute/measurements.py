"""Queries and their similarities as flat arrays, so that many sentences are decided at once."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, product

import numpy as np
import torch
from torch import Tensor

from mmcrmot.language.query import Conjunction, PromptSet, Query
from mmcrmot.models.scorers.attribute.similarities import Similarities

_SHADES_OF_GRAY = {"black", "white", "gray", "light gray", "dark gray"}
_STRAY_PIXELS = 0.02  # the share of a part that any colour may have by accident
_OF_THE_CLASS = ("person", "class")
_OF_THE_SUBJECT = (*_OF_THE_CLASS, "gender", "age")
_BOTTOMS = ("black trousers", "blue jeans", "gray trousers", "beige shorts", "a black skirt")
_COLOURS = ("black", "white", "gray", "red", "green", "blue", "yellow", "brown")
#: Ordinary descriptions. An identity's similarities to them normalise its sentence score.
REFERENCE_PROMPTS = tuple(
    f"a {who} in a {colour} {top} and {_BOTTOMS[n % 5]}"
    for n, (who, colour, top) in enumerate(product(("man", "woman"), _COLOURS, ("jacket", "shirt")))
)


class Groups:
    """Lists of rows, over which a (rows, K) tensor is reduced to (lists, K).

    `rows` holds them one after another, and `owners` says whose each is.
    """

    def __init__(self, lists: Iterable[Iterable[int]]) -> None:
        listed = [list(rows) for rows in lists]
        self.rows = torch.tensor([*chain(*listed)], dtype=torch.long)
        self._sizes = torch.tensor([*map(len, listed)], dtype=torch.long)
        self.owners = torch.repeat_interleave(self._sizes)

    def sum(self, values: Tensor) -> Tensor:
        zeros = values.new_zeros(len(self._sizes), values.shape[1])
        return zeros.index_add(0, self.owners, values[self.rows])

    def max(self, values: Tensor, empty: float) -> Tensor:
        start = values.new_full((len(self._sizes), values.shape[1]), empty)
        owners = self.owners[:, None].expand(-1, values.shape[1])
        return start.scatter_reduce(0, owners, values[self.rows], "amax", include_self=False)


@dataclass(frozen=True, eq=False)
class Measurements:
    """What K identities show of P prompts, which form S prompt sets, J descriptions and Q queries.

    Attributes:
        prompts: each one's kind and text.
        points: (P, K) similarities. A point is 0.01 of cosine.
        hints: (P, K) evidence from outside the network, or 0. For a colour, the log share of its
            pixels. For being a person, the identity's brevity: a detector's mistakes are brief.
        kinds: of the prompt sets, whose prompts are `positives` and `negatives`.
        unseen: (S, K) whether the part is hidden.
        ruled_out: (S, K) whether a colour is asked of crops that have none.
        options, clauses, conjunctions: each one's prompt sets, options and clauses.
        negated: whether each clause is.
        details: (J, K) how many of a description's prompt sets can be seen, after the first.
        blind: (J, K) whether every part that it asks about is hidden.
        sentence_points: (J, K) the whole sentence's, less the mean of the reference prompts'.
        sentence_scores: (J, K) the same as a z-score. NaN without a sentence prompt.
        understood, plural: (J, 1), as in `Conjunction`.
        wanted, excepted: each query's descriptions.
    """

    prompts: list[tuple[str, str]]
    points: Tensor
    hints: Tensor
    kinds: list[str]
    positives: Groups
    negatives: Groups
    unseen: Tensor
    ruled_out: Tensor
    options: Groups
    clauses: Groups
    negated: Tensor
    conjunctions: Groups
    details: Tensor
    blind: Tensor
    sentence_points: Tensor
    sentence_scores: Tensor
    understood: Tensor
    plural: Tensor
    wanted: Groups
    excepted: Groups


def measure(people: Similarities, queries: Sequence[Query]) -> Measurements:
    conjunctions = _numbered(each for query in queries for each in query.wanted + query.excepted)
    clauses = _numbered(clause for each in conjunctions for clause in each.clauses)
    options = _numbered(option for clause in clauses for option in clause.options)
    sets = _numbered(chain(*options))

    def named(of: PromptSet, phrases: Sequence[str]) -> list[tuple[str, str, str, str]]:
        return [(of.kind, of.part, p, _hinted(of, p)) for p in phrases]

    prompts = _numbered(chain(*(named(s, s.positives + s.negatives) for s in sets)))

    def stacked(rows: Iterable, dtype: type = float, width: int = len(people)) -> Tensor:
        return torch.from_numpy(np.array([*rows], dtype).reshape(-1, width))

    def column(values: Iterable[bool]) -> Tensor:
        return stacked(values, bool, width=1)

    nothing = np.full(len(people), np.nan)
    spoken = [each.sentence_prompt for each in conjunctions]
    own = stacked(people.points("whole", p, True) if p else nothing for p in spoken)
    usual = stacked(
        people.points("whole", p, True) if any(spoken) else nothing for p in REFERENCE_PROMPTS
    )
    return Measurements(
        prompts=[(kind, phrase) for kind, _, phrase, _ in prompts],
        points=stacked(people.points(part, p, "colour" in kind) for kind, part, p, _ in prompts),
        hints=stacked(_hint(people, part, name) for _, part, _, name in prompts),
        kinds=[each.kind for each in sets],
        positives=Groups(map(prompts.__getitem__, named(s, s.positives)) for s in sets),
        negatives=Groups(map(prompts.__getitem__, named(s, s.negatives)) for s in sets),
        unseen=stacked((~people.seen(each.part) for each in sets), bool),
        ruled_out=stacked((_ruled_out(people, each) for each in sets), bool),
        options=Groups(map(sets.__getitem__, option) for option in options),
        clauses=Groups(map(options.__getitem__, clause.options) for clause in clauses),
        negated=column(clause.negated for clause in clauses),
        conjunctions=Groups(map(clauses.__getitem__, each.clauses) for each in conjunctions),
        details=stacked(_details(people, each) for each in conjunctions),
        blind=stacked((_blind(people, each) for each in conjunctions), bool),
        sentence_points=(own - usual.mean(0)).nan_to_num(),
        sentence_scores=(own - usual.mean(0)) / (usual.std(0, correction=0) + 1e-6),
        understood=column(each.understood for each in conjunctions),
        plural=column(each.plural for each in conjunctions),
        wanted=Groups(map(conjunctions.__getitem__, query.wanted) for query in queries),
        excepted=Groups(map(conjunctions.__getitem__, query.excepted) for query in queries),
    )


def _numbered[T: Hashable](items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _hinted(prompt_set: PromptSet, phrase: str) -> str:
    """What else speaks for a prompt: a colour's name, "brevity", or nothing."""
    if prompt_set.colours:
        return prompt_set.colours[prompt_set.family.index(phrase)]
    return "brevity" * (prompt_set.kind in ("person", "seldom") and phrase in prompt_set.positives)


def _hint(people: Similarities, part: str, name: str) -> np.ndarray:
    if name in ("", "brevity"):
        return people.brevity * bool(name)
    return np.log(people.share(part, name) + _STRAY_PIXELS)


def _ruled_out(people: Similarities, prompt_set: PromptSet) -> np.ndarray:
    """A red coat looks gray at night. Only where all is gray are the shades told apart."""
    own = {_hinted(prompt_set, phrase) for phrase in prompt_set.positives}
    shades = people.only_in_gray.all() and not own.isdisjoint(_SHADES_OF_GRAY)
    return people.only_in_gray & (bool(prompt_set.colours) and not shades)


def _details(people: Similarities, conjunction: Conjunction) -> np.ndarray:
    firsts = chain(*(clause.options[0] for clause in conjunction.clauses))
    seen = (people.seen(each.part) for each in firsts if each.kind not in _OF_THE_CLASS)
    return np.maximum(sum(seen, np.zeros(len(people))) - 1, 0)


def _blind(people: Similarities, conjunction: Conjunction) -> np.ndarray:
    parts = {each.part for each in conjunction.prompt_sets if each.kind not in _OF_THE_SUBJECT}
    return ~np.any([people.seen(part) for part in parts or {"whole"}], axis=0)
