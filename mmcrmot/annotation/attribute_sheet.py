"""`attributes.csv`: what each identity looks like, and corrections to the identities."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from mmcrmot.annotation.scheme import Facts, Scheme, Value, as_cells
from mmcrmot.annotation.states import States
from mmcrmot.errors import InputWarning
from mmcrmot.io.formats.sheets import Row, read_sheet, sheet_text
from mmcrmot.structures import Tracks
from mmcrmot.structures.identity_map import DROPPED, IdentityMap
from mmcrmot.structures.tracks import group_rows

MODEL_LABELLED = "model-labelled"
#: Marks the rows that propose motion and position. Any other row wins over them.
FROM_THE_TRACKS = f"{MODEL_LABELLED} from the tracks"
_RANGE = ("view", "first_frame", "last_frame")
_PROPOSED, _MERGED, _OWN, _RANGED = _RANKS = range(4)
_NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Annotation:
    """Corrected tracks with the attributes of every box.

    Attributes:
        profiles: the distinct pairs of an id and the facts that hold of it at once.
        profile_of: (N,) the profile of each row of `tracks`.
    """

    tracks: Tracks
    profiles: list[tuple[int, Facts]]
    profile_of: np.ndarray


@dataclass(frozen=True)
class _Entry:
    row: Row
    identity: int
    same_as: int | None
    drop: bool
    view: int | None
    first: int | None
    last: int | None
    facts: Facts

    @property
    def ranged(self) -> bool:
        return (self.view, self.first, self.last) != (None, None, None)

    @property
    def rank(self) -> int:
        """Values of a higher rank win: a proposal's, a merged id's, the person's, a range's."""
        if self.ranged:
            return _PROPOSED if self.row["labelled_by"].casefold() == FROM_THE_TRACKS else _RANGED
        return _OWN if self.same_as is None else _MERGED

    @property
    def person(self) -> int:
        return self.identity if self.same_as is None else self.same_as

    def within(self, tracks: Tracks, rows: np.ndarray) -> np.ndarray:
        if self.view is not None:
            rows = rows[tracks.views[rows] == self.view - 1]
        if self.first is not None:
            rows = rows[tracks.frames[rows] >= self.first]
        return rows if self.last is None else rows[tracks.frames[rows] <= self.last]


def _columns(scheme: Scheme) -> list[str]:
    return ["id", *scheme.columns, *_RANGE, "same_as", "drop", "labelled_by"]


def attributes_text(scheme: Scheme, proposals: Mapping[int, Facts], states: States) -> str:
    """A row for each identity, and then one for each run of frames in which a state holds."""
    rows = [
        {"id": identity, "labelled_by": MODEL_LABELLED} | as_cells(facts)
        for identity, facts in proposals.items()
    ]
    runs = sorted(
        (*run, column, value)
        for (column, value), own in states.items()
        for run in np.c_[own.ids, own.views + 1, own.firsts, own.lasts].tolist()
    )
    rows += [
        {"id": identity, "labelled_by": FROM_THE_TRACKS, column: value}
        | dict(zip(_RANGE, extent, strict=True))
        for identity, *extent, column, value in runs
    ]
    return sheet_text(_columns(scheme), rows)


def read_attributes(path: Path, scheme: Scheme, tracks: Tracks) -> Annotation:
    """Apply the file to the tracks that it was made from."""
    entries = [_entry(row, scheme) for row in read_sheet(path, _columns(scheme), ["id"])]
    rows_of = dict(group_rows(tracks.ids))
    made = {entry.person for entry in entries if entry.ranged and entry.identity in rows_of}
    for entry in entries:
        for identity in {entry.identity, entry.person} - rows_of.keys() - made:
            raise entry.row.error(f"the tracks have no id {identity}")
    if unlisted := sorted(rows_of.keys() - {entry.identity for entry in entries}):
        warnings.warn(
            f"{path} has no row for id {unlisted[0]} ({len(unlisted)} ids in all), which stays "
            "without attributes; to remove an id, write yes under drop",
            InputWarning,
            stacklevel=2,
        )
    merged = _merges(entries)
    corrected = _correct(tracks, entries, merged)
    return _describe(corrected, [entry for entry in entries if not entry.drop], merged, scheme)


def _entry(row: Row, scheme: Scheme) -> _Entry:
    identity, same_as = row.integer("id"), row.integer("same_as")
    if identity is None:
        raise row.error("the id is missing")
    view, first, last = map(row.integer, _RANGE)
    if first is not None and last is not None and first > last:
        raise row.error(f"first_frame {first} comes after last_frame {last}")
    same_as = None if same_as == identity else same_as
    return _Entry(row, identity, same_as, row.flag("drop"), view, first, last, scheme.read(row))


def _merges(entries: list[_Entry]) -> dict[int, _Entry]:
    """For each id that is wholly someone else, its entry with `same_as` at the end of the chain."""
    merged: dict[int, _Entry] = {}
    for entry in entries:
        if entry.same_as is not None and not entry.ranged and not entry.drop:
            earlier = merged.setdefault(entry.identity, entry)
            if earlier.same_as != entry.same_as:
                raise entry.row.error(f"same_as differs from that in row {earlier.row.number}")
    for identity, entry in merged.items():
        passed, person = {identity}, entry.person
        while person in merged:
            if person in passed:
                raise entry.row.error("same_as goes round in a circle; leave it empty for one id")
            passed.add(person)
            person = merged[person].person
        merged[identity] = replace(entry, same_as=person)
    return merged


def _correct(tracks: Tracks, entries: list[_Entry], merged: dict[int, _Entry]) -> Tracks:
    """Drop and rename tracklets. Rows choose them by the ids that the tracks came with."""
    identities = IdentityMap(tracks.tracklets())
    partial = [e for e in entries if e.drop or (e.ranged and e.same_as is not None)]
    for entry, view in product(partial, np.unique(tracks.views).tolist()):
        if entry.first is not None:
            identities.cut(view, entry.first)
        if entry.last is not None:
            identities.cut(view, entry.last + 1)
    own = identities.tracklets
    starts = Tracks.build(own.views, own.firsts, own.ids, np.zeros((len(own), 4)))
    renamed_by: dict[int, _Entry] = {}
    for entry in [*merged.values(), *sorted(partial, key=lambda entry: entry.drop)]:
        rows = entry.within(starts, np.flatnonzero(own.ids == entry.identity))
        if not len(rows) and entry in partial:
            raise entry.row.error(f"id {entry.identity} has no box in that view and range")
        person = merged.get(entry.person, entry).person
        identities.ids[rows] = DROPPED if entry.drop else person
        renamed_by |= dict.fromkeys(rows.tolist(), entry)
    if len(clash := identities.conflicts(tracks)):
        row = identities.rows_of(clash)[0]
        raise renamed_by[row].row.error(
            f"id {identities.ids[row]} would be in two places in frame {clash.frames[0]} of view "
            f"{clash.views[0] + 1}; limit same_as to a range, or drop those frames"
        )
    return identities.apply(tracks).sorted()


def _describe(
    tracks: Tracks, entries: list[_Entry], merged: dict[int, _Entry], scheme: Scheme
) -> Annotation:
    rows_of = dict(group_rows(tracks.ids))
    values: dict[Value, int] = {(): 0}
    codes = np.zeros((len(tracks), len(scheme.columns)), np.int32)
    for rank in _RANKS:
        stated_in = np.zeros_like(codes)  # the sheet's row
        for entry in entries:
            if entry.rank != rank:
                continue
            person = merged.get(entry.person, entry).person
            rows = entry.within(tracks, rows_of.get(person, _NO_ROWS))
            if rank == _RANGED and not len(rows):
                raise entry.row.error(f"id {person} has no box in that view and range")
            for name, value in entry.facts.items():
                column, code = scheme.columns.index(name), values.setdefault(value, len(values))
                clash = stated_in[rows, column][codes[rows, column] != code]
                if rank >= _OWN and clash.any():
                    raise entry.row.error(f"{name} contradicts row {clash.max()}")
                codes[rows, column], stated_in[rows, column] = code, entry.row.number
    distinct, profile_of = np.unique(np.c_[tracks.ids, codes], axis=0, return_inverse=True)
    value_of = list(values)
    profiles = [
        (identity, {name: value_of[c] for name, c in zip(scheme.columns, stated, strict=True) if c})
        for identity, *stated in distinct.tolist()
    ]
    return Annotation(tracks, profiles, profile_of.reshape(-1))
