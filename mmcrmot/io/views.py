"""Open videos and image folders as views, and read their frames."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.video.frame_table import index_video, open_video
from mmcrmot.io.video.frames import FrameReader, read_frames
from mmcrmot.io.video.image_folder import open_image_folder
from mmcrmot.io.video.limits import as_rate
from mmcrmot.io.video.sources import split_source
from mmcrmot.structures import Scene, View
from mmcrmot.structures.scene import check_view_count

__all__ = ["FrameReader", "open_scene", "open_view", "read_frames"]


def open_view(source: str | Path, fps: float | Fraction | None = None) -> View:
    """Open a video file, a folder of images or a MOTChallenge sequence folder.

    `cam.mkv#1` chooses one of a file's video tracks, and `frames#N-capture.jpg` one of a folder's
    image series.

    `fps` times a folder; without it the rate is that of its seqinfo.ini, else 25. A video keeps
    its own times. Only the first picture is decoded.
    """
    path, choice = split_source(source)
    rate = None if fps is None else as_rate(fps, "fps")
    return (open_image_folder if path.is_dir() else open_video)(path, rate, choice)


def open_scene(
    sources: Sequence[str | Path],
    fps: float | Fraction | None = None,
    rate: Sequence[float | Fraction] | float | Fraction | None = None,
) -> Scene:
    """Open each source as a view. They are taken to start at the same moment.

    `fps` times the views that carry no times. `rate` is the true frame rate of each view, or of
    all, and overrules any other. Either is reported if it has no effect.
    """
    check_view_count(len(sources))
    rates = _true_rates(rate, len(sources))
    views = [open_view(source, fps) for source in sources]
    if fps is not None and rates:
        _warn("--fps has no effect, because --rate overrules it")
    elif fps is not None and all(map(_has_own_times, views)):
        _warn("--fps has no effect, because the videos carry their own times; --rate re-times them")
    if not rates:
        return Scene(tuple(views))
    if fps is None and rates == [view.frame_rate for view in views]:
        _warn("--rate has no effect, because the views already run at that rate")
    return Scene(tuple(map(_retimed, views, rates, strict=True)))


def _true_rates(
    rate: Sequence[float | Fraction] | float | Fraction | None, count: int
) -> list[Fraction]:
    given = [] if rate is None else np.atleast_1d(np.asarray(rate, object)).tolist()
    if len(given) not in (0, 1, count):
        raise InputError(
            f"--rate has {len(given)} values for {count} view(s); give one for each, or one for all"
        )
    return [as_rate(value, "--rate") for value in given] * (count if len(given) == 1 else 1)


def _has_own_times(view: View) -> bool:
    return not view.images and index_video(view.source, view.stream).timestamps is not None


def _retimed(view: View, rate: Fraction) -> View:
    """The view on a faster or slower clock. Uneven steps between frames keep their proportions."""
    return replace(
        view, frame_rate=rate, timestamps=view.timestamps * float(view.frame_rate / rate)
    )


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)
