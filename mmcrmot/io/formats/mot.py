"""MOTChallenge box files: one view per file, rows of `frame,id,left,top,width,height[,score]`."""

import re
import warnings
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.atomic import atomic_path
from mmcrmot.io.formats.box_table import BoxTable, read_table
from mmcrmot.structures import Detections, Tracks
from mmcrmot.structures.boxes import box_areas, box_sizes, xywh_to_xyxy, xyxy_to_xywh
from mmcrmot.structures.scene import MAX_VIEWS

BOX_FORMATS = ("xywh", "xyxy")
_CONFIDENT_SCORE = 0.5
_ROW = "%d,%d,%.2f,%.2f,%.2f,%.2f,%.4f,-1,-1,-1\n"
_ROWS_PER_WRITE = 50_000

ImageSize = tuple[int, int]  # width, height


def read_tracks(
    path: str | Path, view: int = 0, box_format: str = "xywh", image_size: ImageSize | None = None
) -> Tracks:
    """A track or ground-truth file, ordered by frame and id.

    A box with no area or outside the image is reported and kept; a negative size becomes zero.

    Args:
        view: the view that the rows belong to, from 0.
        box_format: "xywh" (left, top, width, height) or "xyxy" (left, top, right, bottom).
        image_size: width and height, if known, to report boxes beyond the right or bottom edge.
    """
    return _ordered_tracks(read_table(Path(path)), view, box_format, image_size)[0]


def read_classed_tracks(
    path: Path, view: int = 0, image_size: ImageSize | None = None
) -> tuple[Tracks, np.ndarray]:
    """As `read_tracks`, with each row's MOTChallenge class; 0 if the file has no classes."""
    table = read_table(path)
    tracks, order = _ordered_tracks(table, view, "xywh", image_size)
    return tracks, table.classes()[order]


def _ordered_tracks(
    table: BoxTable, view: int, box_format: str, image_size: ImageSize | None
) -> tuple[Tracks, np.ndarray]:
    """The tracks, and the table's row for each of theirs."""
    tracks = _to_tracks(table, view, box_format, image_size)
    order = np.lexsort((tracks.ids, tracks.frames))
    tracks = tracks[order]
    repeats = np.flatnonzero((np.diff(tracks.frames) == 0) & (np.diff(tracks.ids) == 0))
    if len(repeats):
        at = repeats[0]
        first, second = table.lines[order[at : at + 2]]
        hint = "; is this a detection file?" if tracks.ids[at] == -1 else ""
        raise InputError(
            f"{table.path}, line {second}: id {tracks.ids[at]} occurs twice in frame "
            f"{tracks.frames[at]}, first on line {first}{hint}"
        )
    return tracks, order


def read_regions(path: str | Path, view: int = 0) -> Tracks:
    """Boxes whose ids mean nothing and may repeat, such as ignore boxes."""
    return _to_tracks(read_table(Path(path)), view, "xywh", None)


def read_detections(
    path: str | Path, view: int = 0, image_size: ImageSize | None = None
) -> Detections:
    """A detection file, ordered by frame and falling score. Its id column is not used.

    A box with no area is reported and dropped, since there is nothing to look at. A box is
    confident from a score of 0.5, or always if the file has no scores.
    """
    rows = _to_tracks(read_table(Path(path)), view, "xywh", image_size)
    rows = rows[box_areas(rows.boxes) > 0]
    rows = rows[np.lexsort((*rows.boxes.T, -rows.scores, rows.frames))]
    confident = rows.scores >= _CONFIDENT_SCORE
    if len(rows) and not confident.any():
        warnings.warn(
            f"{path}: no score reaches {_CONFIDENT_SCORE}, so no detection can start a track",
            InputWarning,
            stacklevel=2,
        )
    return Detections.build(view, rows.frames, rows.boxes, rows.scores, confident)


def write_tracks(path: str | Path, tracks: Tracks, view: int | None = None) -> None:
    """Write one view's tracks, ordered by frame and id. The file appears whole or not at all."""
    if view is None and (tracks.views != tracks.views[:1]).any():
        raise ValueError("a track file holds one view; pass tracks.in_view(view)")
    with atomic_path(Path(path)) as partial, partial.open("w", newline="\n") as file:
        for window in tracks.parts():
            own = (window if view is None else window.in_view(view)).sorted()
            for start in range(0, len(own), _ROWS_PER_WRITE):
                rows = own[start : start + _ROWS_PER_WRITE]
                cells = np.c_[rows.frames, rows.ids, xyxy_to_xywh(rows.boxes), rows.scores]
                file.write(_ROW * len(rows) % tuple(cells.ravel().tolist()))


def view_files(folder: str | Path) -> dict[int, Path]:
    """The folder's `viewK.txt` files, in any letter case, by view from 0, in ascending order."""
    try:
        paths = sorted(Path(folder).iterdir())
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None
    files: dict[int, Path] = {}
    for path in paths:
        if match := re.fullmatch(r"view([0-9]+)\.txt", path.name, re.IGNORECASE):
            view = int(match[1]) - 1
            if not 0 <= view < MAX_VIEWS:
                raise InputError(f"{path}: views are numbered from 1 to {MAX_VIEWS}")
            if view in files:
                raise InputError(f"{files[view]} and {path.name} are the same view; remove one")
            files[view] = path
    return dict(sorted(files.items()))


def _to_tracks(table: BoxTable, view: int, box_format: str, image_size: ImageSize | None) -> Tracks:
    if box_format not in BOX_FORMATS:
        raise InputError(f"the box format must be xywh or xyxy, not {box_format!r}")
    boxes = table.values[:, 2:6].copy()
    if box_format == "xywh":
        if _looks_like_corners(boxes):
            warnings.warn(
                f"{table.path} seems to hold right and bottom in place of width and height",
                InputWarning,
                stacklevel=2,
            )
        boxes = xywh_to_xyxy(boxes)

    flat = (box_sizes(boxes) <= 0).any(axis=1)
    if flat.any():
        warnings.warn(
            f"{table.locate(flat)}: the box has zero or negative size, so it matches nothing",
            InputWarning,
            stacklevel=2,
        )
        boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2])
    outside = ((boxes[:, 2:] <= 0) | (boxes[:, :2] >= (image_size or np.inf))).any(axis=1) & ~flat
    if outside.any():
        warnings.warn(
            f"{table.locate(outside)}: the box lies outside the image; it is kept as it is",
            InputWarning,
            stacklevel=2,
        )

    scores = table.values[:, 6:].ravel()
    unscored = (scores == -1).all()  # MOTChallenge's filler, or no such column
    return Tracks.build(
        view, table.values[:, 0], table.values[:, 1], boxes, 1.0 if unscored else scores
    )


def _looks_like_corners(numbers: np.ndarray) -> bool:
    """Whether the last two numbers always exceed the first two, and move along with them."""
    starts, ends = numbers[:, :2], numbers[:, 2:]
    if len(numbers) < 2 or (ends <= starts).any():
        return False
    return bool((ends - starts).var(axis=0).sum() < ends.var(axis=0).sum() / 4)
