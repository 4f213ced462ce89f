"""Answer more sentences from the results of `track`, without detecting again."""

import argparse
from pathlib import Path

from mmcrmot.cli.answers import (
    add_sentence_arguments,
    given_sentences,
    inferencer_class,
    print_answers,
)
from mmcrmot.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out folder of track")
    add_sentence_arguments(parser)
    parser.add_argument(
        "--threshold", type=float, metavar="P", help="the least score returned (default: 0.5)"
    )
    parser.add_argument("--top", type=int, metavar="N", help="return at most N people a sentence")
    parser.add_argument(
        "--remove",
        action="append",
        default=[],
        metavar="SENTENCE",
        help="take a sentence and its answer out of the folder; repeatable",
    )
    parser.add_argument(
        "--trust",
        action="store_true",
        help="import the modules and download the models that the folder names",
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda if there is one)")


def run(args: argparse.Namespace) -> None:
    texts = given_sentences(args)
    if not (texts or args.remove) and args.threshold is args.top is None:
        raise InputError("give a sentence with --text or --text-file")

    from mmcrmot.progress import show_progress

    options = {name: getattr(args, name) for name in ("threshold", "top", "remove", "trust")}
    with show_progress():
        query = inferencer_class().query
        result = query(args.folder, texts, not args.no_video, args.device, **options)
    print_answers(result, args.folder)
