"""Small pictures of each identity, kept so that a page can be made without the videos."""

import hashlib
import io
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from mmcrmot.io.atomic import atomic_path
from mmcrmot.io.digests import value_digest
from mmcrmot.structures import Tracks

_FORMAT_VERSION = 1
_MAX_SIZE = (96, 128)
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE made (key TEXT);
    CREATE TABLE pictures (id INTEGER, view INTEGER, frame INTEGER, jpeg BLOB);
    CREATE INDEX by_id ON pictures (id);
"""

#: Takes an id, a view, a frame and an RGB crop.
AddCrop = Callable[[int, int, int, np.ndarray], None]


class Thumbnail(NamedTuple):
    view: int
    frame: int
    jpeg: bytes


class ThumbnailStore:
    """An SQLite file in `folder`, so that reading a few identities does not read them all.

    It counts only for the videos (`digests`) and tracks that it was made from.
    """

    def __init__(self, folder: Path, digests: Sequence[str], tracks: Tracks) -> None:
        self.path = folder / "thumbnails.sqlite"
        columns = (tracks.views, tracks.frames, tracks.ids, tracks.boxes)
        rows = [hashlib.sha256(column.tobytes()).hexdigest() for column in columns]
        self._key = value_digest(_FORMAT_VERSION, digests, rows)

    @contextmanager
    def writing(self) -> Iterator[AddCrop]:
        """The file is replaced once the block has succeeded."""

        def add(identity: int, view: int, frame: int, crop: np.ndarray) -> None:
            row = int(identity), int(view), int(frame), as_jpeg(crop)
            database.execute("INSERT INTO pictures VALUES (?, ?, ?, ?)", row)

        try:
            with atomic_path(self.path) as partial, closing(sqlite3.connect(partial)) as database:
                database.executescript(_TABLES)
                database.execute("INSERT INTO made VALUES (?)", (self._key,))
                yield add
                database.commit()
        except sqlite3.OperationalError as error:  # such as a full disk
            raise OSError(None, str(error), str(self.path)) from error

    def read(self, ids: Iterable[int]) -> dict[int, list[Thumbnail]] | None:
        """None if the file is absent, damaged, or of other tracks."""
        query = "SELECT view, frame, jpeg FROM pictures WHERE id = ? ORDER BY view, frame"
        address = f"{self.path.absolute().as_uri()}?mode=ro&immutable=1"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                database.set_authorizer(_reads_tables_only)
                if database.execute("SELECT key FROM made").fetchone() != (self._key,):
                    return None
                found = {n: list(map(Thumbnail._make, database.execute(query, (n,)))) for n in ids}
        except sqlite3.Error, UnicodeDecodeError:
            return None
        kinds = {tuple(map(type, picture)) for pictures in found.values() for picture in pictures}
        return found if kinds <= {(int, int, bytes)} else None


def _reads_tables_only(action: int, *about: str | None) -> int:
    """A stranger's file could define `pictures` as a view that never ends."""
    plain = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ) and about[-1] is None
    return sqlite3.SQLITE_OK if plain else sqlite3.SQLITE_DENY


def as_jpeg(crop: np.ndarray) -> bytes:
    image, file = Image.fromarray(crop), io.BytesIO()
    image.thumbnail(_MAX_SIZE)
    image.save(file, "JPEG", quality=80, optimize=True)
    return file.getvalue()
