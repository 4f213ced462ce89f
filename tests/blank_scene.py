"""A scene with no files behind it, for stages that read no pixels."""

from fractions import Fraction
from pathlib import Path

import numpy as np

from mmcrmot.structures import Scene, View


def blank_scene(views, frames):
    return Scene((View(Path("blank"), 1920, 1080, Fraction(25), np.arange(frames) / 25),) * views)
