"""Embeddings for re-identification across cameras, from a few crops of each track."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.io.array_files import Arrays
from mmcrmot.io.index import Index
from mmcrmot.models.embedders.colour import colour_gradients
from mmcrmot.models.scorers.attribute_scorer import AttributeScorer
from mmcrmot.models.scorers.base import Scorer
from mmcrmot.models.scorers.describing import Cut, describe
from mmcrmot.progress import progress
from mmcrmot.structures import Scene, Tracks
from mmcrmot.tracking.track_embeddings import EmbedTracks, MeanEmbeddings

# `MeanEmbeddings.spread`, measured between the people of unrelated scenes.
SPREADS = {"parts": 0.11, "gradients": 0.32}

type CutCrops = Callable[[Index, Scene, Tracks, np.ndarray, None], Iterable[Cut]]


def track_embedder(scorer: Scorer, cut: CutCrops, index: Index, scene: Scene) -> EmbedTracks | None:
    """None unless the scorer has SigLIP's features of each part of the body.

    The index keeps the embeddings, so that tracks can be made again without the videos.
    """
    if not isinstance(scorer, AttributeScorer):
        return None

    def embed(rows: Tracks) -> list[MeanEmbeddings]:
        wanted = np.column_stack([rows.sources, rows.ids])
        stored = index.load("tracks", "reid")
        if stored is None or not np.array_equal(stored["rows"], wanted):
            if problem := index.video_problem(scene):
                raise InputError(f"the views must be linked again from crops, but {problem}")
            cuts = cut(index, scene, rows, rows.sources, None)
            stored = {"rows": wanted, **mean_embeddings(scorer, cuts, len(rows))}
            index.save("tracks", stored, "reid")
        return [MeanEmbeddings(stored[kind], spread) for kind, spread in SPREADS.items()]

    return embed


def mean_embeddings(scorer: Scorer, cuts: Iterable[Cut], count: int) -> Arrays:
    """Each identity's mean part features and colour gradients, in order of id."""
    parts, gradients = defaultdict(list), defaultdict(list)

    def measured() -> Iterator[Cut]:
        for cut in cuts:
            gradients[cut.identity].append(colour_gradients(cut.crop))
            yield cut

    with progress("Linking", count, "crop") as advance:
        for evidence in describe(scorer, measured()):
            for identity, features in zip(evidence["ids"], evidence["parts"], strict=True):
                parts[identity].append(features.ravel())
            advance(len(evidence["ids"]))
    return {
        kind: np.array([np.mean(found[key], 0, np.float32) for key in sorted(found)])
        for kind, found in (("parts", parts), ("gradients", gradients))
    }
