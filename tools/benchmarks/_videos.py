"""Writing the benchmarks' own footage."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np


def write_video(images: Iterable[np.ndarray], rate: Fraction, path: Path, crf: int = 18) -> Path:
    """At least one RGB image, as H.264. An odd last row or column is left out."""
    rest = iter(images)
    first = next(rest)
    height, width = (side // 2 * 2 for side in first.shape[:2])
    with av.open(str(path), "w") as container:
        settings = {"crf": str(crf), "preset": "veryfast"}
        stream = container.add_stream("libx264", rate, settings, width=width, height=height)
        for image in chain([first], rest):
            frame = av.VideoFrame.from_ndarray(image[:height, :width], "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
