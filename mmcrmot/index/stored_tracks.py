"""Tracks that stay on disk until needed, so that a day takes no more memory than an hour."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mmcrmot.io.digests import value_digest
from mmcrmot.structures import Tracklets, Tracks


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
