"""Time whole processes: the command, the Python API and the runner, queries, and growth.

Every run starts a new process. The caches of models must be warm. Linux never reports a child's
peak memory as less than this script's own.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from _videos import write_video

from mmcrmot.config import load_config
from mmcrmot.datasets.own_scenes import view_sources
from mmcrmot.index.store import Index
from mmcrmot.io.views import open_view, read_frames
from mmcrmot.models.hub import model_folder
from mmcrmot.structures import Tracks, View

PASS_SECONDS = 11  # geometry links views from ten seconds on
SENTENCE = "A woman in a red jacket and blue jeans."
FIFTEEN = [
    f"A {who} in a {colour} jacket and black trousers."
    for who in ("man", "woman", "person")
    for colour in ("red", "blue", "white", "green", "gray")
]
API = """
import sys, mmcrmot
texts = open(sys.argv[1]).read().splitlines()
mmcrmot.CRMOTInferencer()(sys.argv[3:], texts, sys.argv[2], video=False)
"""
STOCK_QUERY = """
import sys, torch
from transformers import AutoModel, AutoTokenizer
model = AutoModel.from_pretrained(sys.argv[1])
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
tokens = tokenizer([sys.argv[2]], padding="max_length", max_length=64, return_tensors="pt")
with torch.no_grad():
    model.get_text_features(**tokens)
"""


def python(*arguments: object, repeats: int = 1) -> np.ndarray:
    """The seconds and peak megabytes of a Python process; of the quickest, if it is repeated."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"failed: {child.args!r}")
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return np.array(min(runs))


def texts(sentences: list[str]) -> list[str]:
    return [part for sentence in sentences for part in ("--text", sentence)]


def track(views: list[Path], out: Path, sentences: list[str]) -> np.ndarray:
    return python("-m", "mmcrmot", "track", *views, "--out", out, "--no-video", *texts(sentences))


def query(out: Path, sentences: list[str]) -> np.ndarray:
    return python("-m", "mmcrmot", "query", out, "--no-video", *texts(sentences), repeats=3)


def show(title: str, first: np.ndarray, second: np.ndarray) -> None:
    (a, a_peak), (b, b_peak) = first, second
    print(
        f"{title:48} {a:6.2f} s / {b:6.2f} s = {a / b:5.2f}; peak {a_peak:.0f} / {b_peak:.0f} MB",
        flush=True,
    )


def interfaces(scene: Path, work: Path) -> None:
    views = view_sources(scene)
    sentences = [entry["text"] for entry in json.loads((scene / "queries.json").read_bytes())]
    (work / "texts.txt").write_text("\n".join(sentences))
    command = track(views, work / "command", sentences)
    show(
        "Python API / command", python("-c", API, work / "texts.txt", work / "api", *views), command
    )
    options = ["--work-dir", work / "runner", "--cfg-options", f"data_root={scene}"]
    show(
        "runner / command",
        python(Path(__file__).parents[1] / "test.py", "zero_shot", *options),
        command,
    )
    folders = (work / "command", work / "api", work / "runner/results" / scene.name)
    files = [{p.relative_to(f): p.read_bytes() for p in f.rglob("view*.txt")} for f in folders]
    same = files[0] == files[1] == files[2]
    print(f"the {len(files[0])} track files are the same in all three: {same}")


def queries(scene: Path, work: Path) -> None:
    out = work / "one"
    once = track(view_sources(scene), out, [SENTENCE])
    one = query(out, [SENTENCE])
    model = model_folder(load_config("zero_shot").model.scorer.encoder.model)
    show(
        "query / only loading SigLIP2 and encoding",
        one,
        python("-c", STOCK_QUERY, model, SENTENCE, repeats=3),
    )
    # Tracking is the same for any sentences, and its noise would drown the difference.
    show("track with 15 sentences / with 1", once + (query(out, FIFTEEN) - one) * (1, 0), once)
    _crowd(Index(out / "index"), json.loads((out / "results.json").read_bytes()), 10_000)
    show("query among 10,000 identities / among the scene's", query(out, [SENTENCE]), one)


def _crowd(index: Index, summary: dict, count: int) -> None:
    """Add copies of the identities that do not match, each cut to the rows around its crops."""
    tracks, (crops, files) = index.tracks().loaded(), index.linked_crops()
    matched = [entry["id"] for entry in summary["queries"][0]["identities"]]
    rows = crops[~np.isin(crops.ids, matched)]
    stored = [index.load_features(file, bool) for file in files]
    parts = [tracks]
    for copy in range(1, count // len(np.unique(rows.ids)) + 1):
        step = copy * 16  # a uid ends in the box's rank in its frame
        parts.append(
            replace(rows, ids=rows.ids + copy * tracks.ids.max(), sources=rows.sources + step)
        )
        for (view, key), columns in zip(files[: len(stored)], stored, strict=True):
            files.append((view, f"{key}{copy}"))
            index.save_features(files[-1][1], columns | {"uids": columns["uids"] + step})
    described = np.concatenate([crops.sources, *(part.sources for part in parts[1:])])
    index.save_tracks(
        [Tracks.concat(parts).sorted()], partial(np.isin, test_elements=described), files
    )


def growth(scene: Path, work: Path) -> None:
    """The targets: ten times the frames and people cost at most 11x the time and 1.3x the memory,
    and eight views at most 2.3x the time of four."""
    views = [open_view(source) for source in view_sources(scene)]
    once, tenfold = (
        [
            write_video(_passes(view, count), view.frame_rate, work / f"{count}-{n}.mp4")
            for n, view in enumerate(views)
        ]
        for count in (1, 10)
    )
    blank = np.zeros((views[0].height, views[0].width, 3), np.uint8)
    idle = [write_video([blank], views[0].frame_rate, work / "blank.mp4")]
    start_up = min(track(idle, work / f"idle{n}", [SENTENCE])[0] for n in range(2)) * np.eye(2)[0]
    four = (once * 4)[:4]
    pairs = {"ten times the frames / once": (tenfold, once), "8 views / 4": (four * 2, four)}
    for title, pair in pairs.items():
        outs = [work / f"{title[0]}-{n}" for n in range(2)]
        more, less = (track(clips, out, [SENTENCE]) for clips, out in zip(pair, outs, strict=True))
        show(title, more, less)
        show("  without the start-up", more - start_up, less - start_up)
        people = [len(np.unique(Index(out / "index").tracks().tracklets().ids)) for out in outs]
        print(f"  peak memory {more[1] / less[1]:.2f}x; {people[0]} / {people[1]} people tracked")


def _passes(view: View, count: int) -> Iterator[np.ndarray]:
    """The view's first seconds, `count` times. Each pass has its own tint, so that its people are
    new to the tracker."""
    frames = range(view.first_frame, view.last_frame + 1)[: int(PASS_SECONDS * view.frame_rate)]
    for angle in 0.6 * np.pi * np.arange(count):
        tint = (0, 30 * np.cos(angle), 30 * np.sin(angle), 0)
        for image in read_frames(view, frames):
            tinted = cv2.add(cv2.cvtColor(image, cv2.COLOR_RGB2LAB), tint)
            yield cv2.cvtColor(tinted, cv2.COLOR_LAB2RGB)


def start(_scene: Path, _work: Path) -> None:
    ours = python("-m", "mmcrmot", "--help", repeats=3)
    show("import torch / mmcrmot --help", python("-c", "import torch", repeats=3), ours)


def main() -> None:
    parts = {part.__name__: part for part in (start, interfaces, queries, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, help="a labelled scene's folder")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    for name in args.only:
        with TemporaryDirectory() as work:
            parts[name](args.scene.resolve(), Path(work))


if __name__ == "__main__":
    main()
