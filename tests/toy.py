"""A generated two-view scene of coloured walkers, with a detector and a scorer that read it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from media import write_video

from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.models.detectors.base import Detector
from mmcrmot.models.scorers.base import Scorer
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Tracks

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220)}
WIDTH, HEIGHT, RATE = 320, 240, 10
RED = "a person in red"


def true_tracks(frames=60, views=2):
    """Each walker winds along a lane of their own. Odd views look from the opposite side."""
    time = np.arange(frames) / RATE
    parts = []
    for person in range(3):
        x = 160 + (70 + 15 * person) * np.sin((0.5 + 0.1 * person) * time + 2.1 * person)
        y = 50 + 70 * person + 8 * np.cos(0.9 * time + person)
        for view in range(views):
            centres = np.c_[WIDTH - x, HEIGHT - y] if view % 2 else np.c_[x, y]
            boxes = np.tile(centres.round(), 2) + np.array([-10, -24, 10, 24])
            parts.append(Tracks.build(view, np.arange(frames) + 1, person + 1, boxes))
    return Tracks.concat(parts).sorted()


def pictures(tracks, view, frames):
    images = np.full((frames, HEIGHT, WIDTH, 3), 128, np.uint8)
    own = tracks.in_view(view)
    for frame, person, box in zip(own.frames, own.ids, own.boxes.astype(int), strict=True):
        images[frame - 1, box[1] : box[3], box[0] : box[2]] = list(COLOURS.values())[person - 1]
    return images


def write_scene(folder, frames=60, views=2):
    """A labelled scene folder. Returns its videos."""
    truth = true_tracks(frames, views)
    for view in range(views):
        write_tracks(folder / "gt" / f"view{view + 1}.txt", truth.in_view(view))
    queries = [{"text": RED, "ids": [1]}, {"text": "a person in yellow", "ids": []}]
    (folder / "queries.json").write_text(json.dumps(queries))
    return [
        write_video(folder / f"view{view + 1}.mp4", pictures(truth, view, frames), RATE)
        for view in range(views)
    ]


def _masks(image):
    return [np.abs(image.astype(int) - colour).sum(-1) < 90 for colour in COLOURS.values()]


@MODELS.register_module()
class ToyDetector(Detector):
    frames_seen = 0

    def detect(self, frames):
        results = []
        for frame in frames:
            ToyDetector.frames_seen += 1
            found = [np.nonzero(mask) for mask in _masks(frame.image) if mask.sum() > 50]
            boxes = [(xs.min(), ys.min(), xs.max() + 1, ys.max() + 1) for ys, xs in found]
            results.append(Detections.build(frame.view, frame.number, boxes))
        return results


@MODELS.register_module()
class ToyScorer(Scorer):
    """The share of a crop that has any colour which the sentence names."""

    def encode(self, crops, detections):
        return {"shares": np.array([[mask.mean() for mask in _masks(crop)] for crop in crops])}

    def encode_texts(self, texts):
        return np.array([[name in text.lower() for name in COLOURS] for text in texts])

    def score(self, evidence, texts):
        return evidence["shares"] @ texts.T


def write_config(folder):
    path = folder / "toy_config.py"
    path.write_text(
        '_base_ = "mmcrmot::zero_shot/zero_shot.py"\n'
        'custom_imports = dict(imports=["toy"])\n'
        "model = dict(\n"
        '    detector=dict(_delete_=True, type="ToyDetector"),\n'
        '    scorer=dict(_delete_=True, type="ToyScorer"),\n'
        ")\n"
    )
    return path


def start(*arguments):
    """Start Python with these arguments, where it can import this module."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    command = [sys.executable, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, text=True, **pipes)


def track_files(out):
    """The text of every track file in a results folder, by relative path."""
    paths = [*out.glob("tracks/*.txt"), *out.glob("queries/*/view*.txt")]
    return {path.relative_to(out).as_posix(): path.read_text() for path in paths}
