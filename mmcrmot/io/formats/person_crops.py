"""Labelled person crops: a folder with `crops.tar.xz`, `labels.csv` and perhaps `sentences.csv`.

`labels.csv` has each crop's `file`, `id` and `camera`, and may add its person's attributes.
`sentences.csv` has the `file`, `id` and `text` of descriptions that people wrote.
"""

import csv
import tarfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np


@dataclass(frozen=True)
class People:
    """RGB crops, a column of labels for them by name, and sentences with their person's id."""

    crops: list[np.ndarray]
    labels: dict[str, np.ndarray]
    sentences: list[tuple[int, str]]

    @property
    def ids(self) -> np.ndarray:
        return self.labels["id"].astype(np.int64)

    @property
    def cameras(self) -> np.ndarray:
        return self.labels["camera"].astype(np.int64)

    @property
    def described(self) -> np.ndarray:
        """Whether each crop's person has sentences."""
        return np.isin(self.ids, [identity for identity, _ in self.sentences])


def read_people(folder: Path) -> People:
    rows = _rows(folder / "labels.csv")
    with tarfile.open(folder / "crops.tar.xz") as archive:
        files = {item.name: file.read() for item in archive if (file := archive.extractfile(item))}
    stored = (np.frombuffer(files[row["file"]], np.uint8) for row in rows)
    written = _rows(path) if (path := folder / "sentences.csv").exists() else []
    return People(
        [np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)) for data in stored],
        {name: np.array([row[name] for row in rows]) for name in rows[0]},
        [(int(row["id"]), row["text"]) for row in written],
    )


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
