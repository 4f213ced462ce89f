"""When two spellings are the same sentence."""


def plain_spelling(text: str, stops: str = ".!") -> str:
    """In lower case, with single spaces and no final stop."""
    return " ".join(text.lower().split()).rstrip(f" {stops}")


def sentence_key(text: str) -> str:
    """Tells apart the sentences of labels, sheets and results."""
    return plain_spelling(text.casefold(), ".\N{IDEOGRAPHIC FULL STOP}")
