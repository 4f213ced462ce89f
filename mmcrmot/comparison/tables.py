"""The comparison as text for a terminal, and as Markdown, CSV and LaTeX files."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from mmcrmot.comparison.rows import RESAMPLES, Row
from mmcrmot.errors import InputError
from mmcrmot.io.atomic import write_text
from mmcrmot.terminal import printable

_TEXT_COLUMNS = ("Method", "Scene", "Online")
_ONLINE = {True: "yes", False: "no", None: "unknown"}
_FIGURE_COLUMNS = (
    ("CVIDF1", "{CVIDF1:.1f}"),
    ("CVRIDF1", "{CVRIDF1:.1f}"),
    ("95% interval", "{CVRIDF1_low:.1f} to {CVRIDF1_high:.1f}"),
    ("CVRMA", "{CVRMA:.1f}"),
    ("95% interval", "{CVRMA_low:.1f} to {CVRMA_high:.1f}"),
    ("HOTA", "{HOTA:.1f}"),
    ("DetA", "{DetA:.1f}"),
    ("AssA", "{AssA:.1f}"),
    ("Descriptions", "{descriptions}"),
    ("Nobody right", "{nobody_correct} of {nobody_sentences}"),
    ("Frames/s", "{frames_per_second:.2f}"),
    ("CPU s", "{cpu_seconds:.1f}"),
    ("Peak MiB", "{peak_mib:.0f}"),
    ("GPU MiB", "{gpu_mib:.0f}"),
)
_CSV_FIGURES = [name for _, cell in _FIGURE_COLUMNS for name in re.findall(r"{(\w+)", cell)]
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    # Bare, "[" and "*" would be read as arguments of the line break before them.
    | {letter: f"{{{letter}}}" for letter in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


@dataclass(frozen=True)
class Table:
    """`test_set`, `protocol` and `seed` say how the rows were made; every format repeats them."""

    rows: Sequence[Row]
    test_set: str
    protocol: str
    seed: int

    def terminal(self) -> str:
        return f"{self._padded('simple', str)}\n\n{self._note()}\n"

    def markdown(self) -> str:
        return f"{self._padded('pipe', _markdown_text)}\n\n{_markdown_text(self._note())}\n"

    def latex(self) -> str:
        """A `tabular` that needs the booktabs package."""
        titles, *body = [
            " & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in self._cells()
        ]
        columns = "".join(side[0] for side in self._sides())
        lines = [f"% {self._note()}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", titles]
        return "\n".join([*lines, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])

    def csv(self) -> str:
        """One unrounded number in each cell, and an empty cell for what is unknown."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        context = ["protocol", "test_set", "hardware", "folder"]
        writer.writerow(["method", "scene", "online", *_CSV_FIGURES, "seed", *context])
        for row in self.rows:
            figures = [row.figures.get(name) for name in _CSV_FIGURES]
            how = [self.protocol, self.test_set, _listed(row.hardware), str(row.folder or "")]
            names = map(_spreadsheet_text, _names(row))
            writer.writerow([*names, *figures, self.seed, *map(_spreadsheet_text, how)])
        return text.getvalue()

    def _cells(self) -> list[list[str]]:
        """The titles, then the rows. A column with no figure is left out."""
        columns = [
            [title, *(_figure(cell, row) for row in self.rows)] for title, cell in _FIGURE_COLUMNS
        ]
        columns = [column for column in columns if set(column[1:]) - {"-", "0 of 0"}]
        names = [_TEXT_COLUMNS, *map(_names, self.rows)]
        return [[*map(printable, text), *rest] for text, *rest in zip(names, *columns, strict=True)]

    def _sides(self) -> list[str]:
        return ["left" if title in _TEXT_COLUMNS else "right" for title in self._cells()[0]]

    def _padded(self, style: str, escape: Callable[[str], str]) -> str:
        titles, *body = self._cells()
        first = len(_TEXT_COLUMNS)
        body = [[*map(escape, line[:first]), *line[first:]] for line in body]
        return tabulate(body, titles, style, disable_numparse=True, colalign=self._sides())

    def _note(self) -> str:
        note = (
            f"Percent, by the {self.protocol} protocol, on {self.test_set}. CVIDF1 is of everyone. "
            f"Intervals come from {RESAMPLES} resamples of the descriptions, with seed {self.seed}."
        )
        if hardware := frozenset().union(*(row.hardware for row in self.rows)):
            note += f" Timed on {_listed(hardware)}"
            note += ", so speeds are not comparable." if len(hardware) > 1 else "."
        return printable(note)


class ComparisonFolder:
    """Holds the runs, and the latest table. Refuses a folder where that would overwrite a file."""

    def __init__(self, root: Path) -> None:
        self.runs = root / "runs"
        self._files = {
            root / "comparison.md": Table.markdown,
            root / "comparison.csv": Table.csv,
            root / "comparison.tex": Table.latex,
        }
        self._marker = self.runs / "made-by-mmcrmot.txt"
        if not self._marker.exists():
            for path in filter(Path.exists, self._files):
                raise InputError(f"{path} was not made by mmcrmot; choose another folder")

    def save(self, table: Table) -> None:
        write_text(self._marker, "mmcrmot replaces the comparison tables beside this folder.\n")
        for path, render in self._files.items():
            write_text(path, render(table))


def _names(row: Row) -> tuple[str, str, str]:
    return row.method, "All scenes" if row.scene is None else row.scene, _ONLINE[row.online]


def _figure(cell: str, row: Row) -> str:
    try:
        return cell.format_map(row.figures)
    except KeyError:
        return "-"


def _listed(names: frozenset[str]) -> str:
    return " and ".join(sorted(names))


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)


def _spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from reading a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
