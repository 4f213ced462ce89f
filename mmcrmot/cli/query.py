"""Answer more sentences from the results of `track`, detecting only a class that it lacks."""

import argparse
from pathlib import Path

from mmcrmot.cli.answers import (
    add_folder_arguments,
    add_sentence_arguments,
    given_sentences,
    print_answers,
    quick_imports,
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
    add_folder_arguments(parser)


def run(args: argparse.Namespace) -> None:
    texts = given_sentences(args)
    if not (texts or args.remove) and args.threshold is args.top is None:
        raise InputError("give a sentence with --text or --text-file")

    from mmcrmot.progress import show_progress
    from mmcrmot.structures import Cutoff

    with quick_imports():
        from mmcrmot.apis.open_folder import open_folder

    cutoff = Cutoff(args.threshold, args.top)
    with show_progress(), open_folder(args.folder, args.device, args.trust) as folder:
        result = folder.query(texts, cutoff, args.remove, not args.no_video)
    print_answers(result, args.folder)
