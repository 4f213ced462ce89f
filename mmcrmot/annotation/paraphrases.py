"""`paraphrases.csv`: other wordings of each description, from a language model."""

import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from mmcrmot.annotation.descriptions import sentence_in
from mmcrmot.annotation.meaning import MeaningCheck
from mmcrmot.errors import InputWarning
from mmcrmot.io.atomic import write_text
from mmcrmot.io.digests import value_digest
from mmcrmot.io.formats.sheets import Row, read_sheet, sheet_text
from mmcrmot.language.sentences import sentence_key
from mmcrmot.progress import progress

MAX_REPLY_TOKENS = 80
TEMPERATURE = 0.5
_COLUMNS = ("original", "sentence", "keep", "reason", "labelled_by")
_MAX_CHARACTERS = 400
_THOUGHT_TAG = "(?:think|thinking|thought|reasoning)"
_THOUGHT_START = re.compile(rf"[<\[]{_THOUGHT_TAG}[>\]]", re.IGNORECASE)
_THOUGHT_END = re.compile(rf"[<\[]/{_THOUGHT_TAG}[>\]]", re.IGNORECASE)
_INSTRUCTION = (
    "Rewrite the sentence in other words. Keep every colour and item, and add nothing. "
    "Reply with the new sentence only."
)
_ORIGINALS = (
    "A person wearing a green coat.",
    "A person in a pink coat and white trousers, carrying a box.",
    "A person on the left, wearing yellow shoes.",
)
# Small models follow examples better than orders, so each rewrite is shown another style.
_STYLES = (
    (
        "Someone dressed in a green jacket.",
        "Someone dressed in a pink jacket and white pants, holding a box.",
        "Someone on the left, dressed in yellow shoes.",
    ),
    (
        "The pedestrian with a green top.",
        "The pedestrian with a pink top and white trousers who carries a box.",
        "The pedestrian on the left with yellow shoes.",
    ),
    (
        "Find the person who wears a green coat.",
        "Find the person who wears a pink coat and white trousers and carries a box.",
        "Find the person on the left who wears yellow shoes.",
    ),
    (
        "An individual in a green jacket.",
        "An individual with a box, in white pants and a pink jacket.",
        "An individual in yellow footwear on the left.",
    ),
)

#: A chat: dicts of `role` and `content`.
Messages = list[dict[str, str]]


class LanguageModel(Protocol):
    name: str

    def fingerprint(self) -> str:
        """Tells this model's replies from those of others."""

    def reply(self, messages: Messages, seed: int) -> str:
        """Empty if the model says nothing."""


def paraphrases_text(
    sentences: Sequence[str], model: LanguageModel, check: MeaningCheck, count: int, cache: Path
) -> tuple[str, int]:
    """A sheet of `count` rewrites of each sentence, and how many of them pass the check."""
    rows, seen = [], set(map(_wording, sentences))
    for original, rewrite in _rewrites(sentences, model, count, cache):
        reason = check.difference(original, rewrite) if rewrite else "empty reply"
        if not reason and _wording(rewrite) in seen:
            reason = "repeats another sentence"
        if not reason:
            seen.add(_wording(rewrite))
        cells = original, rewrite, "no" if reason else "yes", reason, model.name
        rows.append(dict(zip(_COLUMNS, cells, strict=True)))
    if empty := sum(not row["sentence"] for row in rows):
        message = f"{empty} of the model's replies were empty; run the step again to retry them"
        warnings.warn(message, InputWarning, stacklevel=2)
    return sheet_text(_COLUMNS, rows), sum(not row["reason"] for row in rows)


def _wording(sentence: str) -> str:
    """A rewrite that only moves a comma is no new sentence."""
    return sentence_key(re.sub(r"\W", " ", sentence))


def _rewrites(
    sentences: Sequence[str], model: LanguageModel, count: int, cache: Path
) -> Iterator[tuple[str, str]]:
    with progress("Paraphrasing", len(sentences) * count, "reply") as advance:
        for original in sentences:
            for seed in range(count):
                messages = _chat(original, _STYLES[seed % len(_STYLES)])
                path = cache / f"{value_digest(model.fingerprint(), messages, seed)[:32]}.txt"
                cached = path.read_text("utf-8", errors="replace") if path.exists() else ""
                rewrite = _first_line(cached)
                if not rewrite and (rewrite := _first_line(model.reply(messages, seed))):
                    write_text(path, rewrite)
                yield original, rewrite
                advance(1)


def _chat(sentence: str, style: Sequence[str]) -> Messages:
    messages = [{"role": "system", "content": _INSTRUCTION}]
    for asked, answered in zip(_ORIGINALS, style, strict=True):
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    return [*messages, {"role": "user", "content": sentence}]


def _first_line(reply: str) -> str:
    # A chat template may have opened the reasoning itself, and a limit may have cut off its end.
    answer = _THOUGHT_START.split(_THOUGHT_END.split(reply)[-1])[0]
    line = answer.strip().partition("\n")[0][:_MAX_CHARACTERS]
    printable = "".join(c if c.isprintable() else " " for c in line)
    # Where semicolons part the cells, a spreadsheet would run what follows one as a formula.
    return " ".join(printable.replace(";", ",").strip(' *"\u201c\u201d').split())


def read_paraphrases(path: Path) -> list[Row]:
    """The rows that are marked to keep. The user's mark overrules the check."""
    rows = read_sheet(path, _COLUMNS, ["original", "sentence", "keep"])
    return [row for row in rows if row.flag("keep") and sentence_in(row)]
