"""Text files that users save."""

from pathlib import Path

from mmcrmot.errors import InputError


def read_text(path: Path) -> str:
    """The file's text, with any byte-order mark dropped and line ends turned into "\\n"."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
