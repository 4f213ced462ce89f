"""Recall and precision of the confident detections in an index, before any tracking."""

import argparse
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.evaluation.matching import MATCH_IOU, drop_ignored, find_overlaps
from mmcrmot.index.migration import readable
from mmcrmot.index.store import Index
from mmcrmot.io.labels import read_labels
from mmcrmot.ops.assignment import best_matching
from mmcrmot.structures import Detections, Labels, Tracks
from mmcrmot.structures.scene import MAX_VIEWS
from mmcrmot.structures.straightening import stored_rows
from mmcrmot.terminal import short_errors


def count_matches(index: Index, labels: Labels) -> tuple[int, int, int]:
    """One-to-one matches, labelled boxes and detections, in the frames that were sampled."""
    observations = list(index.observations())
    sampled = [
        frame * MAX_VIEWS + view
        for each in observations
        for view, frame in each.step.frames.items()
    ]
    truth = labels.tracks[np.isin(labels.tracks.frames * MAX_VIEWS + labels.tracks.views, sampled)]
    found = Detections.concat(each.detections for each in observations)
    found = stored_rows(index.scene(), found[found.confident])
    boxes = drop_ignored(Tracks.build(found.views, found.frames, found.uids, found.boxes), labels)
    overlaps = find_overlaps(truth, boxes, MATCH_IOU)
    matches = best_matching(overlaps.true_rows, overlaps.predicted_rows, overlaps.iou)
    return int(matches.sum()), len(truth), len(boxes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, help="a labelled scene's folder")
    parser.add_argument("run", type=Path, help="its results, from mmcrmot track or tools/test.py")
    args = parser.parse_args()
    with short_errors():
        index = readable(Index(args.run / "index"))
        if not index.exists():
            raise InputError(f"{args.run} holds no index")
        matches, labelled, found = count_matches(index, read_labels(args.scene))
    print(f"recall {matches / max(labelled, 1):.3f} of {labelled} labelled boxes")
    print(f"precision {matches / max(found, 1):.3f} of {found} detections")


if __name__ == "__main__":
    main()
