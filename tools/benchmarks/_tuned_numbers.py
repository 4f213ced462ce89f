"""Association's tuned numbers, found in the syntax tree."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Not association: frame sampling, crop and row selection, the published methods, and lighting.
_OTHER_JOBS = {"schedulers", "pickers", "frame_selectors", "identity_selector"}
_OTHER_JOBS |= {"mvmhat", "deepsort", "lighting"}
_OPTIONS = {"max_gap", "max_offset", "memory"}
_GUARD = 1e-3  # smaller floats only prevent a division by zero


@dataclass(frozen=True)
class Number:
    """A literal. `kind` is "constant", or inside a function "float" or "integer"."""

    path: Path
    line: int
    columns: tuple[int, int]
    value: float
    kind: str


def find_numbers(package: Path) -> Iterator[Number]:
    """Every number in a module constant or in `world.py`, and the others that can be tuned.

    Elsewhere, that leaves out the floats 0 and 1, guards against division by zero, the defaults of
    documented options, and the integers 0, 1 and 2.
    """
    for path in sorted([*package.glob("tracking/**/*.py"), *package.glob("ops/*.py")]):
        if not _OTHER_JOBS & {path.stem, path.parent.name}:
            yield from _numbers(path, ast.parse(path.read_text()), False)


def _numbers(path: Path, node: ast.AST, in_code: bool) -> Iterator[Number]:
    if isinstance(node, ast.arguments) and _OPTIONS & {each.arg for each in node.args}:
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        value, columns = node.value, (node.col_offset, node.end_col_offset or 0)
        if isinstance(value, bool):
            return
        if not in_code:
            yield Number(path, node.lineno, columns, value, "constant")
        elif isinstance(value, float) and value >= _GUARD and value != 1:
            yield Number(path, node.lineno, columns, value, "float")
        elif value > 2:
            yield Number(path, node.lineno, columns, value, "integer")
    is_code = isinstance(node, ast.FunctionDef | ast.ClassDef) and path.stem != "world"
    for child in ast.iter_child_nodes(node):
        yield from _numbers(path, child, in_code or is_code)
