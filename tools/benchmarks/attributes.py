"""How often the coat and trouser colours that `mmcrmot annotate attributes` proposed are right.

The labels are in colours.csv, beside this script. Where a garment has two colours, or one between
two names, they allow either. An empty cell is not right, nor is a person who was never tracked.
"""

import argparse
from collections import Counter
from pathlib import Path

from mmcrmot.annotation.workspace import Workspace
from mmcrmot.evaluation.matching import MATCH_IOU, find_overlaps
from mmcrmot.io.formats.sheets import read_sheet
from mmcrmot.io.labels import read_labels
from mmcrmot.structures import Tracks
from mmcrmot.terminal import short_errors

COLUMNS = ("scene", "id", "coat", "trousers")


def likeliest_id(person: Tracks, tracks: Tracks) -> int | None:
    """The id that covers most of a labelled person's boxes."""
    ids = tracks.ids[find_overlaps(person, tracks, MATCH_IOU).predicted_rows]
    return Counter(ids.tolist()).most_common(1)[0][0] if len(ids) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="holds the labelled scenes' folders")
    parser.add_argument("work", type=Path, help="holds an annotation folder for each, of its name")
    parser.add_argument("--labels", type=Path, default=Path(__file__).with_name("colours.csv"))
    args = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    with short_errors():
        rows = read_sheet(args.labels, (*COLUMNS, "labelled_by"), COLUMNS)
        for scene in dict.fromkeys(row["scene"] for row in rows):
            truth = read_labels(args.scenes / scene).tracks
            annotation = Workspace(args.work / scene).matcher.annotation
            proposed: dict = dict(annotation.profiles)
            for row in (row for row in rows if row["scene"] == scene):
                identity = likeliest_id(truth.of_ids([int(row["id"])]), annotation.tracks)
                outcomes = []
                for garment in COLUMNS[2:]:
                    colours = set(proposed.get(identity, {}).get(garment, ()))
                    right = colours <= set(row[garment].split(" or "))
                    outcomes.append("empty" if not colours else "right" if right else "wrong")
                    tally[garment, outcomes[-1]] += 1
                    if not right:
                        print(f"{scene} {row['id']}: {garment} {row[garment]}, not {min(colours)}")
                tally["both", "right"] += outcomes == ["right", "right"]
    for (what, outcome), count in sorted(tally.items()):
        print(f"{what} {outcome}: {count} of {len(rows)} ({count / len(rows):.0%})")


if __name__ == "__main__":
    main()
