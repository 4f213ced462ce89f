"""The one columnar table, in the manner of Detectron2's `Instances`."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Table:
    """A subclass's fields are arrays of equal length, which are filtered and joined together."""

    def __post_init__(self) -> None:
        lengths = {name: len(column) for name, column in self.columns().items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"the columns of {type(self).__name__} differ in length: {lengths}")

    def columns(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_columns(cls, columns: dict[str, np.ndarray]) -> Self:
        return cls(**columns)

    @classmethod
    def empty(cls) -> Self:
        """No rows. Override it where a column is not of integers."""
        return cls(*(np.empty(0, np.int64) for _ in fields(cls)))

    @classmethod
    def concat(cls, parts: Iterable[Self]) -> Self:
        filled = [part.columns() for part in parts if len(part)]
        return cls.from_columns(joined_columns(filled)) if filled else cls.empty()

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def __getitem__(self, rows: Any) -> Self:
        """The rows chosen by a mask, an array of positions or a slice."""
        return self.from_columns({name: column[rows] for name, column in self.columns().items()})


def joined_columns(parts: Iterable[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The rows of all parts, in the columns that they all have."""
    listed = list(parts)
    names = [name for name in listed[0] if all(name in part for part in listed)] if listed else []
    return {name: np.concatenate([part[name] for part in listed]) for name in names}
