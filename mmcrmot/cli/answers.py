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
    from mmcrmot.structures import Answer, SceneResult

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
    from mmcrmot.io.owned_folder import MOSAIC, REPORT
    from mmcrmot.io.results import ResultsFolder

    results = ResultsFolder(out_dir)
    saved = {entry["text"]: entry for entry in results.summary().get("queries", [])}

    def location(folder: Path) -> Path:
        return folder / MOSAIC if (folder / MOSAIC).exists() else folder

    count = len(set(result.tracks.ids.tolist()))
    rows = [("Everyone", f"{count} tracked", [str(location(out_dir / "tracks"))])]
    for answer in result.answers:
        details = [
            f"read as: {answer.read_as or 'nothing'}",
            f"unchecked: {', '.join(answer.unchecked) or 'nothing'}",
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


def _listed(scores: dict[int, float]) -> str:
    entries = [f"id {identity} ({score:.2f})" for identity, score in scores.items()]
    more = f" and {len(entries) - _MAX_LISTED} more" if len(entries) > _MAX_LISTED else ""
    return ", ".join(entries[:_MAX_LISTED]) + more
