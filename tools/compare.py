"""Run or read several methods on one test set, under one protocol, and write one table."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmengine import DictAction

from mmcrmot.comparison.methods import Method, SavedResults, load_test_set
from mmcrmot.comparison.tables import ComparisonFolder, Table
from mmcrmot.comparison.track_files import TrackFiles
from mmcrmot.config import DEFAULT_CONFIG
from mmcrmot.evaluation import PROTOCOLS
from mmcrmot.terminal import short_errors


class AddMethod(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, _flag: Any = None) -> None:
        if len(values) < 2:
            parser.error("--method takes LABEL CONFIG [CHECKPOINT] [KEY=VALUE ...]")
        label, config, *rest = values
        has_checkpoint = rest and ("=" not in rest[0] or Path(rest[0]).is_file())
        checkpoint = Path(rest.pop(0)) if has_checkpoint else None
        if stray := [word for word in rest if "=" not in word]:
            parser.error(f"--method {label}: expected KEY=VALUE, not {stray[0]}")
        parsed = argparse.Namespace()
        DictAction([], "options")(parser, parsed, rest)
        namespace.entries = [*namespace.entries, Method(label, config, checkpoint, parsed.options)]


class AddFolder(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, _flag: Any = None) -> None:
        namespace.entries = [*namespace.entries, self.const(values[0], Path(values[1]))]


class DescribeTracks(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        if not (namespace.entries and isinstance(last := namespace.entries[-1], TrackFiles)):
            parser.error(f"{flag} must follow the --tracks that it describes")
        namespace.entries[-1] = replace(last, **{self.dest: values or self.const})


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.set_defaults(entries=[])
    add = parser.add_argument
    add(
        "--method",
        action=AddMethod,
        nargs="+",
        metavar=("LABEL CONFIG", "CHECKPOINT] [KEY=VALUE"),
        help="a config to run, with overrides of its model; repeat for each",
    )
    folder: dict[str, Any] = {"action": AddFolder, "nargs": 2, "metavar": ("LABEL", "DIR")}
    add("--results", const=SavedResults, help="saved results", **folder)
    add("--tracks", const=TrackFiles, help="another program's track files", **folder)
    add(
        "--pred-format",
        action=DescribeTracks,
        dest="box_format",
        choices=["xywh", "xyxy"],
        help="after --tracks: its boxes end in width and height (default), or in right and bottom",
    )
    add(
        "--allow-missing",
        action=DescribeTracks,
        nargs=0,
        const=True,
        help="after --tracks: score its missing files as empty",
    )
    add("--data", required=True, metavar="DIR", help="the test set's folder")
    add("--scenes", nargs="+", metavar="NAME", help="only these scenes")
    add("--frames", nargs=2, type=int, metavar=("FIRST", "LAST"), help="only these, inclusive")
    add(
        "--test-config",
        default=DEFAULT_CONFIG,
        metavar="CONFIG",
        help="read --data as this config's test set (default: as your own scenes)",
    )
    add("--test-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="its overrides")
    add("--protocol", choices=PROTOCOLS, default="paper", help="default: paper")
    add("--out", type=Path, required=True, metavar="DIR", help="for the runs and the tables")
    add("--device", help="cpu, cuda or cuda:N (default: CUDA if there is one)")
    add("--seed", type=int, default=0, help="of the bootstrap (default: 0)")
    args = parser.parse_args(argv)
    if args.seed < 0:
        parser.error("--seed must be 0 or more")
    return args


def main(argv: list[str] | None = None) -> None:
    args = parse_arguments(argv)
    with short_errors():
        from mmcrmot.comparison.runs import compare  # loads torch

        folder = ComparisonFolder(args.out)
        chosen = {"data_root": args.data, "scenes": args.scenes, "frames": args.frames}
        options = {f"test_dataloader.dataset.{k}": v for k, v in chosen.items() if v}
        scenes = load_test_set(args.test_config, (args.test_options or {}) | options)
        rows = compare(args.entries, scenes, args.protocol, folder.runs, args.device, args.seed)
        table = Table(rows, ", ".join(item.title for item in scenes), args.protocol, args.seed)
        folder.save(table)
        print(table.terminal(), end="")


if __name__ == "__main__":
    main()
