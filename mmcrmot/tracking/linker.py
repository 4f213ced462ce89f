"""Giving one identity to the tracklets of one person, across views and over time."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from mmcrmot.ops.clustering import Links, cluster
from mmcrmot.ops.grouping import group_ends, joined, overlapping_pairs
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.scene import MAX_VIEWS
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.cross_view.geometry.trajectories import footprints_of, scene_clock
from mmcrmot.tracking.cross_view.geometry.view_pair import ViewPair
from mmcrmot.tracking.cross_view.histogram_links import link_by_looks
from mmcrmot.tracking.cross_view.reidentification import match_galleries
from mmcrmot.tracking.cross_view.returns import recognise_returns
from mmcrmot.tracking.cross_view.track_embeddings import TrackEmbeddings
from mmcrmot.tracking.detection_table import Sightings, checked_seconds, sightings_of
from mmcrmot.tracking.single_view.tracker import Chains

_SAFE_STEP = 5.0  # log odds
_STEP_BONUS = 2.0
_RELATED = 3.0  # log odds, from which two places count as showing the same people

type _Pairs = dict[tuple[int, int], ViewPair]
type _Place = tuple[int, ...]  # views that show the same people


@TASK_UTILS.register_module()
class SceneLinker:
    """Links views by self-calibrated geometry where there is any, and else by looks.

    Args:
        max_offset: by how many seconds two views' clocks may differ.
        memory: for how many seconds a person who has left is recognised on their return.
    """

    def __init__(self, max_offset: float = 1.0, memory: float = 120.0) -> None:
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
        following = np.where(np.append(goes_on, False), np.arange(1, len(tracks) + 1), -1)
        chains = Chains(following, np.full(len(tracks), np.inf))
        ids = np.empty_like(tracks.ids)
        ids[order] = self.link(scene, sightings_of(scene, ordered), chains) + 1
        return replace(tracks, ids=ids)

    def link(
        self, scene: Scene, seen: Sightings, chains: Chains, features: Mapping[str, np.ndarray] = {}
    ) -> np.ndarray:
        """An identity for each sighting. `features` are of some crops of each chain, by label."""
        tracks = chains.labels()
        # Other views can overrule a view's less certain steps, so tracks are taken apart there.
        pieces = chains.labels(_SAFE_STEP)
        rows = np.flatnonzero(chains.following >= 0)
        steps = Links(
            rows, chains.following[rows], np.clip(chains.certainty[rows], 0, None) + _STEP_BONUS
        )
        within_views = [steps.between(pieces), _seen_together(seen, pieces)]
        pairs = self._view_pairs(scene, seen, tracks)

        def gathered() -> tuple[np.ndarray, Links]:
            votes = [pair.votes(pieces) for pair in pairs.values()]
            return _merge(pieces, Links.concat([*within_views, *votes]))

        for pair in pairs.values():
            pair.align()
        apart = _apart(pairs)
        if embeddings := TrackEmbeddings.of(seen, tracks, features) if apart else None:
            for views in apart:
                pairs[views].align(None, embeddings)
        # Where three or more views see one place, each pair tries again from what all concluded.
        identities, _ = gathered()
        for place in _places(pairs):
            for views, pair in pairs.items():
                if len(place) > 2 and {*views} <= {*place}:
                    pair.align(identities, embeddings)
        identities, evidence = recognise_returns(seen, *gathered(), self.memory)
        if not (apart := _apart(pairs)):
            return identities
        if embeddings:
            identities, evidence = _join_places(embeddings, _places(pairs), identities, evidence)
        if seen.cross_looks.size:
            by_looks = [link_by_looks(seen, identities, a, b) for a, b in apart]
            identities, evidence = _merge(identities, Links.concat([evidence, *by_looks]))
        return recognise_returns(seen, identities, evidence, self.memory)[0]

    def _view_pairs(self, scene: Scene, seen: Sightings, tracks: np.ndarray) -> _Pairs:
        # A search treats its two views differently, so their order comes from their content.
        content = {view: seen.boxes[rows].sum() for view, rows in group_rows(seen.views)}
        if len(content) == 1:
            return {}
        views = sorted(content, key=content.__getitem__)
        clock = scene_clock(scene, seen, self.max_offset)
        prints = {view: footprints_of(scene, seen, tracks, view, clock) for view in views}
        return {
            (a, b): ViewPair(seen, prints[a], prints[b], self.max_offset)
            for a, b in combinations(views, 2)
        }


def _place_numbers(pairs: _Pairs) -> np.ndarray:
    """A number for each view, shared by those that geometry connects."""
    aligned = np.array([views for views, pair in pairs.items() if pair.alignment], np.int64)
    return joined(MAX_VIEWS, *aligned.reshape(-1, 2).T)


def _places(pairs: _Pairs) -> list[_Place]:
    views = np.array(list(dict.fromkeys(chain(*pairs))), np.int64)
    return [tuple(views[own].tolist()) for _, own in group_rows(_place_numbers(pairs)[views])]


def _apart(pairs: _Pairs) -> list[tuple[int, int]]:
    """The pairs of views that no geometry connects, even by way of others."""
    places = _place_numbers(pairs)
    return [(a, b) for a, b in pairs if places[a] != places[b]]


def _join_places(
    embeddings: TrackEmbeddings, places: list[_Place], identities: np.ndarray, evidence: Links
) -> tuple[np.ndarray, Links]:
    """Join the two places that most clearly show the same people, for as long as any two do.

    People are then known from more sides, which helps with the places that are left.
    """
    related: dict[tuple[_Place, _Place], float] = {}
    while len(places) > 1:
        galleries = {place: embeddings.gallery(place, identities) for place in places}
        related = {
            (a, b): related.get((a, b)) or match_galleries(galleries[a], galleries[b])[0]
            for a, b in combinations(places, 2)
        }
        a, b = max(related, key=related.__getitem__)
        if related[a, b] < _RELATED:
            break
        _, links = match_galleries(galleries[a], galleries[b])
        identities, evidence = _merge(identities, Links.concat([evidence, links]))
        places = [*(place for place in places if place not in (a, b)), a + b]
    return identities, evidence


def _merge(labels: np.ndarray, evidence: Links) -> tuple[np.ndarray, Links]:
    """New labels for the sightings, and the evidence that remains between them."""
    groups = cluster(labels.max() + 1, evidence)
    return groups[labels], evidence.between(groups)


def _seen_together(seen: Sightings, labels: np.ndarray) -> Links:
    """Forbids joining groups, each within one view, whose times in that view overlap."""
    firsts, lasts = group_ends(labels, seen.times)
    a, b = overlapping_pairs(seen.times[firsts], seen.times[lasts])
    same_view = seen.views[firsts[a]] == seen.views[firsts[b]]
    return Links(a[same_view], b[same_view], np.full(same_view.sum(), -np.inf))
