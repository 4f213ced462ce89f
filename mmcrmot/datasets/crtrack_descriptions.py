"""CRTrack's sentences, which it stores in three overlapping forms."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from mmcrmot.errors import InputError
from mmcrmot.io.labels import read_labels
from mmcrmot.io.text import read_text
from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import LabelledQuery, Tracks

_LISTS = ("tackled_text", "trackled_text")  # the authors use both spellings
# `<Scene>_<Sentence>.:<id>,<id>`. In a folder's name the ids may be absent, or follow "._".
_DESCRIPTION = re.compile(r"(?P<scene>[^_]+)_(?P<text>.+?)\.?(?:[:_](?P<ids>[0-9, ]*))?")
_PERSON = re.compile(r"(?P<id>[0-9]+)\s*:\s*(?P<text>.+?)\.?")


def read_queries(folder: Path, scene: str, tracks: Tracks) -> list[LabelledQuery]:
    """A scene's sentences under `labels_with_ids_text/<split>`, without their full stops.

    Where a sentence has its own ground truth in `gt_test`, that counts and not its list of ids. The
    two differ in places, and the published figures use the files.
    """
    described = {}
    if (by_person := folder / "gt_train" / f"{scene}.txt").is_file():
        described = _read_by_person(by_person)
    elif lists := [path for name in _LISTS if (path := folder / name / f"{scene}.txt").is_file()]:
        described = _read_by_sentence(lists[0])
    queries = {
        sentence_key(text): LabelledQuery(text, tracks.of_ids(ids))
        for text, ids in described.items()
    }

    for item in sorted(folder.glob("gt_test/*/")):
        match = _DESCRIPTION.fullmatch(item.name)
        if match and match["scene"] == scene:
            text, own = match["text"], read_labels(item)
            queries[sentence_key(text)] = LabelledQuery(text, own.tracks, own.ignored)
    if not queries:
        raise InputError(
            f"{folder} has no sentence for {scene}: expected tackled_text/{scene}.txt, "
            f"gt_train/{scene}.txt or gt_test/{scene}_<sentence>/"
        )
    return list(queries.values())


def _read_by_sentence(path: Path) -> dict[str, list[int]]:
    described: dict[str, list[int]] = {}
    for where, match in _match_lines(path, _DESCRIPTION, "<Scene>_<Sentence>.:<id>,<id>"):
        if match["ids"] is None:
            raise InputError(f"{where}: the sentence is not followed by a colon and ids")
        described.setdefault(match["text"], []).extend(map(int, re.findall(r"\d+", match["ids"])))
    return described


def _read_by_person(path: Path) -> dict[str, list[int]]:
    """In an order that keeps each person's own, since the release trains on their first."""
    described: dict[str, list[int]] = {}
    texts_of: dict[int, dict[str, None]] = {}
    for _, match in _match_lines(path, _PERSON, "<id>:<Sentence>."):
        described.setdefault(match["text"], []).append(int(match["id"]))
        texts_of.setdefault(int(match["id"]), {})[match["text"]] = None
    order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(described, ()))
    for texts in texts_of.values():
        for earlier, later in pairwise(texts):
            order.add(later, earlier)
    try:
        return {text: described[text] for text in order.static_order()}
    except CycleError:  # no order suits everyone
        return described


def _match_lines(path: Path, pattern: re.Pattern, form: str) -> Iterator[tuple[str, re.Match]]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            where = f"{path}, line {number}"
            if not (match := pattern.fullmatch(line.strip())) or re.search("[0-9]{19}", line):
                raise InputError(f"{where}: expected {form}")
            yield where, match
