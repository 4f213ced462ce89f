"""Balanced accuracy of heading, side, and standing or walking, for people under fixed cameras.

Each labelled box that a tracked box matches is one case. Its truth comes from the labelled boxes
a second either side of it, and it is left out of a question where that truth is in doubt.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from mmcrmot.engine.recipes import model_of_recipe
from mmcrmot.index.migration import readable
from mmcrmot.index.store import Index
from mmcrmot.io.labels import read_labels
from mmcrmot.ops.assignment import best_matching
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.boxes import box_centres, elementwise_iou
from mmcrmot.structures.row_set import RowSet
from mmcrmot.structures.tracks import group_rows
from mmcrmot.terminal import short_errors

QUESTIONS = {
    "heading": ("people heading left", "people heading right"),
    "side": ("people on the left", "people on the right"),
    "gait": ("people standing", "people walking"),
}
SPAN = 1.0  # seconds
WALKS, STANDS = 0.3, 0.1  # of the feet, in box heights a second
STEADY_SIZE = 0.03  # the change of height a second, below which nobody comes straight closer


def truths(scene: Scene, labelled: Tracks) -> dict[str, np.ndarray]:
    """For each sentence, a mask of the labelled rows that it surely means."""
    boxes, across = labelled.boxes, box_centres(labelled.boxes)[:, 0]
    heights, rates = boxes[:, 3] - boxes[:, 1], np.full((len(labelled), 3), np.nan)
    for _, own in group_rows(labelled.ids * len(scene.views) + labelled.views):
        times = scene.views[labelled.views[own[0]]].times_of(labelled.frames[own])
        first, last = (
            times.searchsorted(times - SPAN),
            times.searchsorted(times + SPAN, "right") - 1,
        )
        places, seconds = np.c_[across, boxes[:, 3], heights][own], times[last] - times[first]
        scale = np.where(seconds >= SPAN, seconds * heights[own], np.nan)
        rates[own] = (places[last] - places[first]) / scale[:, None]
    speed = np.hypot(*rates.T[:2])
    middles = np.array([view.width / 2 for view in scene.views])[labelled.views]
    masks = (
        *(rates[:, 0] < -WALKS, rates[:, 0] > WALKS),
        *(across < middles, across >= middles),
        *((speed < STANDS) & (np.abs(rates[:, 2]) < STEADY_SIZE), speed > WALKS),
    )
    return dict(zip((text for pair in QUESTIONS.values() for text in pair), masks, strict=True))


def matches(labelled: Tracks, tracked: Tracks) -> np.ndarray:
    """(2, pairs): positions in each, of boxes that overlap by half."""
    keys = [rows.frames * (1 + labelled.views.max()) + rows.views for rows in (labelled, tracked)]
    found, pairs = dict(group_rows(keys[1])), []
    for key, own in group_rows(keys[0]):
        if key in found:
            overlaps = elementwise_iou(labelled.boxes[own, None], tracked.boxes[None, found[key]])
            first, second = np.nonzero(overlaps >= 0.5)
            best = best_matching(first, second, overlaps[first, second])
            pairs.append([own[first[best]], found[key][second[best]]])
    return np.concatenate(pairs, axis=1)


def report(title: str, counts: Counter) -> None:
    """A case is right if its own sentence returns it, and the opposite one does not."""
    figures = []
    for question, pair in QUESTIONS.items():
        recalls = [counts[text, True] / counts[text] for text in pair if counts[text]]
        cases = " and ".join(str(counts[text]) for text in pair)
        figures.append(f"{question} {100 * np.mean(recalls):.1f} ({cases} cases)")
    print(f"{title:16}", *figures, sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="+", help="labelled scenes with fixed cameras")
    parser.add_argument("--results", type=Path, required=True, help="holds a folder for each")
    args = parser.parse_args()
    indexes = {scene: readable(Index(args.results / scene.name / "index")) for scene in args.scenes}
    model = model_of_recipe(indexes[args.scenes[0]].manifest()["recipe"])
    counts: dict[str, Counter] = defaultdict(Counter)
    for folder, index in indexes.items():
        labelled = read_labels(folder).tracks.sorted()
        meant = truths(index.scene(), labelled)
        result = model.answer(index, list(meant))
        tracked = result.tracks.loaded()
        true, found = matches(labelled, tracked)
        returned = {a.text: RowSet.of(a.tracks.tracklets()).holds(tracked) for a in result.answers}
        for pair in QUESTIONS.values():
            for text, opposite in (pair, pair[::-1]):
                cases = found[meant[text][true]]
                right = returned[text][cases] & ~returned[opposite][cases]
                counts[folder.name].update({text: len(cases), (text, True): int(right.sum())})
        report(folder.name, counts[folder.name])
    report("all", sum(counts.values(), Counter()))


if __name__ == "__main__":
    with short_errors():
        main()
