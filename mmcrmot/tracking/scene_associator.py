"""Our associator: a tracker per view, then a linker over all of them."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from mmcrmot.ops.grouping import group_ends, relabel
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Observation, Scene, Tracks
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.base import Associator, CropFeaturesOf
from mmcrmot.tracking.detection_table import collect_sightings
from mmcrmot.tracking.linker import SceneLinker
from mmcrmot.tracking.single_view.duplicates import merge_duplicates
from mmcrmot.tracking.single_view.false_tracks import in_believable_identities, in_believable_tracks
from mmcrmot.tracking.single_view.interpolation import fill_tracks
from mmcrmot.tracking.single_view.tracker import Chains, ViewTracker


@TASK_UTILS.register_module()
class SceneAssociator(Associator):
    """Offline: every decision may use later frames.

    Args:
        tracker, linker: configs of the two parts.
        embedding: the name of the embedding compared within a view; None for boxes alone.
        cross_view_embedding: the one compared across views; by default the same.
    """

    def __init__(
        self,
        tracker: dict | None = None,
        linker: dict | None = None,
        embedding: str | None = "appearance",
        cross_view_embedding: str | None = None,
    ) -> None:
        self.tracker: ViewTracker = TASK_UTILS.build({"type": ViewTracker, **(tracker or {})})
        self.linker: SceneLinker = TASK_UTILS.build({"type": SceneLinker, **(linker or {})})
        self.embeddings = embedding, cross_view_embedding
        self.horizon = max(self.linker.memory, self.tracker.max_gap), 2 * self.tracker.max_gap
        self._features: CropFeaturesOf | None = None

    def with_features(self, features: CropFeaturesOf) -> Associator:
        associator = copy(self)
        associator._features = features
        return associator

    def associate(self, scene: Scene, observations: Iterable[Observation]) -> Tracks:
        seen = collect_sightings(scene, observations, *self.embeddings)
        if seen is None:
            return Tracks.empty()
        chains = Chains(np.full(len(seen), -1), np.zeros(len(seen)))
        for _, rows in group_rows(seen.views):
            in_view = self.tracker.chain(seen[rows])
            chains.following[rows] = np.where(in_view.following >= 0, rows[in_view.following], -1)
            chains.certainty[rows] = in_view.certainty
        kept = in_believable_tracks(scene, seen, chains.labels())
        if not kept.any():
            return Tracks.empty()
        seen, chains = merge_duplicates(seen[kept], chains.of(kept))
        features = {}
        if self._features:
            features = self._features(
                fill_tracks(scene, seen, chains.labels(), self.tracker.max_gap)
            )
        identities = self.linker.link(scene, seen, chains, features)
        kept = in_believable_identities(scene, seen, identities)
        if not kept.any():
            return Tracks.empty()
        seen, identities = seen[kept], relabel(identities[kept])
        firsts, _ = group_ends(identities, seen.times)
        ids = relabel(firsts)[identities] + 1
        return fill_tracks(scene, seen, ids, self.tracker.max_gap)
