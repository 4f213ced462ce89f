"""How many ids each labelled person has, and how many ids are on nobody.

Boxes are matched one to one in each frame, at an IoU of 0.5, once the ignored ones are dropped. An
id is on nobody if under a quarter of its boxes match. Any other belongs to the person whom it
matches most often. A person is found if an id belongs to them.
"""

import argparse
from pathlib import Path

import numpy as np

from mmcrmot.evaluation import cross_view_score
from mmcrmot.evaluation.matching import MATCH_IOU, drop_ignored, find_overlaps
from mmcrmot.evaluation.predictions import PredictionReader
from mmcrmot.evaluation.runs import read_run
from mmcrmot.io.labels import read_labels
from mmcrmot.ops.assignment import best_matching
from mmcrmot.structures import Labels, Tracks
from mmcrmot.structures.tracks import group_rows
from mmcrmot.terminal import short_errors

_MATCHED_SHARE = 0.25


def owners(labels: Labels, tracks: Tracks) -> dict[int, int]:
    """The person of each id that has one."""
    overlaps = find_overlaps(labels.tracks, tracks, MATCH_IOU)
    matches = overlaps[best_matching(overlaps.true_rows, overlaps.predicted_rows, overlaps.iou)]
    people = labels.tracks.ids[matches.true_rows]
    lengths = np.bincount(tracks.ids)
    return {
        identity: int(np.bincount(people[rows]).argmax())
        for identity, rows in group_rows(tracks.ids[matches.predicted_rows])
        if len(rows) >= _MATCHED_SHARE * lengths[identity]
    }


def report(labels: Labels, everyone: Tracks) -> str:
    tracks = drop_ignored(everyone, labels)
    owner = owners(labels, tracks)
    found = len(set(owner.values()))

    def cvidf1(truth: Tracks, predicted: Tracks) -> float:
        return cross_view_score(truth, predicted, labels.num_views, "paper").cvidf1

    perfect = []
    for query in (query for query in labels.queries if len(query.tracks)):
        meant = set(query.tracks.ids.tolist())
        chosen = tracks.of_ids(identity for identity in owner if owner[identity] in meant)
        perfect.append(cvidf1(query.tracks, drop_ignored(chosen, labels, query)))
    return (
        f"{found} of {len(np.unique(labels.tracks.ids))} people found, "
        f"with {len(owner) / max(found, 1):.2f} ids each; "
        f"{len(np.unique(tracks.ids)) - len(owner)} ids on nobody; "
        f"CVIDF1 {cvidf1(labels.tracks, tracks):.1f}"
    ) + (f"; CVRIDF1 with a perfect choice {np.mean(perfect):.1f}" if perfect else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, help="a labelled scene's folder")
    parser.add_argument("run", type=Path, help="its results, from mmcrmot track or tools/test.py")
    args = parser.parse_args()
    with short_errors():
        result, labels = read_run(args.run, read_labels(args.scene), PredictionReader("xywh"))
        print(report(labels, result.tracks))


if __name__ == "__main__":
    main()
