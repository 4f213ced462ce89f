"""Sentences as users type them."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from mmcrmot.errors import InputError
from mmcrmot.io.text import read_text

MAX_SENTENCE_CHARACTERS = 1000


def check_sentences(texts: Iterable[str] | str | None) -> list[str]:
    """Refuse what no model could read. Each model also has its own limit, in tokens."""
    if isinstance(texts, bytes) or not isinstance(texts, Iterable | None):
        raise InputError(f"sentences must be strings, not {type(texts).__name__}")
    sentences = [texts] if isinstance(texts, str) else [] if texts is None else list(texts)
    for text in sentences:
        if not isinstance(text, str):
            raise InputError(f"a sentence must be a string, not {type(text).__name__}")
        if len(text) > MAX_SENTENCE_CHARACTERS:
            raise InputError(
                f"a sentence has {len(text)} characters; the limit is {MAX_SENTENCE_CHARACTERS}"
            )
        kinds = {unicodedata.category(character) for character in text}
        if "Cs" in kinds:
            raise InputError(f"the sentence {text!a} is not valid UTF-8")
        if not any(kind[0] in "LNS" for kind in kinds):
            raise InputError(f'the sentence {text!r} is empty; try one like "a man in a red coat"')
    return sentences


def read_sentences(path: Path) -> list[str]:
    """One sentence per line. Blank lines are skipped, and any spacing becomes one space."""
    sentences = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (text := " ".join(line.split())):
            continue
        try:
            if any(unicodedata.category(character) == "Cc" for character in text):
                raise InputError("it holds control characters; save the file as plain UTF-8 text")
            sentences += check_sentences(text)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not sentences:
        raise InputError(f"{path} holds no sentence")
    return sentences


def folder_name(text: str) -> str:
    """A readable name that is safe on every file system, and differs for every sentence."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall("[a-z0-9]+", plain))[:60].rstrip("-") or "sentence"
    return f"{words}-{hashlib.sha256(text.encode()).hexdigest()[:10]}"


def is_folder_name(name: str) -> bool:
    return re.fullmatch("[a-z0-9-]+-[0-9a-f]{10}", name) is not None
