"""Further classes. Each has an index of its own in `classes/N/`, numbered as they were added.

They share the main index's views and edit log, and their ids count on from a round thousand.
"""

import re
from itertools import count
from pathlib import Path

from mmcrmot.index.store import Index

_ID_BLOCK = 1000


class ClassIndex(Index):
    """It counts only while the main index is the one that it was made beside."""

    class_name: str

    def __init__(self, folder: Path, main: Index, name: str) -> None:
        super().__init__(folder)
        self.class_name, self.log, self._main = name, main.log, main
        self.number = int(folder.name)

    def own_keys(self) -> dict[str, str]:
        """What its manifest has beyond the keys of its stages."""
        return {"class": self.class_name, "main": self._main.key("tracks")}

    def is_current(self) -> bool:
        return self.own_keys().items() <= self.manifest()["keys"].items()

    def id_offset(self) -> int:
        """Past every id of the classes before, even one that has been dropped."""
        index, offset = self._main, 0
        for following in class_indexes(self._main).values():
            if following.number < self.number:
                index, offset = following, following._offset_after(index, offset)
        return self._offset_after(index, offset)

    def _offset_after(self, index: Index, offset: int) -> int:
        last = offset + index.highest_id()
        return _ID_BLOCK * max(self.number, last // _ID_BLOCK + 1)


def stored_classes(main: Index) -> dict[str, ClassIndex]:
    """By name, in the order in which they were added, whether they are current or not."""
    folders = [p for p in main.folder.glob("classes/*") if re.fullmatch("[0-9]{1,4}", p.name)]
    found = {}
    for folder in sorted(folders, key=lambda path: int(path.name)):
        manifest = Index(folder).stored_manifest()
        if manifest and isinstance(name := manifest["keys"].get("class"), str):
            found[name] = ClassIndex(folder, main, name)
    return found


def class_indexes(main: Index) -> dict[str, ClassIndex]:
    """Those that can answer."""
    return {name: index for name, index in stored_classes(main).items() if index.is_current()}


def class_index(main: Index, name: str) -> ClassIndex:
    """A new class takes the first free folder, where a run that was killed has left its work."""
    stored = stored_classes(main)
    taken = {index.folder for index in stored.values()}
    folders = (main.folder / "classes" / str(number) for number in count(1))
    return stored.get(name) or ClassIndex(next(f for f in folders if f not in taken), main, name)
