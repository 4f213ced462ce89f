"""A folder of images as a view."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.text import read_text
from mmcrmot.io.video.limits import DEFAULT_RATE, SIZE_LIMIT, as_rate, check_frame_size
from mmcrmot.io.video.sources import choosing, file_status
from mmcrmot.structures import View

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
MOT_IMAGE_FOLDER = "img1"
_ALL_SERIES = "all"
_SERIES_SHOWN = 4
# A camera's number and a picture's size belong to the name of a series. Other numbers count frames.
_NUMBER = re.compile(
    r"(?P<label>(?<![a-z])(?:cam|camera|ch|channel|view)\d{1,2}(?!\d)|\d+x\d+)|\d+", re.IGNORECASE
)


def open_image_folder(folder: Path, rate: Fraction | None, series: str | None = None) -> View:
    """The folder's images in numeric order, as frames 1, 2, 3... Only the first is decoded."""
    if (folder / MOT_IMAGE_FOLDER).is_dir():
        folder = folder / MOT_IMAGE_FOLDER
    names = _choose_series(folder, _list_frames(folder), series)
    rate = rate or _seqinfo_rate(folder) or DEFAULT_RATE
    height, width = read_image(folder / names[0]).shape[:2]
    timestamps = np.arange(len(names)) / float(rate)
    return View(folder, width, height, rate, timestamps, images=tuple(names))


def read_image(path: Path) -> np.ndarray:
    """Upright RGB, (H, W, 3) uint8."""
    file_status(path)
    with _open_image(path) as image:
        check_frame_size(path, *image.size)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode[0] in "IF":  # deep grey, which Pillow would clip and not scale
            grey = np.asarray(image)
            if image.mode == "F" or grey.min() < 0 or grey.max() >= 2**16:
                raise InputError(f"{path} has 32-bit or signed pixels; save it with 8 or 16 bits")
            image = Image.fromarray((grey >> 8).astype(np.uint8))
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


@contextmanager
def _open_image(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path} is too large; {SIZE_LIMIT}") from None
    except Exception as error:  # Pillow's readers raise many kinds for a damaged file
        reason = getattr(error, "strerror", None) or "it is damaged or not an image"
        raise InputError(f"cannot read {path}: {reason}") from None


def _list_frames(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            images = [
                entry
                for entry in entries
                if entry.name.lower().endswith(IMAGE_SUFFIXES) and not entry.name.startswith(".")
            ]
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    for entry in images:
        if not entry.is_file():
            file_status(Path(entry))  # says what it is instead
    names = [entry.name for entry in images]
    if not names:
        raise InputError(
            f"{folder} holds no images; give each camera as a video file or a folder of frames"
        )
    numbered = [name for name in names if re.search(r"\d", name)]
    if 0 < len(numbered) < len(names):
        strays = sorted(set(names) - set(numbered))
        message = f"{folder}: left out {len(strays)} image(s) with no number, such as {strays[0]}"
        warnings.warn(message, InputWarning, stacklevel=2)
    return sorted(numbered or names, key=_numeric_order)


def _choose_series(folder: Path, names: list[str], choice: str | None) -> list[str]:
    """The names of one series: those that differ only in their numbers.

    Names of several patterns need no choice as long as their numbers count on from one to the next.
    """
    if choice == _ALL_SERIES:
        return names
    series = [_NUMBER.sub(lambda found: found["label"] or "N", name) for name in names]
    counts = Counter(series)
    if choice in counts:
        return [name for name, own in zip(names, series, strict=True) if own == choice]
    if choice is None and (len(counts) == 1 or _count_on(names, series)):
        return names
    cause = f"holds {len(counts)} image series" if choice is None else f"has no series {choice}"
    options = [
        f"{choosing(folder, name)} ({count} images)"
        for name, count in counts.most_common(_SERIES_SHOWN)
    ]
    raise InputError(
        f"{folder} {cause}; name one as the view: {' or '.join(options)}; "
        f"{choosing(folder, _ALL_SERIES)} takes every image"
    )


def _count_on(names: list[str], series: list[str]) -> bool:
    """Whether the numbers increase wherever the series changes."""
    numbers = (
        [int(found[0]) for found in _NUMBER.finditer(name) if not found["label"]] for name in names
    )
    return all(
        one == other or earlier < later or not (earlier or later)
        for (one, earlier), (other, later) in pairwise(zip(series, numbers, strict=True))
    )


def _numeric_order(name: str) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _seqinfo_rate(folder: Path) -> Fraction | None:
    """`frameRate` of the seqinfo.ini among the images or, as MOTChallenge has it, one level up."""
    for path in (folder / "seqinfo.ini", folder.absolute().parent / "seqinfo.ini"):
        if path.is_file():
            setting = re.search(r"^\s*frameRate[ \t]*[=:][ \t]*(\S+)", read_text(path), re.M | re.I)
            if setting:
                return as_rate(setting[1], f"frameRate in {path}")
    return None
