"""An annotation's vocabulary: its columns, their values, and the sentences that they make."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from mmcrmot.annotation.attributes import GARMENTS, Attributes, AttributeSchema
from mmcrmot.errors import InputError
from mmcrmot.io.formats.sheets import Row, nearest
from mmcrmot.language.vocabulary import Vocabulary

#: One or more colours, or the single word of any other attribute.
Value = tuple[str, ...]
#: Values by column. An attribute that is not stated is absent.
Facts = dict[str, Value]

#: The column that each of these colours belongs to.
ITEM_OF = {"headwear_colour": "headwear", "held_item_colour": "held_item"}
_EIGHT = tuple(field.name for field in fields(Attributes))
_BOOKKEEPING = "id same_as drop view first_frame last_frame labelled_by sentence ids boxes unsure"


class Scheme:
    """The arguments are the keys of `configs/_base_/annotation.py`, which explains them."""

    def __init__(
        self,
        schema: Mapping[str, Any],
        subject: str,
        states: Mapping[str, Mapping[str, Sequence[str]]],
        templates: Sequence[Sequence[str]],
    ) -> None:
        self.schema = AttributeSchema(**schema)
        self.subject, self.states, self.templates = subject, states, templates
        self._nouns = {
            "headwear": self.schema.headwear,
            "held_item": self.schema.held_items,
            "transport": self.schema.transport,
        }
        self._vocabulary = Vocabulary()
        #: The words that each column allows.
        self.words = {
            name: tuple(dict.fromkeys(self._nouns[name].values()))
            if name in self._nouns
            else self.schema.colours
            for name in _EIGHT
        } | {name: tuple(values) for name, values in states.items()}
        self.columns = tuple(self.words)
        self._check()

    @classmethod
    def from_settings(cls, settings: Any, origin: object) -> Scheme:
        """`origin` names the file in errors."""
        try:
            return cls(**settings)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"{origin} is not a valid vocabulary: {error}") from None

    def _check(self) -> None:
        if not isinstance(self.subject, str) or not self.subject.strip():
            raise InputError('the subject must be words such as "A person"')
        if not isinstance(self.schema.verbs, Mapping):
            raise InputError("verbs must give a verb for each held item that has its own")
        for name, values in self.states.items():
            if not re.fullmatch("[a-z]+(_[a-z]+)*", name) or "color" in name:
                raise InputError(f"name the state {name!r} in lower-case letters, without 'color'")
            if name in (*_EIGHT, *_BOOKKEEPING.split()):
                raise InputError(f"the state {name!r} has the name of another column")
            for value, wordings in values.items():
                listed = isinstance(wordings, list | tuple) and wordings
                if not listed or not all(map(str.strip, wordings)):
                    raise InputError(f"the state {value!r} needs a list of wordings")
        for name, words in self.words.items():
            if not words or any(word != word.casefold().strip() or not word for word in words):
                raise InputError(f"{name} needs at least one value, each in lower case")
        for template in self.templates:
            if isinstance(template, str) or not template:
                raise InputError(f"the template {template!r} must be a list of attributes")
            for name in template:
                if name not in self.columns:
                    close = nearest(name, self.columns)
                    raise InputError(f"there is no attribute {name!r}; the nearest is {close!r}")
                if ITEM_OF.get(name, name) not in template:
                    raise InputError(f"a template with {name} needs {ITEM_OF[name]} too")

    def read(self, row: Row) -> Facts:
        """The facts in a row's cells. Synonyms, such as "grey", become the vocabulary's words."""
        facts = {}
        for column in self.columns:
            text = row[column].casefold()
            if text in self.words[column] or text not in ("", "-", "none", "n/a", "?"):
                several = column in (*GARMENTS, *ITEM_OF) and text not in self.words[column]
                parts = re.split(r"\band\b|[,;+&/]", text) if several else [text]
                words = [self._word(row, column, part.strip()) for part in parts]
                facts[column] = tuple(sorted(set(words), key=self.words[column].index))
        return facts

    def _word(self, row: Row, column: str, word: str) -> str:
        allowed = self.words[column]
        meanings: list[str | None] = [word]
        tokens = self._vocabulary.tokenize(word)
        if column in self.states:
            meanings += [value for value, ways in self.states[column].items() if word in ways]
        elif not any(token.doubtful for token in tokens):
            if column in self._nouns and len(tokens) == 1:
                meanings.append(self._nouns[column].get(tokens[0].value))
            elif column not in self._nouns and all(token.colour for token in tokens):
                names = {token.colour.name for token in tokens if token.colour} - {None}
                meanings += names if len(names) == 1 else ()  # "dark blue", but not "blue green"
        for meaning in meanings:
            if meaning is not None and meaning in allowed:
                return meaning
        close = nearest(word, allowed)
        raise row.error(f"{column} cannot be {word[:30]!r}; the nearest valid word is {close!r}")

    def sentence(self, facts: Facts, denied: bool = False, legwear: str = "trousers") -> str:
        values: dict[str, Any] = {
            name: value[0] if name in self._nouns else value
            for name, value in facts.items()
            if name in _EIGHT
        }
        states = [ways[facts[name][0]][0] for name, ways in self.states.items() if name in facts]
        words = [self.subject, "not", *states] if denied else [self.subject, *states]
        subject = " ".join(words) + ("," if states and values else "")
        return self.schema.sentence(Attributes(**values), subject, legwear)


def as_cells(facts: Facts) -> dict[str, str]:
    return {column: " and ".join(value) for column, value in facts.items()}
