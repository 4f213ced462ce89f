"""The comparison as text for a terminal, and as Markdown, CSV and LaTeX files."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from mmcrmot.comparison.bootstrap import RESAMPLES
from mmcrmot.comparison.rows import Row
from mmcrmot.errors import InputError
from mmcrmot.io.atomic import write_text
from mmcrmot.terminal import printable

type _Cells = list[list[str]]
type _Columns = Sequence[tuple[str, str]]  # each title, and the format of its cells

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
_DIFFERENCE_COLUMNS = (
    ("CVIDF1", "{CVIDF1_difference:+z.1f}"),
    ("CVRIDF1", "{CVRIDF1_difference:+z.1f}"),
    ("95% interval", "{CVRIDF1_difference_low:+z.1f} to {CVRIDF1_difference_high:+z.1f}"),
    ("CVRMA", "{CVRMA_difference:+z.1f}"),
    ("95% interval", "{CVRMA_difference_low:+z.1f} to {CVRMA_difference_high:+z.1f}"),
    ("HOTA", "{HOTA_difference:+z.1f}"),
    ("95% interval", "{HOTA_difference_low:+z.1f} to {HOTA_difference_high:+z.1f}"),
)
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
        return self._text("simple", str)

    def markdown(self) -> str:
        return self._text("pipe", _markdown_text)

    def latex(self) -> str:
        """A `tabular` that needs the booktabs package."""
        return _tabular(self._scores(), self._note())

    def latex_differences(self) -> str:
        """The same for the paired differences, or only a comment if there are none."""
        if cells := self._differences():
            return _tabular(cells, f"{self._caption()} {self._note()}")
        return "% No figure can be compared with the first method's.\n"

    def csv(self) -> str:
        """One unrounded number in each cell, and an empty cell for what is unknown."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        scores, differences = _figure_names(_FIGURE_COLUMNS), _figure_names(_DIFFERENCE_COLUMNS)
        context = ["protocol", "test_set", "hardware", "folder"]
        writer.writerow(["method", "scene", "online", *scores, "seed", *context, *differences])
        for row in self.rows:
            how = [self.protocol, self.test_set, _listed(row.hardware), str(row.folder or "")]
            writer.writerow(
                [
                    *map(_spreadsheet_text, _names(row)),
                    *map(row.figures.get, scores),
                    self.seed,
                    *map(_spreadsheet_text, how),
                    *map(row.figures.get, differences),
                ]
            )
        return text.getvalue()

    def _text(self, style: str, escape: Callable[[str], str]) -> str:
        parts = [_padded(self._scores(), style, escape)]
        if cells := self._differences():
            parts += [escape(self._caption()), _padded(cells, style, escape)]
        return "\n\n".join([*parts, escape(self._note())]) + "\n"

    def _scores(self) -> _Cells:
        return _cells(self.rows, len(_TEXT_COLUMNS), _FIGURE_COLUMNS)

    def _differences(self) -> _Cells:
        names = _figure_names(_DIFFERENCE_COLUMNS)
        rows = [row for row in self.rows if row.figures.keys() & names]
        return _cells(rows, 2, _DIFFERENCE_COLUMNS) if rows else []

    def _caption(self) -> str:
        return printable(f"Paired differences: each method minus {self.rows[0].method}.")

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
            root / "comparison-differences.tex": Table.latex_differences,
        }
        self._marker = self.runs / "made-by-mmcrmot.txt"
        if not self._marker.exists():
            for path in filter(Path.exists, self._files):
                raise InputError(f"{path} was not made by mmcrmot; choose another folder")

    def save(self, table: Table) -> None:
        write_text(self._marker, "mmcrmot replaces the comparison tables beside this folder.\n")
        for path, render in self._files.items():
            write_text(path, render(table))


def _figure_names(columns: _Columns) -> list[str]:
    return [name for _, cell in columns for name in re.findall(r"{(\w+)", cell)]


def _cells(rows: Sequence[Row], text_columns: int, figures: _Columns) -> _Cells:
    """The titles, then the rows. A column with no figure is left out."""
    columns = [[title, *(_figure(cell, row) for row in rows)] for title, cell in figures]
    columns = [column for column in columns if set(column[1:]) - {"-", "0", "0 of 0"}]
    names = [text[:text_columns] for text in (_TEXT_COLUMNS, *map(_names, rows))]
    return [[*map(printable, text), *rest] for text, *rest in zip(names, *columns, strict=True)]


def _sides(cells: _Cells) -> list[str]:
    return ["left" if title in _TEXT_COLUMNS else "right" for title in cells[0]]


def _padded(cells: _Cells, style: str, escape: Callable[[str], str]) -> str:
    titles, *body = [[*map(escape, line)] for line in cells]
    return tabulate(body, titles, style, disable_numparse=True, colalign=_sides(cells))


def _tabular(cells: _Cells, comment: str) -> str:
    titles, *body = [" & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in cells]
    columns = "".join(side[0] for side in _sides(cells))
    lines = [f"% {comment}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", titles]
    return "\n".join([*lines, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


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
