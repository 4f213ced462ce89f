"""Why a sentence returns nobody, in the words that the user sees."""

from collections.abc import Iterable

INVISIBLE = 'it names nothing visible; describe how they look, as in "a man in a red coat"'
UNCHECKABLE = "it names nothing visible that can be checked; describe how they look"


def for_judgements(judgements: Iterable[str]) -> str:
    quoted = ", ".join(f'"{words}"' for words in judgements)
    return f"it names nothing visible: no picture shows beliefs, character or intent ({quoted})"


def for_class(asked: str | None, tracked: str) -> str:
    if asked is None:
        return f'it names nothing visible in the class that is tracked, "{tracked}"'
    return f'it asks for the class "{asked}", but only "{tracked}" is tracked'
