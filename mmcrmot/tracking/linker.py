"""Cross-view association: affinities between tracklets, and correlation clustering into ids."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from mmcrmot.ops.clustering import Links, correlation_clustering
from mmcrmot.ops.grouping import group_ends, joined, overlapping_pairs
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.scene import MAX_VIEWS
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.cross_view.geometry.trajectories import ground_trajectories, scene_clock
from mmcrmot.tracking.cross_view.geometry.view_pair import ViewPair
from mmcrmot.tracking.cross_view.reidentification import match_galleries, match_returns
from mmcrmot.tracking.cross_view.track_embeddings import TrackEmbeddings
from mmcrmot.tracking.detection_table import DetectionTable, checked_seconds, table_of_tracks
from mmcrmot.tracking.reid_model import Crops
from mmcrmot.tracking.single_view.tracker import SAFE_MARGIN, TrackletLinks

_LINK_BONUS = 2.0  # LLR; even a link without a margin was the best that its view found

type _Pairs = dict[tuple[int, int], ViewPair]
type _ViewGroup = tuple[int, ...]  # views that show the same people


@TASK_UTILS.register_module()
class SceneLinker:
    """Links views by self-calibrated geometry where there is any, and else by appearance.

    Args:
        max_offset: by how many seconds two views' clocks may differ.
        memory: for how many seconds a person who has left is recognised on their return.
    """

    def __init__(self, max_offset: float = 1.0, memory: float = 600.0) -> None:
        self.max_offset = checked_seconds("max_offset", max_offset)
        self.memory = checked_seconds("memory", memory)

    def link_tracks(self, scene: Scene, tracks: Tracks) -> Tracks:
        """The same rows with ids shared across views, from tracks made in each view on its own.

        Only the boxes are used, and no track is split.
        """
        if not len(tracks):
            return tracks
        order = np.lexsort((tracks.frames, tracks.ids, tracks.views))
        ordered = tracks[order]
        goes_on = (np.diff(ordered.ids) == 0) & (np.diff(ordered.views) == 0)
        successors = np.where(np.append(goes_on, False), np.arange(1, len(tracks) + 1), -1)
        links = TrackletLinks(successors, np.full(len(tracks), np.inf))
        ids = np.empty_like(tracks.ids)
        ids[order] = self.link(scene, table_of_tracks(scene, ordered), links) + 1
        return replace(tracks, ids=ids)

    def link(
        self,
        scene: Scene,
        detections: DetectionTable,
        links: TrackletLinks,
        features: Callable[[np.ndarray], Crops] = lambda _labels: {},
    ) -> np.ndarray:
        """An identity for each detection.

        `features` takes a label for each detection, and gives the features of a few crops of each.
        That takes a network, so geometry goes first and leaves fewer people to describe.
        """
        tracks = links.labels()
        # Other views can overrule a view's less certain steps, so tracks are taken apart there.
        tracklets = links.labels(SAFE_MARGIN)
        rows = np.flatnonzero(links.successors >= 0)
        steps = Links(
            rows, links.successors[rows], np.clip(links.margin[rows], 0, None) + _LINK_BONUS
        )
        within_views = [steps.between(tracklets), _cannot_link(detections, tracklets)]
        pairs = self._view_pairs(scene, detections, tracks)

        def gathered() -> tuple[np.ndarray, Links]:
            across_views = [pair.affinities(tracklets) for pair in pairs.values()]
            return _merge(tracklets, Links.concat([*within_views, *across_views]))

        embeddings = TrackEmbeddings.of(detections, tracks, {}) if pairs else None
        for pair in pairs.values():
            pair.align(None, embeddings)
        if (apart := _apart(pairs)) and (crops := features(tracks)):
            embeddings = TrackEmbeddings.of(detections, tracks, crops)
            for views in apart:
                pairs[views].align(None, embeddings)
        # Where three or more views see one place, each pair tries again from what all concluded.
        identities, _ = gathered()
        for group in _view_groups(pairs):
            for views, pair in pairs.items():
                if len(group) > 2 and {*views} <= {*group}:
                    pair.align(identities, embeddings)
        identities, affinities = gathered()
        if embeddings := TrackEmbeddings.of(detections, identities, features(identities)):
            groups = _view_groups(pairs) or [(int(detections.views[0]),)]
            return self._reidentify(embeddings, groups, identities, affinities)
        return identities

    def _reidentify(
        self,
        embeddings: TrackEmbeddings,
        groups: list[_ViewGroup],
        identities: np.ndarray,
        affinities: Links,
    ) -> np.ndarray:
        """Find who returns to each group of views, and join the two groups that most clearly show
        the same people. People are then known from more sides, which helps with what is left."""
        related: dict[tuple[_ViewGroup, _ViewGroup], float] = {}
        fresh = groups
        while True:
            for group in fresh:
                while links := match_returns(
                    embeddings.gallery(group, identities), affinities, self.memory
                ):
                    count = identities.max()
                    identities, affinities = _merge(identities, Links.concat([affinities, links]))
                    if identities.max() == count:
                        break
            galleries = {group: embeddings.gallery(group, identities) for group in groups}
            related = {
                (a, b): related.get((a, b))
                or match_galleries(galleries[a], galleries[b], self.memory)[0]
                for a, b in combinations(groups, 2)
            }
            if max(related.values(), default=0) < SAFE_MARGIN:
                return identities
            a, b = max(related, key=related.__getitem__)
            _, links = match_galleries(galleries[a], galleries[b], self.memory)
            identities, affinities = _merge(identities, Links.concat([affinities, links]))
            fresh = [a + b]
            groups = [*(group for group in groups if group not in (a, b)), *fresh]

    def _view_pairs(self, scene: Scene, detections: DetectionTable, tracks: np.ndarray) -> _Pairs:
        # A search treats its two views differently, so their order comes from their content.
        content = {
            view: detections.boxes[rows].sum() for view, rows in group_rows(detections.views)
        }
        if len(content) == 1:
            return {}
        views = sorted(content, key=content.__getitem__)
        clock = scene_clock(scene, detections, self.max_offset)
        trajectories = {
            view: ground_trajectories(scene, detections, tracks, view, clock) for view in views
        }
        return {
            (a, b): ViewPair(trajectories[a], trajectories[b], self.max_offset)
            for a, b in combinations(views, 2)
        }


def _group_numbers(pairs: _Pairs) -> np.ndarray:
    """A number for each view, shared by those that geometry connects."""
    aligned = np.array([views for views, pair in pairs.items() if pair.alignment], np.int64)
    return joined(MAX_VIEWS, *aligned.reshape(-1, 2).T)


def _view_groups(pairs: _Pairs) -> list[_ViewGroup]:
    views = np.array(list(dict.fromkeys(chain(*pairs))), np.int64)
    return [tuple(views[own].tolist()) for _, own in group_rows(_group_numbers(pairs)[views])]


def _apart(pairs: _Pairs) -> list[tuple[int, int]]:
    """The pairs of views that no geometry connects, even by way of others."""
    groups = _group_numbers(pairs)
    return [(a, b) for a, b in pairs if groups[a] != groups[b]]


def _merge(labels: np.ndarray, affinities: Links) -> tuple[np.ndarray, Links]:
    """New labels for the detections, and the affinities that remain between them."""
    groups = correlation_clustering(labels.max() + 1, affinities)
    return groups[labels], affinities.between(groups)


def _cannot_link(detections: DetectionTable, labels: np.ndarray) -> Links:
    """Forbids joining groups, each within one view, whose times in that view overlap."""
    firsts, lasts = group_ends(labels, detections.times)
    a, b = overlapping_pairs(detections.times[firsts], detections.times[lasts])
    same_view = detections.views[firsts[a]] == detections.views[firsts[b]]
    return Links(a[same_view], b[same_view], np.full(same_view.sum(), -np.inf))
