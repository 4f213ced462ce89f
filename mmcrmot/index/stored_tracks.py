"""Tracks that stay on disk until needed, so that a day takes no more memory than an hour."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf
from typing import Any

from mmcrmot.io.digests import value_digest
from mmcrmot.structures import Scene, SceneResult, Tracklets, Tracks


class StoredTracks(Tracks):
    """`parts`, `tracklets`, `of_ids` and `digest` load little. Reading a column loads them all."""

    _read: Callable[[Tracklets], Iterator[Tracks]]
    _tracklets: Tracklets
    _digest: str

    def __new__(cls, *columns: Any, **named: Any) -> Any:
        return Tracks(*columns, **named)  # rows that are derived from these are in memory

    @classmethod
    def of(
        cls, read: Callable[[Tracklets], Iterator[Tracks]], tracklets: Tracklets, digest: str
    ) -> StoredTracks:
        """`read` gives, in order of time, at least the windows that hold some tracklets."""
        tracks = object.__new__(cls)
        vars(tracks).update(_read=read, _tracklets=tracklets, _digest=digest)
        return tracks

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__:
            raise AttributeError(name)
        vars(self).update(self.loaded().columns())
        return vars(self)[name]

    def loaded(self) -> Tracks:
        return Tracks.concat(self.parts()).sorted()

    def parts(self) -> Iterator[Tracks]:
        if "ids" in vars(self):
            yield Tracks(**self.columns())
        else:
            ids = set(self._tracklets.ids.tolist())
            yield from (part.of_ids(ids) for part in self._read(self._tracklets))

    def tracklets(self) -> Tracklets:
        return self._tracklets

    def digest(self) -> str:
        return self._digest

    def of_ids(self, ids: Iterable[int]) -> Tracks:
        listed = sorted(map(int, ids))
        digest = value_digest(self._digest, listed)
        return self.of(self._read, self._tracklets.of_ids(listed), digest)


def all_classes(scene: Scene, result: SceneResult) -> Tracks:
    """The tracks of the config's target and of every further class."""
    return merged_tracks(scene, [result.tracks, *result.classes.values()])


def merged_tracks(scene: Scene, members: Sequence[Tracks]) -> Tracks:
    """The rows of tracks that share no id. They stay on disk."""
    if len(members) == 1:
        return members[0]

    def read(wanted: Tracklets) -> Iterator[Tracks]:
        ids = set(wanted.ids.tolist())
        return _in_time_order(scene, [member.of_ids(ids).parts() for member in members])

    tracklets = Tracklets.concat(member.tracklets() for member in members).joined()
    return StoredTracks.of(read, tracklets, value_digest([member.digest() for member in members]))


def _in_time_order(scene: Scene, streams: list[Iterator[Tracks]]) -> Iterator[Tracks]:
    """A k-way merge of windows that end at different times, which never parts a frame's rows."""
    reached, held = dict.fromkeys(streams, -1), Tracks.empty()
    while reached:
        stream = min(reached, key=reached.__getitem__)
        if (window := next(stream, None)) is None:
            del reached[stream]
        else:
            ticks = scene.ticks_of(window.views, window.frames)
            reached[stream] = int(ticks.max(initial=reached[stream]))
            held = Tracks.concat([held, window])
        is_final = scene.ticks_of(held.views, held.frames) < min(reached.values(), default=inf)
        if is_final.any():
            yield held[is_final].sorted()
            held = held[~is_final]
