"""From what a user asks of some ids to an edit for the log, or to the reason why it cannot be."""

from collections.abc import Sequence

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.index.classes import class_indexes
from mmcrmot.index.edits import Edit, anchors_of, first_frames_from, in_words
from mmcrmot.index.store import Index
from mmcrmot.structures import Tracks
from mmcrmot.structures.tracklets import clock


def new_edit(
    index: Index, action: str, ids: Sequence[int], time: float | None = None
) -> tuple[Edit, str]:
    """The edit, and what it does in words. `action` is merge, split, drop or undo."""
    if action == "undo":
        if not (edits := index.log.edits()):
            raise InputError("there is no edit to undo")
        return {"action": action}, f'Undid "{in_words(edits[-1])}"'
    index, ids = _holder(index, ids), list(dict.fromkeys(ids))
    everyone = index.tracks()
    known = set(everyone.tracklets().ids.tolist())
    edit: Edit = {"action": action, "ids": ids}
    if index.class_name:
        edit["class"] = index.class_name
    people = [everyone.of_ids([identity]) for identity in ids]
    if action == "split":
        assert time is not None
        edit["time"], people = time, _halves(index, people[0].loaded(), time)
    edit["people"] = [anchors_of(tracks, index.view_digests()) for tracks in people]
    if action == "merge":
        _check_merge(index, edit, everyone)
        return edit, f"Merged id {', '.join(map(str, ids[1:]))} into id {ids[0]}"
    if action == "split":
        (new_id,) = set(index.identities([edit])[0].current().ids.tolist()) - known
        return edit, f"From {clock(edit['time'])} on, id {ids[0]} is id {new_id}"
    return edit, f"Dropped id {ids[0]}"


def _holder(main: Index, ids: Sequence[int]) -> Index:
    """The index of the class that has all of these ids."""
    unknown = set(ids)
    for index in (main, *class_indexes(main).values()):
        known = set(index.identities()[0].current().ids.tolist())
        if known >= set(ids):
            return index
        unknown -= known
    if unknown:
        raise InputError(f"there is no id {min(unknown)}; report.html shows everyone")
    raise InputError("these ids are of different classes, so they cannot be merged")


def _halves(index: Index, person: Tracks, time: float) -> list[Tracks]:
    scene = index.scene()
    later = person.frames >= first_frames_from(scene, time)[person.views]
    if later.all() or not later.any():
        (spans,) = person.tracklets().spans(scene).values()
        start, end = spans[0].start, max(span.end for span in spans)
        raise InputError(
            f"id {person.ids[0]} is seen from {clock(start)} to {clock(end)}, so a split at "
            f"{clock(time)} would leave one side empty"
        )
    return [person[~later], person[later]]


def _check_merge(index: Index, edit: Edit, everyone: Tracks) -> None:
    if len(edit["ids"]) < 2:
        raise InputError("a merge needs two different ids")
    identities, _ = index.identities([edit])
    for rows in index.read_windows(everyone.tracklets().of_ids(edit["ids"])):
        own = rows.detected & (identities.ids[identities.rows_of(rows)] == edit["ids"][0])
        if len(clash := identities.conflicts(rows[np.flatnonzero(own)])):
            view, frame = int(clash.views[0]), int(clash.frames[0])
            when = clock(float(index.scene().views[view].times_of(frame)))
            raise InputError(
                f"these ids are in different places at {when} in view {view + 1}, so they are not "
                "one person; split one of them first"
            )
