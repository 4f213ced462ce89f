"""Text in any script, drawn with whichever fonts the machine has."""

import importlib.util
import itertools
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from mmcrmot.visualization.colours import Colour

_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_MAX_CHARACTERS = 2000  # more than any caption has room for


def text_width(text: str, size: int) -> float:
    return sum(font.getlength(run) for font, run in _runs(text, size))


def draw_text(
    image: Image.Image, left: float, baseline: float, text: str, size: int, colour: Colour
) -> None:
    """Draw one line. `size` is the font size in pixels."""
    pen = ImageDraw.Draw(image)
    for font, run in _runs(text, size):
        pen.text((left, baseline), run, colour, font, anchor="ls")
        left += font.getlength(run)


def wrap(text: str, size: int, width: float, max_lines: int) -> list[str]:
    """Printable lines that fit the width; the last ends in an ellipsis if text is left over."""
    rest = _printable(text)[:_MAX_CHARACTERS]
    lines: list[str] = []
    while rest and len(lines) < max_lines:
        end = _fitting(rest, size, width)
        if end < len(rest) and len(lines) == max_lines - 1:
            room = width - text_width(_ELLIPSIS, size)
            return [*lines, rest[: _fitting(rest, size, room)].rstrip() + _ELLIPSIS]
        space = rest.rfind(" ", 0, end + 1)
        if end < len(rest) and space > end / 2:  # else a long word, or a script without spaces
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def _fitting(text: str, size: int, width: float) -> int:
    """How many leading characters fit; at least one."""
    low, high = 1, len(text)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (
            (middle, high) if text_width(text[:middle], size) <= width else (low, middle - 1)
        )
    return low


def _printable(text: str) -> str:
    """One line, without control characters or the surrogates that undecodable arguments leave."""
    kept = (" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    return " ".join(unicodedata.normalize("NFC", "".join(kept)).split())


def _runs(text: str, size: int) -> list[tuple[ImageFont.FreeTypeFont, str]]:
    """The text in stretches that one font can draw."""
    groups = itertools.groupby(text, _font_file_for)
    return [(_font(path, size), "".join(run)) for path, run in groups]


@lru_cache(maxsize=64)
def _font(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


@cache
def _main_font_file() -> str:
    """Matplotlib ships DejaVu Sans; finding it without an import saves a third of a second."""
    package = importlib.util.find_spec("matplotlib")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("matplotlib, which supplies the font, is not installed")
    return str(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans-Bold.ttf")


@cache
def _font_file_for(character: str) -> str:
    """The first font that has the character; else the main one, which draws an empty box."""
    main = _main_font_file()
    if character.isascii() or _has_glyph(main, character):
        return main
    return next((path for path in _system_font_files() if _has_glyph(path, character)), main)


@cache
def _system_font_files() -> list[str]:
    from matplotlib.font_manager import findSystemFonts

    def preference(path: str) -> tuple[bool, bool, str]:
        name = Path(path).name.lower()
        return "sans" not in name, "bold" not in name, path

    return sorted(findSystemFonts(), key=preference)


def _has_glyph(path: str, character: str) -> bool:
    return ord(character) in _code_points(path)


@lru_cache(maxsize=64)
def _code_points(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(path)
    except OSError, RuntimeError:
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
