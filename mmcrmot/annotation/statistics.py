"""The figures by which the benchmarks describe themselves."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from mmcrmot.annotation.layouts import Export

_PLOTTED_WORDS = 20


def scene_statistics(export: Export) -> dict[str, Any]:
    """A description's frames are the moments at which any view shows somebody it means."""
    scene, queries = export.scene, export.queries
    words = Counter(word for query in queries for word in re.findall(r"\w+", query.text.lower()))
    frames = [len(np.unique(scene.ticks_of(q.tracks.views, q.tracks.frames))) for q in queries]
    people = [len(np.unique(query.tracks.ids)) for query in queries]
    return {
        "views": len(scene.views),
        "frames": (total := sum(map(len, scene.views))),
        "identities": len(np.unique(export.tracks.ids)),
        "boxes": len(export.tracks),
        "boxes_per_frame": round(len(export.tracks) / total, 2),
        "descriptions": len(queries),
        "paraphrases": sum(query.text in export.originals for query in queries),
        "descriptions_of_nobody": people.count(0),
        "frames_per_description": round(sum(frames) / max(len(queries), 1), 2),
        "identities_per_description": round(sum(people) / max(len(queries), 1), 2),
        "vocabulary": len(words),
        "word_counts": dict(words.most_common()),
        "frames_of_each": frames,
        "identities_of_each": people,
    }


def plot_statistics(path: Path, statistics: dict[str, Any]) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(12, 4), layout="constrained")
    frames, people, words = figure.subplots(1, 3)
    frames.hist(statistics["frames_of_each"], bins=20)
    frames.set(xlabel="frames", ylabel="descriptions")
    people.bar(*np.unique(statistics["identities_of_each"], return_counts=True))
    people.set(xlabel="identities", ylabel="descriptions")
    commonest = list(statistics["word_counts"].items())[:_PLOTTED_WORDS][::-1]
    words.barh([word for word, _ in commonest], [count for _, count in commonest])
    words.set(xlabel="uses of the word")
    for axis in (frames.yaxis, people.xaxis, people.yaxis, words.xaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    figure.savefig(path, dpi=110)
