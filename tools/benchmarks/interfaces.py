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
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from mmcrmot.config import load_config
from mmcrmot.datasets.own_scenes import view_sources
from mmcrmot.io.index import Index
from mmcrmot.io.views import open_view, read_frames
from mmcrmot.models.hub import model_folder
from mmcrmot.structures import Tracks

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
    tracks, evidence = Tracks(**index.require("tracks")), index.require("evidence")
    matched = [entry["id"] for entry in summary["queries"][0]["identities"]]
    others = ~np.isin(evidence["ids"], matched)
    rows = tracks[np.isin(tracks.sources, evidence["uids"][others])]
    copies = np.arange(1, count // len(np.unique(rows.ids)) + 1)
    id_step, uid_step = tracks.ids.max(), tracks.sources.max() + 1
    more = [
        replace(rows, ids=rows.ids + n * id_step, sources=rows.sources + n * uid_step)
        for n in copies
    ]
    index.save("tracks", Tracks.concat([tracks, *more]).sorted().columns())
    steps = {"ids": id_step, "uids": uid_step}
    index.save(
        "evidence",
        {
            name: np.concatenate(
                [column, *(column[others] + int(n * steps.get(name, 0)) for n in copies)]
            )
            for name, column in evidence.items()
        },
    )


def growth(scene: Path, work: Path) -> None:
    views = view_sources(scene)
    tenths = [_first_tenth(path, work / path.name) for path in views]
    show(
        "all frames / the first tenth",
        track(views, work / "all", [SENTENCE]),
        track(tenths, work / "tenth", [SENTENCE]),
    )
    eight, four = (track((tenths * 8)[:n], work / str(n), [SENTENCE]) for n in (8, 4))
    show("8 views / 4, repeating the scene's first tenth", eight, four)


def _first_tenth(source: Path, path: Path) -> Path:
    view = open_view(source)
    with av.open(str(path.with_suffix(".mp4")), "w") as container:
        stream = container.add_stream(
            "libx264", view.frame_rate, {"crf": "18"}, width=view.width, height=view.height
        )
        for image in read_frames(view, range(1, len(view) // 10 + 2)):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode(None))
    return path.with_suffix(".mp4")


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
