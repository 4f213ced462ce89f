"""Finding each method's output for each scene, and making those that are missing."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from mmengine.utils import import_modules_from_strings

from mmcrmot import __version__
from mmcrmot.comparison.measuring import measure, read_measurement
from mmcrmot.comparison.methods import Method, SavedResults
from mmcrmot.comparison.rows import Outcome, Row, method_rows, scored
from mmcrmot.comparison.track_files import TrackFiles, score_track_files
from mmcrmot.datasets.base import LabelledScene
from mmcrmot.engine.building import build_model, recipe_of
from mmcrmot.engine.devices import choose_device
from mmcrmot.errors import InputError
from mmcrmot.evaluation.cross_view import check_protocol
from mmcrmot.evaluation.runs import read_run
from mmcrmot.index.manifest import view_digest
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.io.digests import files_digest, value_digest
from mmcrmot.language.sentences import sentence_key
from mmcrmot.models.stage import Stage
from mmcrmot.terminal import printable

_KEY_LENGTH = 12

type Entry = Method | SavedResults | TrackFiles


def compare(
    entries: Sequence[Entry],
    scenes: Sequence[LabelledScene],
    protocol: str,
    runs_dir: Path,
    device: str | None = None,
    seed: int = 0,
) -> list[Row]:
    """Each entry's rows, with its differences from the first entry.

    All are scored here from their track files, so protocols cannot mix.
    """
    check_protocol(protocol)
    if not entries:
        raise InputError("there is nothing to compare; give a --method, --results or --tracks")
    label, count = Counter(entry.label for entry in entries).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} entries are labelled {label!r}; give each its own label")
    chosen_device = choose_device(device)
    footage = [[view_digest(view) for view in item.scene.views] for item in scenes]

    # Every entry is checked before the first long run starts.
    folders, outcomes = {}, {}
    for entry in entries:
        with _naming(entry):
            if isinstance(entry, TrackFiles):
                found, outcomes[entry.label] = [], score_track_files(entry, scenes, protocol)
            elif isinstance(entry, Method):
                root = runs_dir / _method_name(entry, chosen_device)
                found = [root / _scene_name(*pair) for pair in zip(scenes, footage, strict=True)]
            else:
                found = [_saved(entry.folder, *pair) for pair in zip(scenes, footage, strict=True)]
            folders[entry.label] = found

    rows: list[Row] = []
    for entry in entries:
        own = outcomes.setdefault(entry.label, [])
        with _naming(entry):
            for item, folder in zip(scenes, folders[entry.label], strict=False):
                if isinstance(entry, Method) and not folder.exists():
                    print(printable(f"Running {entry.label} on {item.name}"), file=sys.stderr)
                    measure(entry, item, chosen_device, folder)
                own.append(_outcome(folder, item, protocol))
        rows += method_rows(entry.label, own, outcomes[entries[0].label] if rows else [], seed)
    return rows


@contextmanager
def _naming(entry: Entry) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{entry.label}: {error}") from error


def _method_name(method: Method, device: torch.device) -> str:
    """Changes with all that shapes the method's tracks or cost, and not with its label."""
    config = method.load()
    # Stages know the files that their configs only name, such as hub weights and detections.
    parts = build_model(config.model, method.checkpoint).modules()
    weights = [part.fingerprint() for part in parts if isinstance(part, Stage)]
    recipe = recipe_of(config, method.checkpoint)
    del recipe["checkpoint"]  # its digest stays
    names = recipe["imports"]
    modules = import_modules_from_strings([names] if isinstance(names, str) else names) or []
    code = files_digest(Path(module.__file__) for module in modules if module.__file__)
    key = value_digest(recipe, weights, code, device.type, __version__)
    return f"{Path(config.filename).stem}-{key[:_KEY_LENGTH]}"


def _scene_name(item: LabelledScene, footage: list[str]) -> str:
    key = value_digest(footage, [query.text for query in item.labels.queries])
    return f"{item.name}-{key[:_KEY_LENGTH]}"


def _saved(root: Path, item: LabelledScene, footage: list[str]) -> Path:
    """The output in `root` that was made from this footage and answers all its sentences."""
    paths = [*root.glob("results.json"), *sorted(root.glob("*/results.json"))]
    if not paths:
        raise InputError(f"{root} holds no output of mmcrmot track or tools/test.py")
    problem = (
        f"{root} holds no results for the videos and frames of {item.name}; "
        "all methods must share one test set"
    )
    complete = []
    for folder in (path.parent for path in paths):
        summary = ResultsFolder(folder).summary()
        if [view["digest"] for view in summary["views"]] == footage:
            asked = {sentence_key(entry["text"]) for entry in summary["queries"]}
            if missing := [
                q.text for q in item.labels.queries if sentence_key(q.text) not in asked
            ]:
                problem = f"{folder} does not answer {missing[0]!r}; add it with mmcrmot query"
            else:
                complete.append(folder)
    complete = [folder for folder in complete if folder.name == item.name] or complete
    if len(complete) > 1:
        raise InputError(f"both {complete[0]} and {complete[1]} fit {item.name}; name one of them")
    if not complete:
        raise InputError(problem)
    return complete[0]


def _outcome(folder: Path, item: LabelledScene, protocol: str) -> Outcome:
    result, answered = read_run(folder, item.labels)
    if len(answered.queries) < len(item.labels.queries):
        raise InputError(f"{folder} has lost some of its answers; delete it")
    measured = read_measurement(folder, len(item.labels.queries))
    return replace(scored(folder, result, item, protocol), measured=measured)
