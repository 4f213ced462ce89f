"""Peak memory of `track` and `query` on one simulated hour, and on ten.

Two cameras record two frames a second, and someone new comes every 15 seconds. The detector and
the image encoder are simulated. All else is the default config's.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from _passers_by import HEIGHT, WIDTH

_RATE = 2
_CONFIG = """
_base_ = "mmcrmot::zero_shot/zero_shot.py"
custom_imports = dict(imports=["_passers_by"])
model = dict(
    detector=dict(_delete_=True, type="SimulatedDetector"),
    embedder=None,
    scorer=dict(encoder=dict(type="SimulatedPartEncoder")),
)
"""


def write_blank_video(path: Path, hours: float, grey: int) -> Path:
    frame = av.VideoFrame.from_ndarray(np.full((HEIGHT, WIDTH, 3), grey, np.uint8))
    frame = frame.reformat(format="yuv420p")
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", _RATE, {"preset": "ultrafast", "g": "20"})
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        for frame.pts in range(round(hours * 3600 * _RATE)):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds and peak MB of one command."""
    paths = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    command = [sys.executable, "-m", "mmcrmot", *map(str, arguments), "--no-video"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    start = time.perf_counter()
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=1.0, help="the shorter length (default: 1)")
    args = parser.parse_args()
    found: dict[str, list[tuple[float, float]]] = {"track": [], "query": []}
    for hours in (args.hours, 10 * args.hours):
        with TemporaryDirectory() as name:
            folder = Path(name)
            (config := folder / "config.py").write_text(_CONFIG)
            views = [write_blank_video(folder / f"{n}.mp4", hours, n) for n in (100, 140)]
            out, text = folder / "out", ["--text", "a man in a red coat"]
            found["track"].append(measure("track", *views, "--config", config, "--out", out, *text))
            found["query"].append(
                measure("query", out, "--trust", "--text", "a man", "--threshold", 0)
            )
    for command, ((seconds, memory), (more_seconds, more_memory)) in found.items():
        print(
            f"{command}: {memory:.0f} MB and {more_memory:.0f} MB, {more_memory / memory:.2f}x; "
            f"{seconds:.0f} s and {more_seconds:.0f} s"
        )


if __name__ == "__main__":
    main()
