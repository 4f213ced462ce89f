"""Make poor copies of labelled scenes, to test and calibrate on.

OUT/half has half the width and height. OUT/dark has half the brightness, and H.264 at CRF 35.
"""

import argparse
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from _videos import write_video

from mmcrmot.datasets.own_scenes import OwnScenes
from mmcrmot.errors import InputError
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.io.views import read_frames
from mmcrmot.terminal import short_errors

HALVE = partial(cv2.resize, dsize=None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
#: What happens to a picture, the factor for its boxes, and the CRF.
KINDS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], float, int]] = {
    "half": (HALVE, 0.5, 20),
    "dark": (lambda image: image >> 1, 1.0, 35),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", help="a folder of labelled scenes")
    parser.add_argument("out", type=Path, help="a new folder")
    args = parser.parse_args()
    if args.out.exists():
        raise InputError(f"{args.out} exists; name a new folder")
    for labelled in OwnScenes(args.scenes).labelled_scenes():
        for kind, (spoil, scale, crf) in KINDS.items():
            folder = args.out / kind / labelled.name
            boxes = {"gt": labelled.labels.tracks, "ignore": labelled.labels.ignored}
            for number, view in enumerate(labelled.scene.views):
                for name, rows in boxes.items():
                    own = rows.in_view(number)
                    path = folder / name / f"view{number + 1}.txt"
                    write_tracks(path, replace(own, boxes=own.boxes * scale))
                images = read_frames(view, range(view.first_frame, view.last_frame + 1))
                path = folder / f"view{number + 1}.mp4"
                write_video(map(spoil, images), view.frame_rate, path, crf)
            for sentences in view.source.parent.glob("queries.json"):
                shutil.copyfile(sentences, folder / sentences.name)


if __name__ == "__main__":
    with short_errors():
        main()
