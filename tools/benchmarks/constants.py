"""Count association's tuned numbers, or halve and double each on stored detections."""

import argparse
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from _tuned_numbers import Number, find_numbers

import mmcrmot
from mmcrmot.errors import InputError
from mmcrmot.evaluation import cross_view_score
from mmcrmot.evaluation.matching import drop_ignored
from mmcrmot.index.migration import readable
from mmcrmot.index.store import Index
from mmcrmot.io.labels import read_labels
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures.straightening import straight_rows, straight_scene
from mmcrmot.terminal import short_errors

PACKAGE = Path(mmcrmot.__file__).parent
# These run before detections are stored, or on long recordings.
NOT_REPLAYED = {"camera_motion", "windows"}


def count(package: Path) -> None:
    if not (numbers := list(find_numbers(package))):
        raise InputError(f"{package} has no tracking folder")
    kinds = Counter(number.kind for number in numbers)
    for name, own in Counter(n.path.name for n in numbers if n.kind != "integer").most_common():
        print(f"{own:4} {name}")
    print(f"{kinds['constant'] + kinds['float']:4} in all:", end=" ")
    print(f"{kinds['constant']} in constants, and {kinds['float']} floats inside functions")
    print(f"Not counted: {kinds['integer']} integers above 2 inside functions, mostly indices")


class Replay:
    """One labelled scene's stored detections, and its single-view links under today's numbers."""

    def __init__(self, scene_folder: Path, run: Path) -> None:
        index, labels = readable(Index(run / "index")), read_labels(scene_folder)
        self.name, self.scene = run.name, straight_scene(index.scene())
        self.observations = list(index.observations(self.scene))
        self.labels = replace(labels, tracks=straight_rows(index.scene(), labels.tracks))
        self._links: dict[int, Any] = {}

    def cvidf1(self, same_tracker: bool) -> float:
        associator = import_module("mmcrmot.tracking.scene_associator").SceneAssociator()
        track = associator.tracker.track

        def cached(detections: Any) -> Any:
            if (view := int(detections.views[0])) not in self._links:
                self._links[view] = track(detections)
            return self._links[view]

        associator.tracker.track = cached if same_tracker else track
        tracks = drop_ignored(associator.associate(self.scene, self.observations), self.labels)
        views = self.labels.num_views
        return cross_view_score(self.labels.tracks, tracks, views, "paper", self.scene).cvidf1


@contextmanager
def changed(number: Number, value: float) -> Iterator[None]:
    """Inside, tracking and its ops are imported afresh from a copy with this one change."""
    with TemporaryDirectory() as folder:
        for name in ("tracking", "ops"):
            shutil.copytree(PACKAGE / name, Path(folder, name))
        lines, (start, end) = number.path.read_bytes().split(b"\n"), number.columns
        line = lines[number.line - 1]
        lines[number.line - 1] = b"%b%r%b" % (line[:start], value, line[end:])
        Path(folder, number.path.relative_to(PACKAGE)).write_bytes(b"\n".join(lines))
        ours = ("mmcrmot.tracking", "mmcrmot.ops")
        others = {name: module for name, module in sys.modules.items() if not name.startswith(ours)}
        with (
            patch.object(mmcrmot, "__path__", [folder, str(PACKAGE)]),
            patch.dict(sys.modules, others, clear=True),
            patch.dict(TASK_UTILS.module_dict, clear=True),
        ):
            yield


def sweep(scenes: Path, runs: Path, files: list[str]) -> None:
    """Print each change's effect on each scene's CVIDF1."""
    names = sorted(path.parent.name for path in runs.glob("*/index"))
    replays = [Replay(scenes / name, runs / name) for name in names if (scenes / name).is_dir()]
    if not replays:
        raise InputError(f"{runs} holds no results folder named after a scene in {scenes}")
    usual = {replay: replay.cvidf1(True) for replay in replays}
    print(*(f"{replay.name}: {score:.1f}" for replay, score in usual.items()), sep=", ")
    for number in find_numbers(PACKAGE):
        name, folders = number.path.stem, number.path.relative_to(PACKAGE).parts
        if number.kind == "integer" or name in NOT_REPLAYED or (files and name not in files):
            continue
        same_tracker = "cross_view" in folders or name in ("linker", "false_tracks", "duplicates")
        needs_views = "geometry" in folders
        half = number.value // 2 if isinstance(number.value, int) else number.value / 2
        for value in (half, number.value * 2):
            with changed(number, value):
                changes = [
                    f"{replay.cvidf1(same_tracker) - score:+6.1f}"
                    if len(replay.scene.views) > 1 or not needs_views
                    else f"{'':6}"
                    for replay, score in usual.items()
                ]
            change = f"{name}:{number.line} {number.value} to {value}"
            print(f"{change:40}", *changes, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    counting = commands.add_parser("count", help="count the numbers of each file")
    counting.add_argument("package", type=Path, nargs="?", default=PACKAGE, help="another version")
    sweeping = commands.add_parser("sweep", help=sweep.__doc__)
    sweeping.add_argument("scenes", type=Path, help="a folder of labelled scenes")
    sweeping.add_argument("runs", type=Path, help="a results folder for each, under its name")
    sweeping.add_argument("files", nargs="*", help="only these modules, such as appearance")
    args = parser.parse_args()
    with short_errors():
        if args.command == "count":
            count(args.package)
        else:
            sweep(args.scenes, args.runs, args.files)


if __name__ == "__main__":
    main()
