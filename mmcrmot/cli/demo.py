"""Download four short clips of a gym, and follow two described people through them."""

import argparse
from pathlib import Path

from mmcrmot.cli.answers import print_answers

SENTENCES = ["A woman in a white T-shirt and jeans.", "A man in black shorts."]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("mmcrmot-demo"), metavar="DIR", help="default: %(default)s"
    )


def run(args: argparse.Namespace) -> None:
    from mmcrmot.io.demo_clips import CREDIT, fetch_demo_clips

    print(CREDIT, flush=True)
    clips = fetch_demo_clips()

    from mmcrmot.apis import CRMOTInferencer
    from mmcrmot.progress import show_progress

    with show_progress():
        result = CRMOTInferencer()(clips, SENTENCES, args.out)
    print_answers(result, args.out)
