"""A finished `track` output, read back beside the labels it is to be judged by."""

import warnings
from dataclasses import replace
from pathlib import Path

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.evaluation.predictions import PredictionReader
from mmcrmot.io.labels import read_json
from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import Answer, Labels, SceneResult, Tracks

_AS_WRITTEN = PredictionReader("xywh")


def read_run(
    run: Path, labels: Labels, reader: PredictionReader = _AS_WRITTEN
) -> tuple[SceneResult, Labels]:
    """The run's result, and the labels with only those sentences that it answers."""

    def read(folder: Path) -> Tracks:
        return reader.read_views(folder, labels.tracks, labels.num_views)

    folders = _answer_folders(run)
    queries = [query for query in labels.queries if sentence_key(query.text) in folders]
    if unasked := [query.text for query in labels.queries if query not in queries]:
        warnings.warn(
            f"{run} does not answer {len(unasked)} of the {len(labels.queries)} labelled "
            f"sentences, such as {unasked[0]!r}; they are left out of the means",
            InputWarning,
            stacklevel=2,
        )
    if unlabelled := sorted(folders.keys() - {sentence_key(query.text) for query in queries}):
        warnings.warn(
            f"there are no labels for {len(unlabelled)} of the answers in {run}, such as "
            f"{unlabelled[0]!r}",
            InputWarning,
            stacklevel=2,
        )
    answers = [Answer(query.text, read(folders[sentence_key(query.text)]), {}) for query in queries]
    return SceneResult(read(run / "tracks"), answers), replace(labels, queries=queries)


def _answer_folders(run: Path) -> dict[str, Path]:
    """The folder of each answered sentence, by `sentence_key`."""
    path = run / "results.json"
    if not path.exists():
        raise InputError(f"{run} has no results.json; pass the output of a finished track command")
    try:
        entries = read_json(path)["queries"]
        folders = {sentence_key(entry["text"]): run / entry["folder"] for entry in entries}
    except AttributeError, KeyError, TypeError:
        raise InputError(f"{path} must list queries, each with a text and a folder") from None
    for folder in folders.values():
        if ".." in folder.parts[len(run.parts) :] or not folder.is_relative_to(run):
            raise InputError(f"{path} names the folder {folder}, which lies outside {run}")
    return folders
