"""What `track`, `query` and `demo` share: taking sentences and showing their answers."""

import argparse
import gc
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mmcrmot.io.sentences import check_sentences, read_sentences
from mmcrmot.terminal import printable

if TYPE_CHECKING:
    from mmcrmot.apis import CRMOTInferencer
    from mmcrmot.structures import SceneResult

_MAX_LISTED = 12


@cache
def inferencer_class() -> type[CRMOTInferencer]:
    """Importing PyTorch makes many objects that last as long as the command. Searching them for
    garbage, while importing and again at exit, would take over a second."""
    gc.disable()
    try:
        from mmcrmot.apis import CRMOTInferencer
    finally:
        gc.freeze()
        gc.enable()
    return CRMOTInferencer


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
    from mmcrmot.io.results import MOSAIC, ResultsFolder

    def location(folder: Path) -> str:
        return printable(folder / MOSAIC if (folder / MOSAIC).exists() else folder)

    rows = [("Everyone", f"{len(set(result.tracks.ids.tolist()))} tracked", out_dir / "tracks")]
    for answer in result.answers:
        who = _listed(answer.identities) or "nobody matches"
        if not answer.identities and answer.near_misses:
            who += f"; nearest: {_listed(answer.near_misses)}"
        rows.append((printable(answer.text), who, ResultsFolder(out_dir).query_folder(answer.text)))
    width = min(max(len(text) for text, _, _ in rows), 60)
    for text, who, folder in rows:
        print(f"{text:<{width}}  {who}\n  {location(folder)}")
    print(f"Crops and scores\n  {printable(out_dir / 'report.html')}")


def _listed(scores: dict[int, float]) -> str:
    entries = [f"id {identity} ({score:.2f})" for identity, score in scores.items()]
    more = f" and {len(entries) - _MAX_LISTED} more" if len(entries) > _MAX_LISTED else ""
    return ", ".join(entries[:_MAX_LISTED]) + more
