"""What a cross encoder is asked about a sentence."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mmcrmot.language import Kind, Mention, Vocabulary, parse
from mmcrmot.registry import MODELS


@dataclass(frozen=True)
class Condition:
    """Holds if any of the prompts fits a crop or, when negated, if none does."""

    prompts: tuple[str, ...]
    negated: bool = False


class Prompter(ABC):
    @abstractmethod
    def conditions(self, text: str) -> list[Condition]:
        """At least one condition that the sentence sets."""


@MODELS.register_module()
class WholeSentence(Prompter):
    """The sentence itself, as in the release."""

    def conditions(self, text: str) -> list[Condition]:
        return [Condition((text,))]


@MODELS.register_module()
class AttributePrompts(Prompter):
    """A prompt for each attribute, such as "a person wearing a red coat".

    The subject gets none unless it is denied, since CRTrack calls everyone "a man". A sentence with
    no attribute is its own prompt. `vocabulary` holds arguments of `Vocabulary`.
    """

    def __init__(self, vocabulary: dict | None = None) -> None:
        self.vocabulary = Vocabulary(**vocabulary or {})

    def conditions(self, text: str) -> list[Condition]:
        description = parse(text, self.vocabulary)
        return [
            Condition(tuple(map(_prompt, mention.options)), mention.negated)
            for mention in description.mentions
            if mention is not description.target or mention.negated
        ] or [Condition((text,))]


def _prompt(mention: Mention) -> str:
    return mention.phrase if mention.kind is Kind.PERSON else mention.prompt


class PromptTable:
    """The distinct prompts of several sentences, and how their logits make each one's score."""

    def __init__(self, sentences: Sequence[Sequence[Condition]]) -> None:
        conditions = list(dict.fromkeys(c for sentence in sentences for c in sentence))
        self.prompts = list(dict.fromkeys(p for c in conditions for p in c.prompts))
        prompt_columns = {prompt: column for column, prompt in enumerate(self.prompts)}
        widest = max(len(condition.prompts) for condition in conditions)
        # Repeating a prompt fills a row without changing its maximum.
        self._options = torch.tensor(
            [[prompt_columns[p] for p in (c.prompts * widest)[:widest]] for c in conditions]
        )
        rows = {condition: row for row, condition in enumerate(conditions)}
        self._weights = torch.zeros(len(conditions), len(sentences))
        for column, sentence in enumerate(sentences):
            for condition in sentence:
                sign = -1 if condition.negated else 1
                self._weights[rows[condition], column] += sign / len(sentence)

    def combine(self, logits: Tensor) -> Tensor:
        """(crops, prompts) logits to (crops, sentences): the mean over each one's conditions."""
        return logits[:, self._options].amax(dim=2) @ self._weights.to(logits)
