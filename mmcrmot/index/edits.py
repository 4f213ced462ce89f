"""The user's edits: an append-only log of constraints on who is who.

An edit names people by some of their boxes, not by their ids, so it holds after linking again.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.index.manifest import camera_names
from mmcrmot.io.atomic import write_text
from mmcrmot.io.digests import value_digest
from mmcrmot.structures import Scene, Tracklets, Tracks
from mmcrmot.structures.boxes import elementwise_iou
from mmcrmot.structures.identity_map import DROPPED, IdentityMap
from mmcrmot.structures.tracks import group_rows

#: `action`, the `ids` as typed, `people` (a list of anchors for each), for a split its `time`,
#: and their `class` if it is not the config's target.
type Edit = dict[str, Any]
#: A view's digest, a frame, and a box.
type Anchor = tuple[str, int, list[float]]

_MATCH_IOU = 0.5
_ANCHOR_PLACES = (0.1, 0.5, 0.9)  # along a tracklet; its very ends may go to another one


class EditLog:
    """JSON lines, each with a checksum. Nothing could make them again, so there are two copies."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def _lines(self) -> list[Edit]:
        copies = [_read(path) for path in self._paths if path.is_file()]
        if copies and all(copy is None for copy in copies):
            raise InputError(f"{self._paths[0]} is damaged; delete it and its spare to go on")
        return max((copy for copy in copies if copy is not None), key=len, default=[])

    def edits(self) -> list[Edit]:
        """Those that have not been undone."""
        standing: list[Edit] = []
        for edit in self._lines():
            standing = standing[:-1] if edit["action"] == "undo" else [*standing, edit]
        return standing

    def append(self, *edits: Edit) -> None:
        """With no edit, this only mends a damaged copy."""
        lines = [*self._lines(), *edits]
        text = "".join(json.dumps(e | {"checksum": value_digest(e)}) + "\n" for e in lines)
        for path in self._paths:
            if lines and not (path.is_file() and _read(path) == lines):
                write_text(path, text)


def _read(path: Path) -> list[Edit] | None:
    try:
        edits = [json.loads(line) for line in path.read_bytes().splitlines()]
        return edits if all(e.pop("checksum") == value_digest(e) for e in edits) else None
    except AttributeError, LookupError, RecursionError, TypeError, ValueError:
        return None


def anchors_of(tracks: Tracks, digests: Sequence[str]) -> list[Anchor]:
    """A few boxes from every tracklet of one person."""
    anchors, names = [], camera_names(digests)
    for part in tracks.parts():
        for _, rows in group_rows(IdentityMap(part.tracklets()).rows_of(part)):
            rows = rows[np.argsort(part.frames[rows])]
            for row in np.unique(rows[np.multiply(_ANCHOR_PLACES, len(rows)).astype(int)]):
                box = part.boxes[row].round(2).tolist()
                anchors.append((names[part.views[row]], int(part.frames[row]), box))
    return anchors


def apply_edits(
    edits: Sequence[Edit],
    identities: IdentityMap,
    scene: Scene,
    digests: Sequence[str],
    read: Callable[[Tracklets], Iterator[Tracks]],
) -> list[Edit]:
    """Change `identities`, and return the edits whose people are not in these tracks."""
    people = [anchors for edit in edits for anchors in edit["people"]]
    found = iter(_find(people, digests, read))
    unused = int(identities.ids.max(initial=0)) + 1
    lost = []
    for edit in edits:
        anchored = [next(found) for _ in edit["people"]]
        rows = list(map(identities.rows_of, anchored))
        owners = [_owner(identities.ids[own]) for own in rows]
        if edit["action"] == "drop" and len(rows[0]):
            _drop(identities, anchored[0])
        elif edit["action"] == "merge" and None not in owners:
            identities.ids[np.isin(identities.ids, np.array(owners))] = owners[0]
        elif edit["action"] == "split" and None not in owners:
            if owners[0] == owners[1]:
                _split(identities, scene, owners[0], edit["time"], unused)
                unused += 1
        else:
            lost.append(edit)
    return lost


def _owner(ids: np.ndarray) -> int | None:
    """The id that holds the most anchors."""
    votes = Counter(ids[ids != DROPPED].tolist())
    return votes.most_common(1)[0][0] if votes else None


def _drop(identities: IdentityMap, anchored: Tracks) -> None:
    """An id goes whole if the anchors span most of it. If not, it is also someone else."""
    own, rows = identities.tracklets, identities.rows_of(anchored)
    spanned, lengths = np.zeros((2, len(own)))
    for view, of_view in group_rows(anchored.views):
        frames, there = anchored.frames[of_view], own.views == view
        overlaps = np.minimum(own.lasts, frames.max()) - np.maximum(own.firsts, frames.min()) + 1
        spanned[there], lengths[there] = (
            overlaps[there].clip(0),
            (own.lasts - own.firsts + 1)[there],
        )
    for identity in np.unique(identities.ids[rows]).tolist():
        whole = identities.ids == identity
        if 2 * spanned[whole].sum() >= lengths[whole].sum():
            identities.ids[whole] = DROPPED
    identities.ids[rows] = DROPPED


def _split(
    identities: IdentityMap, scene: Scene, identity: int | None, time: float, new_id: int
) -> None:
    frames = first_frames_from(scene, time)
    for view, frame in enumerate(frames.tolist()):
        identities.cut(view, frame)
    later = identities.tracklets.firsts >= frames[identities.tracklets.views]
    identities.ids[later & (identities.ids == identity)] = new_id


def first_frames_from(scene: Scene, time: float) -> np.ndarray:
    """Each view's first frame at or after a time, which may have been typed to a millisecond."""
    return np.array([v.first_frame + v.times.searchsorted(time - 5e-4) for v in scene.views])


def _find(
    people: list[list[Anchor]],
    digests: Sequence[str],
    read: Callable[[Tracklets], Iterator[Tracks]],
) -> list[Tracks]:
    """For each person, the rows that now lie where their anchors were."""
    view_of = {digest: view for view, digest in enumerate(camera_names(digests))}
    listed = [
        (view_of[digest], frame, person, *box)
        for person, anchors in enumerate(people)
        for digest, frame, box in anchors
        if digest in view_of
    ]
    table = np.array(listed, float).reshape(-1, 7)
    anchors = Tracks.build(table[:, 0], table[:, 1], table[:, 2], table[:, 3:])
    found: list[list[Tracks]] = [[] for _ in people]
    for part in read(anchors.tracklets()):
        keys, wanted = (rows.views << 32 | rows.frames for rows in (part, anchors))
        starts, ends = keys.searchsorted(wanted), keys.searchsorted(wanted, "right")
        for row in np.flatnonzero(ends > starts).tolist():
            overlaps = elementwise_iou(part.boxes[starts[row] : ends[row]], anchors.boxes[row])
            if overlaps.max() >= _MATCH_IOU:
                found[anchors.ids[row]].append(part[[starts[row] + overlaps.argmax()]])
    return list(map(Tracks.concat, found))


def in_words(edit: Edit) -> str:
    return " ".join(map(str, [edit["action"], *edit["ids"]]))
