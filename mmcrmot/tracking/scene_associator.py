"""Our associator: a tracker per view, then a linker over all of them."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from mmcrmot.language.classes import is_vehicle
from mmcrmot.ops.grouping import group_ends, relabel
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Observation, Scene, Tracks
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.base import Associator, CropFeaturesOf
from mmcrmot.tracking.detection_table import collect_detections
from mmcrmot.tracking.linker import SceneLinker
from mmcrmot.tracking.single_view.duplicates import merge_duplicates
from mmcrmot.tracking.single_view.false_tracks import in_true_identities, in_true_tracks
from mmcrmot.tracking.single_view.interpolation import interpolate_tracks
from mmcrmot.tracking.single_view.tracker import TrackletLinks, ViewTracker
from mmcrmot.tracking.world import MOTION, VEHICLE_MOTION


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

    def for_class(self, name: str | None) -> Associator:
        associator = copy(self)
        associator.tracker = copy(self.tracker)
        associator.tracker.motion = VEHICLE_MOTION if is_vehicle(name) else MOTION
        return associator

    def with_features(self, features: CropFeaturesOf) -> Associator:
        associator = copy(self)
        associator._features = features
        return associator

    def associate(self, scene: Scene, observations: Iterable[Observation]) -> Tracks:
        if (table := collect_detections(scene, observations, *self.embeddings)) is None:
            return Tracks.empty()
        detections = table
        links = TrackletLinks(np.full(len(detections), -1), np.zeros(len(detections)))
        for _, rows in group_rows(detections.views):
            in_view = self.tracker.track(detections[rows])
            links.successors[rows] = np.where(in_view.successors >= 0, rows[in_view.successors], -1)
            links.margin[rows] = in_view.margin
        # Two tracks that take turns on one person each look like flickers, so they merge first.
        detections, links = merge_duplicates(detections, links)
        kept = in_true_tracks(scene, detections, links.labels())
        if not kept.any():
            return Tracks.empty()
        # A track that a flicker took from its real duplicate gets another chance.
        detections, links = merge_duplicates(detections[kept], links.of(kept))

        def features(labels: np.ndarray) -> dict[str, np.ndarray]:
            if self._features is None:
                return {}
            return self._features(interpolate_tracks(scene, detections, labels, 0))

        identities = self.linker.link(scene, detections, links, features)
        kept = in_true_identities(scene, detections, identities)
        if not kept.any():
            return Tracks.empty()
        detections, identities = detections[kept], relabel(identities[kept])
        firsts, _ = group_ends(identities, detections.times)
        ids = relabel(firsts)[identities] + 1
        return interpolate_tracks(scene, detections, ids, self.tracker.max_gap)
