"""Whether sentences that mean nobody return nobody, and descriptions return their people.

It asks the model-labelled sentences of tools/sentences from the scenes' results folders. A
description is right if its answer has a CVIDF1 of at least 50.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from mmcrmot.engine.recipes import model_of_recipe
from mmcrmot.evaluation.cross_view import cross_view_score
from mmcrmot.evaluation.matching import drop_ignored
from mmcrmot.index.migration import readable
from mmcrmot.index.store import Index
from mmcrmot.io.labels import read_labels
from mmcrmot.terminal import short_errors

SENTENCES = Path(__file__).parents[1] / "sentences"


def labelled_sentences(scene: Path, half: str) -> dict[str, list[dict]]:
    """Entries like those of `queries.json`, by the title of their set."""
    english = SENTENCES / half / f"{scene.name}.json"
    foreign = json.loads((SENTENCES / "languages" / f"{half}.json").read_bytes())
    empty = (SENTENCES / "nobody" / f"{half}.txt").read_text().splitlines()
    return {
        "the scenes' own": json.loads((scene / "queries.json").read_bytes()),
        "English": json.loads(english.read_bytes()) if english.exists() else [],
        "other languages": [entry for entry in foreign if entry["scene"] == scene.name],
        "invisible or absent": [{"text": text, "ids": []} for text in empty],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="holds the labelled scenes' folders")
    parser.add_argument("results", type=Path, help="holds a results folder for each, of its name")
    parser.add_argument("--half", choices=("held_out", "fitting"), default="held_out")
    args = parser.parse_args()
    scenes = [path.parent for path in sorted(args.scenes.glob("*/queries.json"))]
    indexes = {s: readable(Index(args.results / s.name / "index")) for s in scenes}
    indexes = {scene: index for scene, index in indexes.items() if index.exists()}
    if not indexes:
        parser.error(f"{args.results} has no results for a scene of {args.scenes}")
    model = model_of_recipe(next(iter(indexes.values())).manifest()["recipe"])
    scores: dict[str, list[float]] = defaultdict(list)
    empty: dict[str, dict[str, bool]] = defaultdict(dict)  # in every scene where it is asked
    for scene, index in indexes.items():
        labels = read_labels(scene)
        for title, entries in labelled_sentences(scene, args.half).items():
            answers = model.answer(index, [entry["text"] for entry in entries]).answers
            for entry, answer in zip(entries, answers, strict=True):
                if entry["ids"]:
                    truth, found = labels.tracks.of_ids(entry["ids"]), answer.tracks
                    counts = cross_view_score(
                        truth, drop_ignored(found, labels), labels.num_views, "paper"
                    )
                    scores[title].append(counts.cvidf1)
                    right = counts.cvidf1 >= 50
                else:
                    right = not answer.identities
                    empty[title][answer.text] = empty[title].get(answer.text, True) and right
                if not right:
                    print(f"wrong in {scene.name}, {len(answer.identities)} ids: {answer.text}")
    for title, values in scores.items():
        count = sum(value >= 50 for value in values)
        print(f"{title}: {count} of {len(values)} are right; CVRIDF1 {np.mean(values):.1f}")
    for title, outcomes in empty.items():
        print(f"{title}: {sum(outcomes.values())} of {len(outcomes)} return nobody")


if __name__ == "__main__":
    with short_errors():
        main()
