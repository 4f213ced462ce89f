"""What videos and image folders have in common: size limits and the default rate."""

from fractions import Fraction
from pathlib import Path

from mmcrmot.errors import InputError

DEFAULT_RATE = Fraction(25)
MAX_RATE = 10_000
MAX_SIDE = 16384
MAX_MEGAPIXELS = 80
SIZE_LIMIT = f"the limit is {MAX_SIDE} pixels a side and {MAX_MEGAPIXELS} megapixels"


def check_frame_size(source: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_MEGAPIXELS * 1e6:
        raise InputError(f"{source} is {width}x{height}; {SIZE_LIMIT}, so scale it down")


def as_rate(rate: float | str | Fraction, origin: str) -> Fraction:
    """Frames per second as a fraction. `origin` names the setting in the error."""
    try:
        if Fraction(1, 3600) <= Fraction(rate) <= MAX_RATE:
            return Fraction(rate).limit_denominator(10_000)
    except ValueError, OverflowError, ZeroDivisionError:
        pass
    raise InputError(f"{origin} is {rate}; a frame rate is a number from 1/3600 to {MAX_RATE}")
