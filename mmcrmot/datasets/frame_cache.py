"""A video's frames saved as images, because training reads them in random order."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from mmengine.logging import print_log
from PIL import Image

from mmcrmot.io.cache import ensure_cached
from mmcrmot.io.digests import path_digest, value_digest
from mmcrmot.io.video.frames import FrameReader, read_frames
from mmcrmot.io.video.image_folder import read_image
from mmcrmot.structures import View


class FrameCache:
    """Seeking in a compressed video decodes up to hundreds of frames for each one that is wanted.

    Args:
        folder: where a video's frames are saved, at once. Without it they are decoded each time.
    """

    def __init__(self, view: View, folder: str | None) -> None:
        self.view = view
        self._folder: Path | None = None
        if folder is None or view.images:
            return
        key = value_digest(path_digest(view.source), view.stream, view.width, view.height)
        self._folder = Path(folder, key[:32])
        numbers = range(view.first_frame, view.last_frame + 1)
        if missing := [n for n in numbers if not (self._folder / _name(n)).exists()]:
            print_log(f"Saving {len(missing)} frames of {view.source} in {self._folder}", "current")
            with FrameReader(view) as reader:
                for number in missing:
                    _saved(self._folder, number, reader.read)

    def read(self, numbers: Iterable[int]) -> list[np.ndarray]:
        """RGB frames, for increasing frame numbers. One whose file is damaged is saved again."""
        if self._folder is None:
            return list(read_frames(self.view, numbers))
        return [read_image(_saved(self._folder, number, self._decode)) for number in numbers]

    def _decode(self, number: int) -> np.ndarray:
        (image,) = read_frames(self.view, [number])
        return image


def _name(number: int) -> str:
    return f"{number:06d}.jpg"


def _saved(folder: Path, number: int, decode: Callable[[int], np.ndarray]) -> Path:
    def save(scratch: Path) -> None:
        image = Image.fromarray(decode(number))
        image.save(scratch / _name(number), quality=95, subsampling="4:4:4")

    ensure_cached([path := folder / _name(number)], save)
    return path
