"""Tables that users edit in a spreadsheet."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.text import read_text

FORMAT_VERSION = 1
_VERSION = re.compile(r"mmcrmot\W+format\W+(\d{1,9})", re.IGNORECASE)
_FORMULA_MARKS = ("=", "+", "-", "@", "'")
_WHOLE_NUMBER = re.compile(r"-?([0-9]{1,16})([.,]0{1,2})?")


@dataclass(frozen=True)
class Row:
    """A row's cells by column, with spacing tidied. `number` is the one a spreadsheet shows."""

    path: Path
    number: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, reason: str) -> InputError:
        return InputError(f"{self.path}, row {self.number}: {reason}")

    def integer(self, column: str) -> int | None:
        if not (text := self[column]):
            return None
        if not _WHOLE_NUMBER.fullmatch(text):
            raise self.error(f"{column} is {text[:30]!r}; it must be a whole number, such as 1200")
        return int(re.split("[.,]", text)[0])

    def flag(self, column: str) -> bool:
        word = self[column].casefold()
        if word not in (yes := ("yes", "y", "true", "x", "1")) + ("no", "n", "false", "0", ""):
            raise self.error(f"{column} is {word[:30]!r}; write yes or no")
        return word in yes


def nearest(word: str, valid: Iterable[str]) -> str:
    return get_close_matches(word[:100].casefold(), list(valid), n=1, cutoff=0)[0]


def check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, but this mmcrmot reads up to "
            f"{FORMAT_VERSION}; upgrade mmcrmot"
        )


def sheet_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """CSV under a line with the format version. No cell can become a formula."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerows([[f"mmcrmot format {FORMAT_VERSION}", *[""] * (len(columns) - 1)], columns])
    writer.writerows([_as_text(row.get(column, "")) for column in columns] for row in rows)
    return "\N{ZERO WIDTH NO-BREAK SPACE}" + file.getvalue()  # tells Excel that it is UTF-8


def _as_text(value: object) -> str:
    text = " ".join(str(value).split())
    return f"'{text}" if isinstance(value, str) and text.startswith(_FORMULA_MARKS) else text


def read_sheet(path: Path, columns: Sequence[str], required: Sequence[str]) -> list[Row]:
    """The rows under the header, which is the first row to name `required[0]` and another column.

    Commas, semicolons or tabs may part the cells. Columns come in any order and letter case.
    """
    text = read_text(path)
    candidates = [_split(text, mark) for mark in ",;\t"]
    found = [
        (table, at)
        for table in candidates
        for at, cells in enumerate(table[:100])
        if required[0] in (names := set(map(_column_name, cells))) and len(names & {*columns}) > 1
    ]
    table, at = found[0] if found else (candidates[0], 1)
    if version := _VERSION.search(" ".join(cell for cells in table[:at] for cell in cells)):
        check_version(path, int(version[1]))
    if not found:
        raise InputError(f"{path} has no header row; it should begin {','.join(columns[:3])}")
    header = list(map(_column_name, table[at]))
    _check_header(Row(path, at + 1, {}), header, columns, required)
    rows = []
    for number, cells in enumerate(table[at + 1 :], at + 2):
        row = Row(path, number, dict(zip(header, map(_tidy, cells), strict=False)))
        if any("\n" in cell and cell.count(",") + cell.count(";") > 9 for cell in cells):
            raise row.error("a quotation mark is not closed")
        if any(cell.strip() for cell in cells[len(header) :]):
            raise row.error("it has more cells than the header; put quotes around a comma's cell")
        if any(row[column] for column in columns) and list(map(_column_name, cells)) != header:
            rows.append(row)
    return rows


def _split(text: str, mark: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True))
    except csv.Error:  # a cell of absurd length, which another mark may yet split
        return []


def _tidy(cell: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", cell).split()).removeprefix("'")


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.casefold().replace("color", "colour")))


def _check_header(
    row: Row, header: list[str], columns: Sequence[str], required: Sequence[str]
) -> None:
    absent = [column for column in columns if column not in header]
    for name in filter(None, header):
        if name in columns and header.count(name) > 1:
            raise row.error(f"the column {name} occurs twice")
        if name not in columns and (meant := get_close_matches(name[:100], absent, 1, 0.75)):
            raise row.error(f"there is no column {name[:30]!r}; the nearest is {meant[0]!r}")
    if missing := [column for column in required if column not in header]:
        raise row.error(f"the column {missing[0]} is missing")
    if strange := [name for name in header if name and name not in (*columns, "notes")]:
        message = f"{row.path}: the column {strange[0][:30]!r} is not in the vocabulary; ignored"
        warnings.warn(message, InputWarning, stacklevel=3)
