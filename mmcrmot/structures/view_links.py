"""Which views share ids, and what a user must know about the views to read a result."""

from itertools import combinations

import numpy as np

from mmcrmot.structures.results import SceneResult
from mmcrmot.structures.tracklets import Tracklets

_TURNS = {1: "a quarter turn anticlockwise", 2: "half a turn", 3: "a quarter turn clockwise"}


def shared_ids(tracks: Tracklets, num_views: int) -> dict[tuple[int, int], int]:
    """For each pair of views, how many ids occur in both."""
    ids = [set(np.unique(tracks.ids[tracks.views == view]).tolist()) for view in range(num_views)]
    return {(a, b): len(ids[a] & ids[b]) for a, b in combinations(range(num_views), 2)}


def linked_groups(tracks: Tracklets, num_views: int) -> list[list[int]]:
    """The connected components of the views that see someone, joined by shared ids."""
    groups = {view: {view} for view in np.unique(tracks.views).tolist()}
    for (first, second), count in shared_ids(tracks, num_views).items():
        if count:
            groups |= dict.fromkeys(joined := groups[first] | groups[second], joined)
    return [sorted(group) for view, group in groups.items() if view == min(group)]


def view_notes(result: SceneResult, num_views: int) -> list[str]:
    notes = [
        f"view {view + 1} is not upright, so it was given {_TURNS[turn]} to find people"
        for view, turn in result.turns.items()
        if turn
    ]
    groups = linked_groups(result.tracks.tracklets(), num_views)
    if len(groups) > 1:
        first, *others = map(_named, groups)
        notes.append(
            f"{first} could not be linked to {' or to '.join(others)}, so one person may have a "
            "different id in each"
        )
    if empty := sorted(set(range(num_views)).difference(*groups)):
        notes.append(f"nobody was found in {_named(empty)}")
    return notes


def _named(views: list[int]) -> str:
    return f"view{'s' * (len(views) > 1)} {', '.join(str(view + 1) for view in views)}"
