"""Time `write_mosaics` against ffmpeg stacking and encoding the same videos.

ffmpeg gets the same tile sizes, canvas and encoder settings, and draws nothing. Ours also draws a
caption, view labels and ten moving boxes in each view.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from mmcrmot.io.views import open_scene, open_view
from mmcrmot.structures import Scene, Tracks
from mmcrmot.visualization import MosaicJob, write_mosaics
from mmcrmot.visualization.mosaic import ENCODER_OPTIONS, layout_of

PEOPLE = 10


def walking_people(scene: Scene) -> Tracks:
    parts = []
    for index, view in enumerate(scene.views):
        frames, ids = (grid.ravel() + 1 for grid in np.indices((len(view), PEOPLE)))
        left, top = (ids / PEOPLE + frames / 500) % 0.9, ids / PEOPLE * 0.7
        boxes = np.stack([left, top, left + 0.06, top + 0.2], axis=1)
        parts.append(Tracks.build(index, frames, ids, boxes * ([view.width, view.height] * 2)))
    return Tracks.concat(parts)


def ffmpeg_command(ffmpeg: str, scene: Scene, height: int, out: Path) -> list[str]:
    layout = layout_of(scene)
    tiles = list(enumerate(layout.tiles))
    graph = "".join(f"[{index}:v]scale={t.width}:{t.height}[v{index}];" for index, t in tiles)
    graph += "".join(f"[v{index}]" for index, _ in tiles)
    if len(tiles) > 1:
        places = "|".join(f"{tile.left}_{tile.top}" for _, tile in tiles)
        graph += f"xstack=inputs={len(tiles)}:layout={places}:fill=black,"
    graph += f"pad={layout.width}:{height}:0:{height - layout.height}"
    command = [ffmpeg, "-v", "error", "-y"]
    for view in scene.views:
        command += ["-i", str(view.source.absolute())]
    command += ["-filter_complex", graph, "-an", "-c:v", "libx264", "-pix_fmt", "yuv420p"]
    for name, value in ENCODER_OPTIONS.items():
        command += [f"-{name}", value]
    return [*command, "-movflags", "+faststart", str(out)]


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Wall time, and CPU time with that of child processes."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("views", nargs="+", help="video files")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="the ffmpeg program")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each; the median is shown")
    args = parser.parse_args()

    scene = open_scene(args.views)
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        job = MosaicJob(Path(folder, "ours.mp4"), "Ten people walking.", walking_people(scene))
        for _ in range(args.repeats):
            ours.append(seconds(lambda: write_mosaics(scene, [job])))
            result = open_view(job.path)
            command = ffmpeg_command(args.ffmpeg, scene, result.height, Path(folder, "ffmpeg.mp4"))
            theirs.append(seconds(partial(subprocess.run, command, check=True)))
    print(f"{len(result)} frames of {result.width}x{result.height}")
    medians = np.median(ours, axis=0), np.median(theirs, axis=0)
    for name, mine, other in zip(("wall", "CPU"), *medians, strict=True):
        print(f"{name:4}  mmcrmot {mine:.2f} s  ffmpeg {other:.2f} s  ratio {mine / other:.2f}")


if __name__ == "__main__":
    main()
