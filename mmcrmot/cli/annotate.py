"""Turn tracks into a labelled dataset, in steps whose files you can edit in a spreadsheet."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from mmcrmot.terminal import printable

if TYPE_CHECKING:
    from mmcrmot.annotation.paraphrases import LanguageModel
    from mmcrmot.annotation.workspace import Workspace

Step = Callable[["Workspace", argparse.Namespace], str]
_DEVICE_HELP = "cpu, cuda or cuda:N (default: cuda if there is one)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", required=True)

    def options_of(step: Step) -> Callable[..., object]:
        name, about = step.__name__.removeprefix("_"), step.__doc__
        command = steps.add_parser(name, help=about, description=about)
        command.add_argument("work", type=Path, metavar="WORK", help="the annotation's folder")
        command.set_defaults(step=step)
        return command.add_argument

    add = options_of(_attributes)
    add(
        "--tracks",
        required=True,
        type=Path,
        metavar="DIR",
        help="the --out folder of track or, with --views, a folder of your own viewK.txt files",
    )
    add("--views", nargs="+", metavar="VIEW", help="the videos or image folders of your own tracks")
    add("--fps", type=float, metavar="RATE", help="frame rate of image folders")
    add("--vocabulary", type=Path, metavar="FILE", help="a config of attributes and templates")
    add("--config", metavar="NAME_OR_PATH", help="whose scorer proposes (default: zero_shot)")
    add(
        "--confidence",
        type=_between(float, 0, 1),
        default=0.5,
        help="less likely values are left empty (default: %(default)s)",
    )
    add("--device", help=_DEVICE_HELP)

    add = options_of(_descriptions)
    add(
        "--min-boxes",
        type=_between(int, 1, 10**9),
        default=25,
        metavar="N",
        help="descriptions with fewer boxes are dropped (default: %(default)s)",
    )
    add(
        "--nobody",
        type=_between(float, 0, 10),
        default=0.2,
        metavar="RATIO",
        help="descriptions that mean nobody, for each of the others (default: %(default)s)",
    )

    add = options_of(_paraphrases)
    add("--model", required=True, help="a hub name or folder, or a model of the endpoint")
    add("--endpoint", metavar="URL", help="an OpenAI-compatible server; reads MMCRMOT_API_KEY")
    add(
        "--count",
        type=_between(int, 1, 100),
        default=4,
        metavar="N",
        help="rewrites of each description (default: %(default)s)",
    )
    add(
        "--timeout",
        type=_between(float, 0.01, 86400),
        default=120,
        metavar="SECONDS",
        help="for each reply of the endpoint (default: %(default)s)",
    )
    add("--device", help=_DEVICE_HELP)

    add = options_of(_export)
    add("--out", required=True, type=Path, metavar="DIR", help="the dataset; may hold other scenes")
    add("--layout", choices=["own", "crtrack", "refer-kitti"], default="own", help="default: own")
    add("--name", help="the scene's name (default: that of WORK)")
    add("--split", choices=["train", "test"], default="train", help="CRTrack's (default: train)")


def _between(kind: type, low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low} and {high}")
        return kind(text)

    return number


def run(args: argparse.Namespace) -> None:
    from mmcrmot.annotation.workspace import Workspace
    from mmcrmot.progress import show_progress

    with show_progress():
        summary = args.step(Workspace(args.work), args)
    print("\n  ".join(map(printable, summary.split("\n"))))


def _attributes(work: Workspace, args: argparse.Namespace) -> str:
    """Propose each identity's clothes, items, motion and position, in attributes.csv."""
    from mmcrmot.apis.annotating import TrackedScene, propose_attributes
    from mmcrmot.config import DEFAULT_CONFIG

    if args.views:
        tracked = TrackedScene.of_files(args.tracks, args.views, args.fps)
    else:
        tracked = TrackedScene.of_run(args.tracks, args.fps)
    proposals = propose_attributes(
        work, tracked, args.config or DEFAULT_CONFIG, args.vocabulary, args.confidence, args.device
    )
    return (
        f"{sum(map(len, proposals.values()))} model-labelled attributes of {len(proposals)} "
        f"identities; check them against the crops\n{work.attributes}\n{work.page}"
    )


def _descriptions(work: Workspace, args: argparse.Namespace) -> str:
    """Combine the attributes into sentences, in descriptions.csv."""
    from mmcrmot.annotation.steps import write_descriptions

    count = write_descriptions(work, args.min_boxes, args.nobody)
    unsure = sum(bool(row["unsure"]) for row, _ in work.described())
    advice = f"; {unsure} ignore the ids under unsure until you fill in their colours" * bool(
        unsure
    )
    return f"{count} descriptions{advice}\n{work.descriptions}"


def _paraphrases(work: Workspace, args: argparse.Namespace) -> str:
    """Have a language model reword the sentences, in paraphrases.csv. Optional."""
    from mmcrmot.annotation.steps import write_paraphrases

    kept, asked = write_paraphrases(work, _language_model(args), args.count)
    return f"{kept} of {asked} rewrites are new and keep the meaning\n{work.paraphrases}"


def _language_model(args: argparse.Namespace) -> LanguageModel:
    if args.endpoint is not None:
        from mmcrmot.annotation.endpoint import Endpoint

        return Endpoint(args.endpoint, args.model, args.timeout)
    from mmcrmot.engine.devices import choose_device
    from mmcrmot.models.language_model import LocalLanguageModel

    return LocalLanguageModel(args.model, choose_device(args.device))


def _export(work: Workspace, args: argparse.Namespace) -> str:
    """Write the scene as a dataset, with its statistics."""
    from mmcrmot.annotation.steps import export_scene

    name = args.name or work.root.resolve().name
    statistics = export_scene(work, args.out, args.layout, name, args.split)
    figures = [
        f"{key.replace('_', ' '):<28}{value}"
        for key, value in statistics.items()
        if isinstance(value, int | float)
    ]
    return "\n".join([f"Added {name} to {args.out}", *figures])
