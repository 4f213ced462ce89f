"""What `track`, `query` and `demo` share: taking sentences and showing their answers."""

import argparse
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mmcrmot.io.sentences import check_sentences, read_sentences
from mmcrmot.terminal import printable

if TYPE_CHECKING:
    from mmcrmot.structures import Answer, SceneResult, Span, Tracks

_MAX_LISTED, _MAX_SPANS = 12, 4


@contextmanager
def quick_imports() -> Iterator[None]:
    """Importing PyTorch makes many objects that last as long as the command. Searching them for
    garbage, while importing and again at exit, would take over a second."""
    is_first = "torch" not in sys.modules
    gc.disable()
    try:
        yield
    finally:
        if is_first:
            gc.freeze()
        gc.enable()


def add_folder_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trust",
        action="store_true",
        help="import the modules and download the models that the folder names",
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda if there is one)")


def add_sentence_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--text", action="append", default=[], metavar="SENTENCE", help="who to follow; repeatable"
    )
    parser.add_argument(
        "--text-file",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a sentence per line",
    )
    parser.add_argument("--no-video", action="store_true", help="write no mosaic")


def given_sentences(args: argparse.Namespace) -> list[str]:
    from_files = [text for path in args.text_file for text in read_sentences(path)]
    return list(dict.fromkeys(check_sentences(args.text + from_files)))


def print_answers(result: SceneResult, out_dir: Path) -> None:
    from mmcrmot.index.owned_folder import MOSAIC, REPORT
    from mmcrmot.index.results_folder import ResultsFolder

    results = ResultsFolder(out_dir)
    saved = {entry["text"]: entry for entry in results.summary().get("queries", [])}

    def location(folder: Path) -> Path:
        return folder / MOSAIC if (folder / MOSAIC).exists() else folder

    def tracked(tracks: Tracks) -> str:
        return f"{len(set(tracks.tracklets().ids.tolist()))} tracked"

    rows = [("Everyone", tracked(result.tracks), [str(location(out_dir / "tracks"))])]
    rows += [
        (printable(f"Every {name}"), tracked(tracks), [str(results.class_folder(name))])
        for name, tracks in result.classes.items()
    ]
    for answer in result.answers:
        details = [
            f"read as: {answer.read_as or 'nothing'}",
            f"unchecked: {', '.join(answer.unchecked) or 'nothing'}",
        ]
        details += [
            f"id {identity}: {_when(answer.spans.get(identity, []))}"
            for identity in list(answer.identities)[:_MAX_LISTED]
        ]
        stored = saved.get(answer.text, {}).get("identities")
        if stored is not None and [item["id"] for item in stored] == list(answer.identities):
            details.append(str(location(results.query_folder(answer.text))))  # not if read-only
        rows.append((printable(answer.text), _who(answer), details))
    width = min(max(len(text) for text, _, _ in rows), 60)
    for text, who, details in rows:
        print(f"{text:<{width}}  {printable(who)}", *map(printable, details), sep="\n  ")
    print(f"Crops and scores\n  {printable(out_dir / REPORT)}")


def _who(answer: Answer) -> str:
    if answer.refusal:
        return f"nobody: {answer.refusal}"
    if answer.identities:
        return _listed(answer.identities)
    return "nobody matches" + f"; nearest: {_listed(answer.near_misses)}" * bool(answer.near_misses)


def _when(spans: list[Span]) -> str:
    from mmcrmot.structures.tracklets import clock

    views = []
    for view in sorted({span.view for span in spans}):
        times = [f"{clock(span.start)}-{clock(span.end)}" for span in spans if span.view == view]
        more = f" and {len(times) - _MAX_SPANS} more" * (len(times) > _MAX_SPANS)
        views.append(f"view {view + 1} {', '.join(times[:_MAX_SPANS])}{more}")
    return "; ".join(views)


def _listed(scores: dict[int, float]) -> str:
    entries = [f"id {identity} ({score:.2f})" for identity, score in scores.items()]
    more = f" and {len(entries) - _MAX_LISTED} more" if len(entries) > _MAX_LISTED else ""
    return ", ".join(entries[:_MAX_LISTED]) + more
