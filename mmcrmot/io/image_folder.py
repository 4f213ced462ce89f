"""A folder of images as a view."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.pictures import DEFAULT_RATE, SIZE_LIMIT, as_rate, check_frame_size
from mmcrmot.io.text import read_text
from mmcrmot.structures import View

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
MOT_IMAGE_FOLDER = "img1"


def open_image_folder(folder: Path, rate: Fraction | None) -> View:
    """The folder's images in numeric order, as frames 1, 2, 3... Only the first is decoded."""
    if (folder / MOT_IMAGE_FOLDER).is_dir():
        folder = folder / MOT_IMAGE_FOLDER
    names = _list_frames(folder)
    rate = rate or _seqinfo_rate(folder) or DEFAULT_RATE
    height, width = read_image(folder / names[0]).shape[:2]
    timestamps = np.arange(len(names)) / float(rate)
    return View(folder, width, height, rate, timestamps, images=tuple(names))


def read_image(path: Path) -> np.ndarray:
    """Upright RGB, (H, W, 3) uint8."""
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
        names = [
            path.name
            for path in folder.iterdir()
            if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
        ]
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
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
