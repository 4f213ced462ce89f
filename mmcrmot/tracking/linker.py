"""Giving one identity to the tracklets of one person, across views and over time."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks
from mmcrmot.tracking.clustering import Links, cluster
from mmcrmot.tracking.footprints import footprints_of
from mmcrmot.tracking.groups import group_ends, joined, overlapping_pairs
from mmcrmot.tracking.look_links import link_by_looks
from mmcrmot.tracking.recognition import recognise_returns
from mmcrmot.tracking.sightings import Sightings, checked_seconds, sightings_of
from mmcrmot.tracking.view_pair import ViewPair
from mmcrmot.tracking.view_tracker import Chains

_SAFE_STEP = 5.0  # log odds
_STEP_BONUS = 2.0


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

    def link(self, scene: Scene, seen: Sightings, chains: Chains) -> np.ndarray:
        """An identity for each sighting."""
        tracks = chains.labels()
        # Other views can overrule a view's less certain steps, so tracks are taken apart there.
        pieces = chains.labels(_SAFE_STEP)
        rows = np.flatnonzero(chains.following >= 0)
        steps = Links(
            rows, chains.following[rows], np.clip(chains.certainty[rows], 0, None) + _STEP_BONUS
        )
        within_views = [steps.between(pieces), _seen_together(seen, pieces)]
        evidence, unrelated = self._use_geometry(scene, seen, tracks, pieces, within_views)
        identities, evidence = _merge(pieces, evidence)
        identities, evidence = recognise_returns(seen, identities, evidence, self.memory)
        if unrelated and seen.cross_looks.size:
            by_looks = [link_by_looks(seen, identities, a, b) for a, b in unrelated]
            identities, evidence = _merge(identities, Links.concat([evidence, *by_looks]))
            identities, evidence = recognise_returns(seen, identities, evidence, self.memory)
        return identities

    def _use_geometry(
        self,
        scene: Scene,
        seen: Sightings,
        tracks: np.ndarray,
        pieces: np.ndarray,
        within_views: list[Links],
    ) -> tuple[Links, list[tuple[int, int]]]:
        """All the evidence between pieces, and the pairs of views that no geometry connects."""
        views = np.unique(seen.views).tolist()
        if len(views) == 1:
            return Links.concat(within_views), []
        prints = {view: footprints_of(scene, seen, tracks, view) for view in views}
        pairs = {
            (a, b): ViewPair(seen, prints[a], prints[b], self.max_offset)
            for a, b in combinations(views, 2)
        }

        def evidence() -> Links:
            return Links.concat([*within_views, *(pair.votes(pieces) for pair in pairs.values())])

        for pair in pairs.values():
            pair.align()
        aligned = np.array([views for views, pair in pairs.items() if pair.alignment], np.int64)
        places = joined(len(scene.views), *aligned.reshape(-1, 2).T)
        # Where three or more views see one place, each pair tries again from what all concluded.
        identities, _ = _merge(pieces, evidence())
        for (a, b), pair in pairs.items():
            if places[a] == places[b] and (places == places[a]).sum() > 2:
                pair.align(identities)
        return evidence(), [(a, b) for a, b in pairs if places[a] != places[b]]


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
