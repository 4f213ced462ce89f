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
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda if there is one)")


def run(args: argparse.Namespace) -> None:
    texts = given_sentences(args)
    if not texts:
        raise InputError("give a sentence with --text or --text-file")

    from mmcrmot.progress import show_progress

    with show_progress():
        result = inferencer_class().query(args.folder, texts, not args.no_video, args.device)
    print_answers(result, args.folder)
