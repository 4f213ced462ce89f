"""Helpers for tests of the metrics and of `mmcrmot eval`."""

import argparse
import contextlib
import io
import json

import numpy as np

from mmcrmot.cli import eval as eval_command
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.structures import Tracks


def walker(person, frames, view=0, left=100.0):
    """A 40 x 100 box that moves a pixel a frame."""
    boxes = [[left + frame, 200, left + frame + 40, 300] for frame in frames]
    return Tracks.build(view, list(frames), person, boxes)


def random_tracks(rng, num_views=1, first_frame=1):
    """Up to five people crowded together, with gaps, in shuffled rows."""
    cells = np.argwhere(rng.random((num_views, 12, 5)) < rng.choice([0, 0.04, 0.4, 0.7, 0.9]))
    views, frames, people = rng.permutation(cells).T
    starts = rng.normal(50, 4, (len(cells), 2)) + people[:, None] * rng.choice([0, 3, 15])
    boxes = np.hstack([starts, starts + rng.uniform(25, 40, starts.shape)])
    return Tracks.build(views, frames + first_frame, people * 7 - 3, boxes)


def write_views(folder, tracks, num_views):
    for view in range(num_views):
        write_tracks(folder / f"view{view + 1}.txt", tracks.in_view(view))
    return folder


def eval_output(gt, pred, *options):
    parser = argparse.ArgumentParser()
    eval_command.add_arguments(parser)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        eval_command.run(parser.parse_args(map(str, ["--gt", gt, "--pred", pred, *options])))
    return output.getvalue()


def eval_json(gt, pred, *options):
    return json.loads(eval_output(gt, pred, "--json", *options))
