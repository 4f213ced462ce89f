from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from media import number_of, numbered_frames, write_images
from PIL import ExifTags, Image

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.views import open_view, read_frames


@pytest.mark.parametrize("name", ["{}.jpg", "cam2_{}.JPG", "{:06d}.png"])
def test_numeric_order_without_strays(tmp_path, name):
    write_images(tmp_path, numbered_frames(12), name)
    for stray in ("Thumbs.db", ".DS_Store", "._1.jpg"):
        (tmp_path / stray).write_text("stray")
    view = open_view(tmp_path)
    assert (view.first_frame, len(view), view.frame_rate) == (1, 12, 25)
    assert [number_of(image) for image in read_frames(view, range(1, 13))] == list(range(1, 13))


def test_an_image_without_a_number_is_left_out(tmp_path):
    write_images(tmp_path, numbered_frames(2))
    write_images(tmp_path, numbered_frames(1), "cover.jpg")
    with pytest.warns(InputWarning, match=r"cover\.jpg"):
        assert len(open_view(tmp_path)) == 2


def test_the_rate_comes_from_fps_then_seqinfo(tmp_path):
    write_images(tmp_path / "img1", numbered_frames(3))
    (tmp_path / "seqinfo.ini").write_text("\ufeff[Sequence]\r\nframeRate=14\r\n", encoding="utf-8")
    assert open_view(tmp_path).frame_rate == open_view(tmp_path / "img1").frame_rate == 14
    view = open_view(tmp_path, fps=29.97)
    assert view.frame_rate == Fraction(2997, 100)
    np.testing.assert_allclose(view.timestamps, np.arange(3) / 29.97)


@pytest.mark.parametrize("fps", [0, -5, float("nan"), float("inf")])
def test_a_bad_rate_is_refused(tmp_path, fps):
    with pytest.raises(InputError, match="frame rate"):
        open_view(write_images(tmp_path, numbered_frames(1)), fps)


@pytest.mark.parametrize("first", [0, 372])
def test_a_view_may_start_at_any_frame(tmp_path, first):
    view = replace(open_view(write_images(tmp_path, numbered_frames(5))), first_frame=first)
    assert number_of(next(read_frames(view, [first]))) == 1
    assert number_of(next(read_frames(view.clip(first + 2, first + 4), [first + 3]))) == 4


def test_exif_orientation_is_applied(tmp_path):
    upright = numbered_frames(5)[-1]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "1.jpg", exif=exif)
    view = open_view(tmp_path)
    assert (view.width, view.height) == (64, 48)
    np.testing.assert_allclose(next(read_frames(view, [1])), upright, atol=8)


def test_grey_deep_and_transparent_images_become_rgb(tmp_path):
    Image.new("L", (8, 6), 100).save(tmp_path / "1.png")
    Image.new("I;16", (8, 6), 100 * 256).save(tmp_path / "2.png")
    Image.new("RGBA", (8, 6), (100, 100, 100, 255)).save(tmp_path / "3.png")
    images = list(read_frames(open_view(tmp_path), [1, 2, 3]))
    np.testing.assert_array_equal(images, np.full((3, 6, 8, 3), 100, np.uint8), strict=True)


@pytest.mark.parametrize("pixel", [np.float32(0.4), np.int32(2**20), np.int32(-5)])
def test_pixels_of_unknown_range_are_refused(tmp_path, pixel):
    Image.fromarray(np.full((6, 8), pixel)).save(tmp_path / "1.tif")
    with pytest.raises(InputError, match="8 or 16 bits"):
        open_view(tmp_path)


def test_a_damaged_header_is_named(tmp_path):
    (tmp_path / "1.ppm").write_bytes(b"P6 8 x6 255 ")
    with pytest.raises(InputError, match=r"1\.ppm: it is damaged"):
        open_view(tmp_path)


def test_bad_folders_and_images_are_named(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        open_view(tmp_path)
    write_images(tmp_path, numbered_frames(2), "{}.jpg")
    write_images(tmp_path, numbered_frames(1, 32, 32), "{}.jpg", first=3)
    (tmp_path / "2.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:-30])
    view = open_view(tmp_path)
    with pytest.raises(InputError, match=r"2\.jpg: it is damaged"):
        next(read_frames(view, [2]))
    with pytest.raises(InputError, match=r"3\.jpg is 32x32"):
        next(read_frames(view, [3]))


def test_the_size_limit_is_named(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "1.png")
    with pytest.raises(InputError, match="80 megapixels"):
        open_view(tmp_path)
