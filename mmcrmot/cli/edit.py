"""Correct who is who in the results of `track`. Tracks, answers and the report follow."""

import argparse
import re
from pathlib import Path

from mmcrmot.cli.answers import add_folder_arguments, print_answers, quick_imports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out folder of track")
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    parser.set_defaults(ids=[], at=None)
    for name, count, about in (
        ("merge", "+", "make several ids one person, under the first id"),
        ("split", 1, "give an id's boxes from a time on to a new id"),
        ("drop", 1, "remove an id"),
        ("undo", None, "take back the latest edit"),
    ):
        action = actions.add_parser(name, help=about, description=about)
        if count:
            action.add_argument("ids", nargs=count, type=int, metavar="ID")
        if name == "split":
            action.add_argument(
                "--at", required=True, type=seconds, metavar="TIME", help="such as 75.5 or 1:15.5"
            )
        action.add_argument("--no-video", action="store_true", help="draw no mosaic again")
        add_folder_arguments(action)


def seconds(text: str) -> float:
    if not re.fullmatch(r"([0-9]{1,4}:){0,2}[0-9]{1,9}(\.[0-9]*)?", text.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} is no time; give seconds, M:SS or H:MM:SS")
    return sum(float(part) * 60**place for place, part in enumerate(text.split(":")[::-1]))


def run(args: argparse.Namespace) -> None:
    from mmcrmot.progress import show_progress

    with quick_imports():
        from mmcrmot.apis.open_folder import open_folder

    with show_progress(), open_folder(args.folder, args.device, args.trust) as folder:
        done, result = folder.edit(args.action, args.ids, args.at, not args.no_video)
    print(done)
    print_answers(result, args.folder)
