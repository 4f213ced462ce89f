"""Refer-KITTI-V2's labels without their pictures, and the videos that are set aside."""

import argparse
import json
from pathlib import Path

#: Of the training videos other than 0002 and 0017, in order, every third. No rule or number was
#: chosen on their sentences.
SET_ASIDE = ("0004", "0008", "0012", "0016")


def label_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("labels", type=Path, help="holds expression/, KITTI/ and boxes/")
    parser.add_argument("--videos", nargs="+", default=SET_ASIDE)
    return parser


def expressions(labels: Path, video: str) -> list[dict]:
    """In the order of the dataset's sentences."""
    paths = sorted((labels / "expression" / video).glob("*.json"))
    return [json.loads(path.read_bytes()) for path in paths]
