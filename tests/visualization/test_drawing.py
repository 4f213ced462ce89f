import itertools

import numpy as np
import pytest

from mmcrmot.visualization import colour_of, draw_boxes
from mmcrmot.visualization.layout import MAX_HEIGHT, MAX_WIDTH, arrange, render_header
from mmcrmot.visualization.lettering import text_width, wrap


def test_colours_are_distinct():
    assert len({colour_of(identity) for identity in range(-5, 251)}) == 256
    first = np.array([colour_of(identity) for identity in range(1, 11)])
    assert min(np.abs(a - b).max() for a, b in itertools.combinations(first, 2)) > 60


def test_a_box_is_outlined_and_tagged_on_a_copy():
    image = np.zeros((101, 121, 3), np.uint8)
    drawn = draw_boxes(image, [[20, 30, 60, 90]], [7])
    assert not image.any()
    for row, column in [(60, 20), (60, 59), (30, 50), (89, 40), (17, 20)]:
        assert tuple(drawn[row, column]) == colour_of(7)
    assert not drawn[32:88, 22:58].any()


def test_boxes_at_and_past_the_edges():
    image = np.zeros((41, 31, 3), np.uint8)
    unseen = [[-30, 5, -2, 20], [40, 50, 60, 70], [np.nan] * 4, [9, 9, 5, 5]]
    assert not draw_boxes(image, unseen, range(4)).any()
    assert not draw_boxes(image, [], []).any()
    assert draw_boxes(image, [[-1e9, -1e9, 1e9, 1e9]], [123456789])[30, 0].any()


@pytest.mark.parametrize("seed", range(20))
def test_tiles_fit_keep_their_shape_and_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(200, 2000, (rng.choice([1, 2, 3, 5, 9, 64]), 2)).tolist()
    layout = arrange(sizes)
    assert layout.width <= MAX_WIDTH and layout.height <= MAX_HEIGHT
    cover = np.zeros((layout.height, layout.width), np.uint8)
    for (width, height), tile in zip(sizes, layout.tiles, strict=True):
        assert tile.width == pytest.approx(tile.height * width / height, abs=2)
        assert not (tile.left | tile.top | tile.width | tile.height) % 2
        cover[tile.top : tile.top + tile.height, tile.left : tile.left + tile.width] += 1
    assert np.count_nonzero(cover) == sum(tile.width * tile.height for tile in layout.tiles)


@pytest.mark.parametrize("text", ["a man in a red coat " * 4, "穿红色衣服的人" * 10, "x" * 70])
def test_wrapping_loses_nothing_unless_it_says_so(text):
    lines = wrap(text, 20, 300, max_lines=9)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    cut = wrap(text, 20, 300, max_lines=2)
    assert len(cut) == 2 and cut[-1].endswith("…")
    assert max(text_width(line, 20) for line in lines + cut) <= 300


@pytest.mark.parametrize(
    "caption", ["=1 <b>'\"%{x}\\", "😀 红 שלום é", "a\0\n\udcff\u202eb", "w" * 9999], ids=range(4)
)
def test_any_caption_is_drawn(caption):
    header = render_header(caption, [1], 720)
    assert header.shape[1] == 720 and len(header) % 2 == 0 and len(header) < 140
    assert header[:, :600].max() > 200


@pytest.mark.parametrize("ids", [[], [4], list(range(500))])
def test_the_header_says_who_is_shown(ids):
    header = render_header("", ids, 720)
    assert header[:, 480:].max() > 200
    assert (header == colour_of(4)).all(axis=2).any() == (ids == [4])
