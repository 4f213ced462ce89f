"""Whether rewordings are read alike, and other questions apart, on Refer-KITTI-V2's sentences.

Two answers differ if any row does. It also counts how the text encoder maps the model-labelled
words in tools/sentences/wording, which no wording has.
"""

import json
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from _refer_kitti import expressions, label_arguments

from mmcrmot.config import load_config
from mmcrmot.engine.building import build_model
from mmcrmot.language.conditions import classes_needed
from mmcrmot.models.scorers.sentence_reader import MeaningProbe
from mmcrmot.terminal import short_errors

WORDS = Path(__file__).parents[1] / "sentences/wording/held_out.json"


def distinct_share(cases: list[tuple[str, str, frozenset]], among: list[tuple]) -> float:
    """The percentage of (video, reading, answer) whose reading has no other answer in `among`."""
    answers = defaultdict(set)
    for video, reading, answer in among:
        answers[video, reading].add(answer)
    return 100 * sum(answers[case[:2]] <= {case[2]} for case in cases) / len(cases)


def main() -> None:
    args = label_arguments(__doc__).parse_args()
    model = build_model(load_config("zero_shot").model, None)

    @cache
    def read_as(text: str) -> str:
        model.scorer.tracked_class = next(iter(classes_needed(text, ("person", "car"))), "person")
        return model.understand(text).read_as or f"refused: {text}"

    cases, originals, faithful, reworded = [], [], [], 0
    for video in args.videos:
        for entry in expressions(args.labels, video):
            answer = frozenset((int(k), int(n)) for k, ids in entry["label"].items() for n in ids)
            cases.append((video, read_as(entry["sentence"]), answer))
            if source := entry.get("raw_sentence"):
                reworded += 1
                faithful += cases[-1:] * (read_as(source) == cases[-1][1])
            else:
                originals.append(cases[-1])
    print(
        f"{100 * len(faithful) / reworded:.1f}% of {reworded} rewordings are read as their source"
    )
    print(f"Of {len(cases)} sentences, these are read unlike every one with another answer:")
    print(f"  among all: {distinct_share(cases, cases):.1f}%")
    print(f"  among the {len(originals)} originals: {distinct_share(cases, originals):.1f}%")
    print(f"  those {len(originals)} among themselves: {distinct_share(originals, originals):.1f}%")

    probe, counts = MeaningProbe(model.scorer.encoder), Counter[str]()
    for name, listed in json.loads(WORDS.read_bytes()).items():
        for found in map(probe.meaning, listed):
            outcome = "unmapped" if not found else "right" if found == name else "wrong"
            counts[f"{'a condition' if name else 'something else'}, {outcome}"] += 1
    print(*(f"Words for {title}: {count}" for title, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    with short_errors():
        main()
