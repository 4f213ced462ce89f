"""How fast four 1080p views are fed to a device, against another checkout, such as a release.

Each checkout tracks with its own `zero_shot` config and a GPU's batches. Its networks are replaced
by a wait of 5 ms for each picture, and the detector reports ten people. The time is that of
`test_step`: decoding, detecting, embedding, and cutting and encoding the best crops. It is given
without association, which reads no frame and comes after detection, and with it.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
import torch
from _offline import Bench
from _videos import write_video

ROOT = Path(__file__).resolve().parents[2]
_SIZE, _RATE, _SECONDS_PER_KEYFRAME = (1920, 1080), 25, 2


def pictures(boxes: np.ndarray) -> Iterator[np.ndarray]:
    """Swaying figures on a textured ground, with a sensor's noise and a white top left corner."""
    rng, (width, height) = np.random.default_rng(0), _SIZE

    def texture(cell: int, levels: int) -> np.ndarray:
        cells = rng.integers(0, levels, (height // cell, width // cell, 3), np.uint8)
        return cv2.resize(cells, _SIZE, interpolation=cv2.INTER_CUBIC)

    ground = cv2.add(texture(120, 160), texture(8, 50))
    clothes, noises = texture(24, 256), [texture(2, 8) for _ in range(7)]
    for frame in range(_RATE * _SECONDS_PER_KEYFRAME):
        image = ground.copy()
        for person, (left, top, right, bottom) in enumerate(boxes.astype(int)):
            sway = round(10 * np.sin(frame / 4 + person))
            image[top:bottom, left + sway : right + sway] = clothes[top:bottom, left:right]
        image[:32, :32] = 255
        yield cv2.add(image, noises[frame % len(noises)])


def write_footage(shares: np.ndarray, seconds: int, folder: Path) -> Path:
    """One group of pictures, repeated, since encoding takes longer than all that is measured."""
    images = pictures(shares * np.tile(_SIZE, 2))
    group = write_video(images, Fraction(_RATE), folder / "group.mp4", crf=20)
    with av.open(path := folder / "view.mp4", "w") as output:
        for start in range(0, seconds, _SECONDS_PER_KEYFRAME):
            with av.open(group) as source:
                (own,) = source.streams.video
                if not start:
                    stream = output.add_stream_from_template(own)
                for packet in source.demux(own):
                    if packet.pts is not None and packet.dts is not None:
                        shift = round(start / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        output.mux(packet)
    return path


def run_in(checkout: Path, job: dict, folder: Path) -> list[list[float]]:
    paths = os.pathsep.join([str(checkout), *filter(None, [os.environ.get("PYTHONPATH")])])
    environment = {"PYTHONPATH": paths, "XDG_CACHE_HOME": str(folder), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, str(Path(__file__).with_name("_waiting.py")), json.dumps(job)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, nargs="?", help="a checkout to compare with")
    parser.add_argument("--seconds", type=int, default=12, help="of each view (default: 12)")
    args = parser.parse_args()
    if args.baseline and not (args.baseline / "mmcrmot/__init__.py").is_file():
        parser.error(f"{args.baseline} is not a checkout of mmcrmot")
    if args.seconds < 1:
        parser.error("--seconds must be at least 1")
    checkouts = {"baseline": args.baseline.resolve()} if args.baseline else {}
    with TemporaryDirectory() as name:
        folder = Path(name)
        bench = Bench(torch.device("cpu"), folder, compiling=False)
        video = write_footage(bench.shares, args.seconds, folder)
        job = {"video": str(video), "boxes": bench.shares.tolist()}
        job |= {"detector": bench.detr(), "encoder": bench.siglip()}
        checkouts["this checkout"] = ROOT
        spent = np.array([run_in(checkout, job, folder) for checkout in checkouts.values()])
    for title, rows in zip(("Without association", "With it"), spent.swapaxes(0, 1), strict=True):
        print(f"{title + ', ms a sampled frame':40}{'wall':>8}{'CPU':>8}{'feeding thread':>16}")
        for name, (wall, cpu, thread) in zip(checkouts, rows, strict=True):
            print(f"  {name:38}{wall:8.1f}{cpu:8.1f}{thread:16.2f}")
        if args.baseline:
            print(f"  {rows[0, 0] / rows[1, 0]:.2f} times as fast")


if __name__ == "__main__":
    main()
