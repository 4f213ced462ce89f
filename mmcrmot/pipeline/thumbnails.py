"""The best crops of any tracks, whatever made them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mmcrmot.io.thumbnails import ThumbnailStore
from mmcrmot.io.video.frames import FrameReader, with_pixel_aspect
from mmcrmot.pipeline.crop_encoding import Cropper, cut_crops
from mmcrmot.progress import progress
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.boxes import crop_box
from mmcrmot.structures.straightening import straight_rows, straight_scene
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.sampling.pickers import BestCrops


def best_crops(
    scene: Scene,
    tracks: Tracks,
    store: ThumbnailStore,
    cut: Cropper = crop_box,
) -> Iterator[tuple[int, np.ndarray]]:
    """Rows of `tracks` with their upright RGB crops. After the last one, `store` holds them all."""
    scene = Scene(tuple(map(with_pixel_aspect, scene.views)))
    tracks = replace(straight_rows(scene, tracks), sources=np.arange(len(tracks)))
    picked = BestCrops().pick(straight_scene(scene), tracks)
    with store.writing() as add, progress("Cropping", len(picked), "crop") as advance:
        for view, of_view in group_rows(tracks.views[picked]):
            rows = picked[of_view]
            with FrameReader(scene.views[view]) as reader:
                for at, crop in cut_crops(reader, tracks.frames[rows], tracks.boxes[rows], cut):
                    row = int(rows[at])
                    add(tracks.ids[row], view, int(tracks.frames[row]), crop)
                    yield row, crop
                    advance(1)
