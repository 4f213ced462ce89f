"""Track everyone in synchronised videos, and pick out the people that sentences describe."""

import argparse
from pathlib import Path

from mmcrmot.cli.answers import (
    add_sentence_arguments,
    given_sentences,
    print_answers,
    quick_imports,
)
from mmcrmot.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("views", nargs="+", metavar="VIEW", help="a video, or a folder of images")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="for the results")
    add_sentence_arguments(parser)
    parser.add_argument("--config", metavar="NAME_OR_PATH", help="default: zero_shot")
    parser.add_argument("--checkpoint", metavar="FILE", help="the weights of a trained config")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="config overrides, such as model.scheduler.rate=10",
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda if there is one)")
    parser.add_argument(
        "--detections",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="a MOTChallenge detection file per view, in place of the detector",
    )
    parser.add_argument(
        "--fps", type=float, metavar="RATE", help="frame rate of image folders and bare streams"
    )
    parser.add_argument(
        "--rate",
        nargs="+",
        action="extend",
        type=float,
        metavar="FPS",
        help="the true frame rate of each view, or of all; re-times a video such as a time-lapse",
    )


def run(args: argparse.Namespace) -> None:
    from mmcrmot.io.views import open_scene

    # Checked before torch is imported, so that a typing error shows at once.
    texts, scene = given_sentences(args), open_scene(args.views, args.fps, args.rate)

    from mmcrmot.config import DEFAULT_CONFIG
    from mmcrmot.progress import show_progress

    with quick_imports():
        from mmcrmot.apis import CRMOTInferencer

    inferencer = CRMOTInferencer(
        args.config or DEFAULT_CONFIG,
        args.checkpoint,
        args.device,
        _parse_options(args.cfg_options),
        args.detections,
    )
    with show_progress():
        result = inferencer.run(scene, texts, args.out, video=not args.no_video)
    print_answers(result, args.out)


def _parse_options(pairs: list[str]) -> dict:
    from mmengine import DictAction

    parsed = argparse.Namespace(options={})
    for pair in pairs:
        key, equals, _ = pair.partition("=")
        if not (equals and all(key.split("."))):
            raise InputError(f"--cfg-options takes KEY=VALUE pairs, not {pair}")
        try:
            DictAction([], "options")(None, parsed, [pair])
        except AssertionError, RecursionError:
            raise InputError(
                f"--cfg-options: the brackets in the value of {key} do not match"
            ) from None
    return parsed.options
