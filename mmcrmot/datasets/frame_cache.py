"""Videos as folders of images, because training reads frames in random order."""

from dataclasses import replace
from pathlib import Path

from mmengine.logging import print_log
from PIL import Image

from mmcrmot.io.atomic import atomic_path
from mmcrmot.io.digests import path_digest
from mmcrmot.io.views import read_frames
from mmcrmot.structures import View


def as_image_folder(view: View, cache: Path) -> View:
    """The same view, read from images. A video's frames are saved under `cache` the first time.

    Seeking in a compressed video decodes up to hundreds of frames for each one that is wanted.
    """
    if view.images:
        return view
    folder = cache / path_digest(view.source)[:32]
    names = {number: f"{number:06d}.jpg" for number in range(view.first_frame, view.last_frame + 1)}
    if missing := [number for number, name in names.items() if not (folder / name).exists()]:
        print_log(f"Saving {len(missing)} frames of {view.source} in {folder}", "current")
        for number, image in zip(missing, read_frames(view, missing), strict=True):
            with atomic_path(folder / names[number]) as partial:
                Image.fromarray(image).save(partial, "JPEG", quality=95, subsampling="4:4:4")
    return replace(view, source=folder, images=tuple(names.values()))
