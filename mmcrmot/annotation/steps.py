"""The steps that follow the attributes. Each reads a workspace's files and writes the next."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmcrmot.annotation.descriptions import combine, descriptions_text
from mmcrmot.annotation.layouts import LAYOUTS, Export
from mmcrmot.annotation.meaning import MeaningCheck
from mmcrmot.annotation.paraphrases import LanguageModel, paraphrases_text
from mmcrmot.annotation.statistics import plot_statistics, scene_statistics
from mmcrmot.annotation.workspace import Workspace
from mmcrmot.errors import InputError
from mmcrmot.index.manifest import video_problem
from mmcrmot.io.atomic import write_text
from mmcrmot.io.formats.sheets import FORMAT_VERSION
from mmcrmot.io.labels import read_json


def write_descriptions(work: Workspace, min_boxes: int, nobody: float) -> int:
    """Returns how many there are."""
    descriptions = combine(work.matcher, work.scheme, min_boxes, nobody)
    if not descriptions:
        raise InputError(
            f"no description has {min_boxes} boxes; fill in more of {work.attributes}, or lower "
            "--min-boxes"
        )
    work.write(work.descriptions, descriptions_text(work.matcher, work.scheme, descriptions))
    return len(descriptions)


def write_paraphrases(work: Workspace, model: LanguageModel, count: int) -> tuple[int, int]:
    """Returns how many pass the check, and how many were asked for."""
    work.check_unedited(work.paraphrases)
    sentences = [row["sentence"] for row, _ in work.described()]
    text, kept = paraphrases_text(sentences, model, MeaningCheck(work.scheme), count, work.replies)
    work.write(work.paraphrases, text)
    return kept, len(sentences) * count


def export_scene(work: Workspace, out: Path, layout: str, name: str, split: str) -> dict[str, Any]:
    """Add the scene to the dataset in `out`, replacing no other. Returns its statistics."""
    if not re.fullmatch(r"[^\W_][\w-]{0,59}", name) or name.casefold() == "statistics":
        raise InputError(f"a scene cannot be called {name!r}; give letters and digits with --name")
    sentences = work.sentences()
    if not sentences:
        raise InputError(f"{work.descriptions} holds no description")
    queries = [work.matcher.query(text, facts) for text, _, facts in sentences]
    originals = {text: original for text, original, _ in sentences if text != original}
    scene, digests, _ = work.tracked_scene()
    if problem := video_problem(scene, digests):
        raise InputError(f"the export needs the videos, but {problem}")
    export = Export(name, split, scene, work.matcher.annotation.tracks, queries, originals)

    summary = Path("statistics", f"{name}.json")
    plot = summary.with_suffix(".png")
    header = {"format_version": FORMAT_VERSION, "layout": layout, "split": split}
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; the dataset needs a folder")
    # Whoever deletes a scene to export it again need not look for its statistics too.
    stale = {out / summary, out / plot} if _begins_with(out / summary, header) else set()
    if not stale:
        _check_absent(out / summary)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export-", dir=out) as staging:
        staged = Path(staging, "dataset")  # one level down, so that no dataset finds it
        statistics = scene_statistics(LAYOUTS[layout](staged, export))
        write_text(staged / summary, json.dumps(header | statistics, indent=1) + "\n")
        plot_statistics(staged / plot, statistics)
        moves = _moves(staged, out)
        for _, target in moves:
            if target not in stale:
                _check_absent(target)
        for source, target in moves:
            source.replace(target)
    return statistics


def _begins_with(path: Path, header: dict[str, Any]) -> bool:
    content = read_json(path) if path.is_file() else None
    return isinstance(content, dict) and header.items() <= content.items()


def _moves(staged: Path, out: Path) -> list[tuple[Path, Path]]:
    """The renamings that merge one tree into another."""
    moves = []
    for source in sorted(staged.iterdir()):
        target = out / source.name
        if source.is_dir() and target.is_dir():
            moves += _moves(source, target)
        else:
            moves.append((source, target))
    return moves


def _check_absent(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists already; delete it, or choose another --out or --name")
