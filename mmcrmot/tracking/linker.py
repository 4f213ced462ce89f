"""Giving one identity to the tracklets of one person, across views and over time."""

from itertools import combinations

import numpy as np

from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene
from mmcrmot.tracking.clustering import Links, cluster
from mmcrmot.tracking.footprints import footprints_of
from mmcrmot.tracking.groups import group_ends, overlapping_pairs
from mmcrmot.tracking.look_links import link_by_looks
from mmcrmot.tracking.recognition import recognise_returns
from mmcrmot.tracking.sightings import Sightings
from mmcrmot.tracking.view_pair import align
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
        self.max_offset = max_offset
        self.memory = memory

    def link(self, scene: Scene, seen: Sightings, chains: Chains) -> np.ndarray:
        """An identity for each sighting."""
        tracks = chains.labels()
        # Other views can overrule a view's less certain steps, so tracks are taken apart there.
        pieces = chains.labels(_SAFE_STEP)
        rows = np.flatnonzero(chains.following >= 0)
        steps = Links(
            rows, chains.following[rows], np.clip(chains.certainty[rows], 0, None) + _STEP_BONUS
        )
        within_views = [steps.between(pieces), seen_together(seen, pieces)]
        views = np.unique(seen.views).tolist()
        prints = {view: footprints_of(scene, seen, tracks, view) for view in views}

        identities = tracks
        # In the second round, each pair of views starts from what all views concluded together.
        for attempt in range(2 if len(views) > 2 else 1):
            links, unaligned = list(within_views), []
            for a, b in combinations(views, 2):
                alignment = align(
                    prints[a], prints[b], self.max_offset, identities if attempt else None
                )
                if alignment is None:
                    unaligned.append((a, b))
                else:
                    links += [Links(*votes).between(pieces) for votes in alignment.votes()]
            evidence = Links.concat(links)
            groups = cluster(pieces.max() + 1, evidence)
            identities = groups[pieces]
        evidence = evidence.between(groups)
        if unaligned and seen.cross_looks.size:
            by_looks = [link_by_looks(seen, identities, a, b) for a, b in unaligned]
            evidence = Links.concat([evidence, *by_looks])
            groups = cluster(identities.max() + 1, evidence)
            identities, evidence = groups[identities], evidence.between(groups)
        if seen.looks.size:
            identities = recognise_returns(seen, identities, evidence, self.memory)
        return identities


def seen_together(seen: Sightings, labels: np.ndarray) -> Links:
    """Forbids joining groups, each within one view, whose times in that view overlap."""
    firsts, lasts = group_ends(labels, seen.times)
    a, b = overlapping_pairs(seen.times[firsts], seen.times[lasts])
    same_view = seen.views[firsts[a]] == seen.views[firsts[b]]
    return Links(a[same_view], b[same_view], np.full(same_view.sum(), -np.inf))
