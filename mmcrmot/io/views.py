"""Open videos and image folders as views, and read their frames."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from mmcrmot.io.frames import FrameReader, read_frames
from mmcrmot.io.image_folder import open_image_folder
from mmcrmot.io.pictures import as_rate
from mmcrmot.io.video_index import open_video
from mmcrmot.structures import Scene, View
from mmcrmot.structures.scene import check_view_count

__all__ = ["FrameReader", "open_scene", "open_view", "read_frames"]


def open_view(source: str | Path, fps: float | Fraction | None = None) -> View:
    """Open a video file, a folder of images or a MOTChallenge sequence folder.

    `fps` times a folder; without it the rate is that of its seqinfo.ini, else 25. A video keeps
    its own times. Only the first picture is decoded.
    """
    path = Path(source)
    rate = None if fps is None else as_rate(fps, "fps")
    return open_image_folder(path, rate) if path.is_dir() else open_video(path, rate)


def open_scene(sources: Sequence[str | Path], fps: float | Fraction | None = None) -> Scene:
    """Open each source as a view. They are taken to start at the same moment."""
    check_view_count(len(sources))
    return Scene(tuple(open_view(source, fps) for source in sources))
