"""A finished `track` output, read back beside the labels it is to be judged by."""

from dataclasses import replace
from pathlib import Path

from mmcrmot.errors import InputError
from mmcrmot.evaluation.predictions import PredictionReader
from mmcrmot.io.labels import sentence_key
from mmcrmot.io.results import ResultsFolder
from mmcrmot.structures import Answer, Labels, SceneResult, Tracks


def read_run(run: Path, labels: Labels) -> tuple[SceneResult, Labels]:
    """The run's result, and the labels with only those sentences that it answers."""
    folder = ResultsFolder(run)
    summary = folder.summary()
    if not summary:
        raise InputError(f"{run} has no results.json; pass the output of a finished track command")
    if len(summary["views"]) != labels.num_views:
        raise InputError(
            f"{run} has {len(summary['views'])} views, but the labels have {labels.num_views}"
        )

    def read(path: Path) -> Tracks:
        return PredictionReader("xywh").read_views(path, labels.tracks, labels.num_views)

    asked = {sentence_key(entry["text"]): entry["text"] for entry in summary["queries"]}
    queries = [query for query in labels.queries if sentence_key(query.text) in asked]
    answers = [
        Answer(query.text, read(folder.query_folder(asked[sentence_key(query.text)])), {})
        for query in queries
    ]
    return SceneResult(read(run / "tracks"), answers), replace(labels, queries=queries)
