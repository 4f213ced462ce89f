"""Where each view and the caption go in a mosaic."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from mmcrmot.visualization.boxes import id_tag
from mmcrmot.visualization.colours import BACKGROUND, TEXT, Colour
from mmcrmot.visualization.lettering import draw_text, text_width, wrap
from mmcrmot.visualization.surfaces import even

# With a one-line caption the whole fits a 1920x1080 screen.
MAX_WIDTH, MAX_HEIGHT = 1920, 1000
MIN_WIDTH = 720  # leaves a caption room beside a narrow or tiny view
GAP = 4
NOBODY = "Nobody matches"
_NOTE: Colour = (255, 184, 77)


@dataclass(frozen=True)
class Tile:
    """A view's place, in even pixels from the top left of the area under the caption."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class Layout:
    width: int
    height: int
    tiles: tuple[Tile, ...]


def arrange(sizes: Sequence[tuple[float, float]]) -> Layout:
    """Views of these displayed sizes, in order, in the centred rows that show them largest.

    All tiles have one height. Views are enlarged only to match each other or fill `MIN_WIDTH`.
    """
    aspects = [width / height for width, height in sizes]

    def height_to_fit(rows: list[list[float]], width: int) -> float:
        across = min((width - GAP * (len(row) - 1)) / sum(row) for row in rows)
        return min(across, (MAX_HEIGHT - GAP * (len(rows) - 1)) / len(rows))

    choices = [
        [aspects[start : start + columns] for start in range(0, len(aspects), columns)]
        for columns in range(1, len(aspects) + 1)
    ]
    rows = max(choices, key=lambda rows: height_to_fit(rows, MAX_WIDTH))
    natural = max(height_to_fit(rows, MIN_WIDTH), *(height for _, height in sizes))
    height = _even_below(min(natural, height_to_fit(rows, MAX_WIDTH)))

    widths = [[_even_below(aspect * height + 0.01) for aspect in row] for row in rows]
    spans = [sum(row) + GAP * (len(row) - 1) for row in widths]
    total = max(MIN_WIDTH, *spans)
    tiles = []
    for number, (row, span) in enumerate(zip(widths, spans, strict=True)):
        left = even((total - span) / 2)
        for width in row:
            tiles.append(Tile(left, number * (height + GAP), width, height))
            left += width + GAP
    return Layout(total, len(rows) * (height + GAP) - GAP, tuple(tiles))


def _even_below(value: float) -> int:
    return max(2, int(value) // 2 * 2)


def render_header(caption: str, ids: Sequence[int], width: int) -> np.ndarray:
    """(H, width, 3) RGB of even height: the caption, and to its right who is shown."""
    size = round(min(max(width / 50, 20), 34))
    margin, line_height = round(size * 0.55), round(size * 1.3)
    legend = _render_legend(ids, even(size * 1.05), width // 3)
    room = width - legend.width - 4 * margin
    lines = wrap(caption, size, room, max_lines=4)
    height = even(max(len(lines), 1) * line_height + 2 * margin - size * 0.1)
    header = Image.new("RGB", (width, height), BACKGROUND)
    for number, line in enumerate(lines):
        baseline = round(margin + size * 0.95) + number * line_height
        draw_text(header, margin + 2, baseline, line, size, TEXT)
    corner = even(width - margin - legend.width), even((height - legend.height) / 2)
    header.paste(legend, corner)
    return np.asarray(header)


def _render_legend(ids: Sequence[int], height: int, max_width: int) -> Image.Image:
    """A tag for each id; a count if they do not fit; a note if there are none."""
    tags = [id_tag(identity, height) for identity in ids[: max_width // height + 1]]
    width = sum(tag.width + GAP for tag in tags) - GAP
    if 0 < width <= max_width:
        legend = Image.new("RGB", (width, height), BACKGROUND)
        left = 0
        for tag in tags:
            legend.paste(Image.fromarray(tag.render()), (left, 0))
            left += tag.width + GAP
        return legend
    text, colour = (f"{len(ids)} people", TEXT) if ids else (NOBODY, _NOTE)
    size = round(height * 0.72)
    legend = Image.new("RGB", (even(text_width(text, size) + 2), height), BACKGROUND)
    draw_text(legend, 0, round(height * 0.76), text, size, colour)
    return legend
