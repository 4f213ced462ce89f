"""Say how many points each kind of error costs a track output, and name the worst cases."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from mmcrmot.evaluation import PROTOCOLS
from mmcrmot.evaluation.breakdown import break_down
from mmcrmot.evaluation.breakdown_text import breakdown_text
from mmcrmot.evaluation.predictions import PredictionReader
from mmcrmot.evaluation.runs import read_run
from mmcrmot.io.labels import read_labels
from mmcrmot.terminal import short_errors


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, help="a folder with gt/, and optionally queries.json")
    parser.add_argument("results", type=Path, help="what mmcrmot track wrote for that scene")
    parser.add_argument("--protocol", choices=PROTOCOLS, default="paper", help="default: paper")
    parser.add_argument("--worst", type=int, default=3, metavar="N", help="cases to name per kind")
    parser.add_argument("--allow-missing", action="store_true", help="read a missing file as empty")
    parser.add_argument("--json", action="store_true", help="print one object, with every case")
    args = parser.parse_args(argv)
    if args.worst < 0:
        parser.error("--worst must be 0 or more")
    with short_errors():
        reader = PredictionReader("xywh", args.allow_missing)
        result, answered = read_run(args.results, read_labels(args.scene), reader)
        breakdown = break_down(result, answered, args.protocol)
        if args.json:
            print(json.dumps(asdict(breakdown), indent=1, allow_nan=False))
        else:
            print(breakdown_text(breakdown, args.worst))


if __name__ == "__main__":
    main()
