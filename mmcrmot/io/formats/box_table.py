"""The numbers in a MOTChallenge-style text file, with the line that each row came from."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.io.text import read_text
from mmcrmot.io.video.sources import file_status

_REQUIRED = 6
_MOT_CLASSES = range(1, 14)
_HEADER_NAMES = (
    "frame(id|idx|index|no|num|number)?",
    "(track|object|obj|person|target)?id",
    "(bb|bbox|box)?(left|x|x1|xmin)",
    "(bb|bbox|box)?(top|y|y1|ymin)",
    "(bb|bbox|box)?(width|w|right|x2|xmax)",
    "(bb|bbox|box)?(height|h|bottom|y2|ymax)",
)
# Beyond these, ids are not exact in float64, and areas overflow float32.
_LIMITS = np.array([1e12, 2**53 - 1, 1e9, 1e9, 1e9, 1e9, 1e30])


@dataclass(frozen=True, eq=False)
class BoxTable:
    """A box file's rows, in file order.

    Attributes:
        path: the file.
        lines: (N,) line numbers, from 1.
        values: (N, 6) finite frame, id and four box numbers; (N, 7) if there is a score column.
        rows: the lines' text.
    """

    path: Path
    lines: np.ndarray
    values: np.ndarray
    rows: list[str]

    def locate(self, rows: np.ndarray | np.bool_) -> str:
        """The file and first line among the rows of a mask, for a message."""
        lines = self.lines[rows]
        more = f" (and {len(lines) - 1} more)" if len(lines) > 1 else ""
        return f"{self.path}, line {lines[0]}{more}"

    def classes(self) -> np.ndarray:
        """(N,) column 8, if rows end as MOTChallenge's ground truth does: flag, class, visibility.

        Otherwise zeros: other files of ten columns hold a position in the world there, or -1.
        """
        classes = np.zeros(len(self.rows), np.int64)
        if not np.isin(self.values[:, _REQUIRED:], (0, 1)).all():
            return classes
        for at, row in enumerate(self.rows):
            rest = [float(cell) if _is_number(cell) else -1 for cell in _fields(row)[7:10]]
            if not rest or rest[0] not in _MOT_CLASSES or (len(rest) > 2 and not 0 <= rest[1] <= 1):
                return np.zeros_like(classes)
            classes[at] = rest[0]
        return classes

    def refuse(self, rows: np.ndarray | np.bool_, reason: str) -> None:
        if rows.any():
            raise InputError(f"{self.locate(rows)}: {reason}")


def read_table(path: Path) -> BoxTable:
    file_status(path)  # in someone else's folder it may be a pipe
    # A cell such as "1,331" keeps its quotes, so that it is refused and not read as two numbers.
    lines = re.sub(r'"([^",;\t\n]*)"', r"\1", read_text(path)).split("\n")
    numbers = [n for n, line in enumerate(lines, 1) if line.strip(" \t,;")[:1] not in ("", "#")]
    if numbers and _is_header(lines[numbers[0] - 1], f"{path}, line {numbers[0]}"):
        del numbers[0]
    rows = [lines[number - 1] for number in numbers]
    values = _parse(rows, numbers, path) if rows else np.empty((0, _REQUIRED))
    table = BoxTable(path, np.array(numbers, np.int64), values, rows)

    table.refuse(np.any(~np.isfinite(values), axis=1), "a value is NaN or infinite")
    table.refuse(
        np.any(np.abs(values) > _LIMITS[: values.shape[1]], axis=1), "a value is too large"
    )
    table.refuse((values[:, :2] % 1 != 0).any(axis=1), "frame and id must be whole numbers")
    table.refuse(values[:, 0] < 0, "the frame number is negative")
    return table


def _parse(rows: list[str], numbers: list[int], path: Path) -> np.ndarray:
    width = max(len(_parse_row(rows[at], f"{path}, line {numbers[at]}")) for at in (0, -1))
    try:
        return np.loadtxt(
            rows, delimiter=_separator(rows[0]), usecols=range(width), comments=None, ndmin=2
        )
    except ValueError:
        # The slow way finds the line at fault, and copes with decimal commas and mixed separators.
        parsed = [
            _parse_row(row, f"{path}, line {number}")
            for row, number in zip(rows, numbers, strict=True)
        ]
    for values, number in zip(parsed, numbers, strict=True):
        if len(values) < width:
            raise InputError(f"{path}, line {number}: the row has no score, though others do")
    return np.array([values[:width] for values in parsed])


def _parse_row(row: str, where: str) -> list[float]:
    fields = _fields(row)[: _REQUIRED + 1]
    if len(fields) < _REQUIRED:
        raise InputError(
            f"{where}: expected frame, id and four box numbers, but found {row.strip()[:60]!r}"
        )
    for field in fields:
        if not _is_number(field):
            raise InputError(f"{where}: {field[:30]!r} is not a number")
    return [float(field) for field in fields]


def _separator(row: str) -> str | None:
    """The first mark that yields enough fields; None stands for any run of white space."""
    return next((mark for mark in ";,\t" if row.count(mark) >= _REQUIRED - 1), None)


def _fields(row: str) -> list[str]:
    separator = _separator(row)
    if separator == ";":  # spreadsheets choose semicolons where the comma is the decimal mark
        row = row.replace(",", ".")
    return [field.strip() for field in row.rstrip(" \t,;").split(separator)]


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _is_header(row: str, where: str) -> bool:
    names = _fields(row)[:_REQUIRED]
    if len(names) < _REQUIRED or any(map(_is_number, names)):
        return False
    for position, name in enumerate(names):
        bare = re.sub(r"[\W_]", "", name.lower())
        meant = [at for at, pattern in enumerate(_HEADER_NAMES) if re.fullmatch(pattern, bare)]
        if meant and position not in meant:
            raise InputError(
                f"{where}: {name!r} is column {position + 1}; "
                "the order must be frame, id, left, top, width, height"
            )
    return True
