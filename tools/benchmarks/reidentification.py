"""Re-identification on labelled person crops: retrieval, returns to a view, and a day of strangers.

PEOPLE holds `market1501/` and `ilids_vid/`, as `read_people` reads them. Market-1501's people
without sentences chose the model's features, so `retrieval` and `returns` use the described ones.
"""

import argparse
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from _street import Street

from mmcrmot.apis import CRMOTInferencer
from mmcrmot.io.formats.person_crops import read_people
from mmcrmot.models.embedders.colour import ColourEmbedder
from mmcrmot.ops.grouping import group_sums, relabel, unit
from mmcrmot.structures import Detections
from mmcrmot.structures.table import joined_columns
from mmcrmot.structures.tracks import group_rows
from mmcrmot.terminal import short_errors
from mmcrmot.tracking.reid_model import UnsupervisedReID

type Columns = dict[str, np.ndarray]
_DAY = 86_400


class Sightings:
    """What each camera saw of each person. Features are encoded once, and kept in `cache`."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self.people, self._cache = read_people(folder), cache / folder.name
        self.ids, self.cameras = self.people.ids, self.people.cameras
        self.groups = [rows for _, rows in group_rows(self.ids * 100 + self.cameras)]
        #: The people who are measured on: the described ones, if there are any.
        self.tested = self.people.described | (not self.people.sentences)
        #: (S, 2) the first and the last crop of each person and camera.
        self.ends = np.array([rows[[0, -1]] for rows in self.groups])
        self.firsts = self.ends[self.tested[self.ends[:, 0]], 0]

    def searches(self, one_crop: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows of each camera's queries, and of their gallery from the other cameras."""
        random = np.random.default_rng(0)
        for camera, own in group_rows(self.cameras[self.firsts]):
            rows = np.flatnonzero(self.tested & (self.cameras != camera))
            if one_crop:
                rows = random.permutation(np.intersect1d(rows, self.firsts))
                rows = rows[np.unique(self.ids[rows], return_index=True)[1]]
            yield self.firsts[own], rows

    @cached_property
    def paired(self) -> Columns:
        """Of every crop, beside another of its person and camera, as `track` encodes them."""
        even = [np.append(rows, rows[-1:])[: len(rows) + len(rows) % 2] for rows in self.groups]
        return self._encoded("paired", np.concatenate(even))

    @cached_property
    def alone(self) -> Columns:
        """Of the `firsts`, each beside itself."""
        return self._encoded("alone", np.repeat(self.firsts, 2))

    def _encoded(self, name: str, rows: np.ndarray) -> Columns:
        """A row for every crop, of zeros for those that are not in `rows`."""
        if not (path := self._cache / f"{name}.npz").exists():
            scorer, parts = CRMOTInferencer().model.scorer, []
            for batch in np.split(rows, np.arange(64, len(rows), 64)):
                crops = [self.people.crops[row] for row in batch]
                boxes = Detections.build(0, 1, [(0, 0, *crop.shape[1::-1]) for crop in crops])
                histograms = ColourEmbedder().embed(crops)
                parts.append(scorer.encode(crops, boxes) | {"histograms": histograms})
            features = {}
            for kind, column in joined_columns(parts).items():
                features[kind] = np.zeros((len(self.ids), *column.shape[1:]), column.dtype)
                features[kind][rows] = column
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, allow_pickle=False, **features)
        return dict(np.load(path))


def retrieval(seen: Sightings) -> None:
    """Rank 1 of single crops, against a gallery that holds nothing from the query's camera."""
    galleries = {"one crop": seen.alone, "all crops": seen.paired if seen.people.sentences else {}}
    for name, features in filter(lambda item: item[1], galleries.items()):
        hits: dict[str, list[bool]] = {"colour histograms": [], "without stripes": [], "ours": []}
        for queries, rows in seen.searches(one_crop=name == "one crop"):
            gallery = {kind: column[rows] for kind, column in features.items()}
            gallery |= {"ids": seen.ids[rows], "views": seen.cameras[rows]}
            asked = {kind: column[queries] for kind, column in seen.alone.items()}
            for method, similarity in zip(hits, _similarities(gallery, asked), strict=True):
                found = np.unique(gallery["ids"])[similarity.argmax(1)]
                hits[method] += list(found == seen.ids[queries])
        print(f"  {len(seen.firsts)} queries; gallery of {name} of each person; rank 1:", end=" ")
        print(*(f"{method} {np.mean(own):.1%}" for method, own in hits.items()), sep=", ")


def _similarities(gallery: Columns, queries: Columns) -> list[np.ndarray]:
    """(queries, people) by each method. No query helps another, and its camera is unknown."""
    owners = relabel(gallery["ids"])
    means = unit(group_sums(owners, gallery["histograms"], np.ones(len(owners))))
    found = [queries["histograms"] @ means.T]
    for crops in ({n: c for n, c in gallery.items() if n != "stripes"}, gallery):
        model = UnsupervisedReID.fit(crops)
        assert model is not None
        _, asked = model.embed(queries | {"ids": np.arange(len(found[0]))})
        found.append(asked @ model.embed(crops)[1].T)
    return found


def returns(seen: Sightings, trials: int, filmed: bool) -> None:
    """Sixty people pass, five seconds apart. Fifteen come back as another camera saw them."""
    ends = seen.ends[seen.tested[seen.ends[:, 0]]]
    by_person = [ends[rows] for _, rows in group_rows(seen.ids[ends[:, 0]])]
    for crops in (2, 1) if seen.people.sentences else (1,):
        figures = []
        for seed in range(trials):
            random = np.random.default_rng(seed)
            chosen = [random.permutation(by_person[n]) for n in random.permutation(len(by_person))]
            passes = [own[0] for own in chosen[:60]] + [own[1] for own in chosen[:15]]
            shown = random.permutation(np.array(passes))[:, [0, crops - 1]]
            street, people = Street(shown, 5, 5), seen.ids[shown[:, 0]]
            if filmed:
                with TemporaryDirectory() as folder:
                    ids = street.filmed(seen.people.crops, Path(folder))
            else:
                ids = street.simulated(seen.paired if crops == 2 else seen.alone)
            kept = len(people) - np.unique([people, ids], axis=1).shape[1]
            figures.append((_sharing(people, ids), kept / 15))
        shared, kept_share = np.mean(figures, 0)
        print(
            f"  {crops} crops a pass, mean of {trials}: {shared:.1%} share an id with a stranger;",
            f"{kept_share:.1%} of returns keep theirs",
            flush=True,
        )


def day(seen: Sightings, count: int) -> None:
    """Passers-by at the rate of 5,000 a day, who never return.

    The people are in two halves, which take turns, each time in a new order and from a camera drawn
    anew. So nobody recurs within an hour, far beyond the linker's memory.
    """
    random = np.random.default_rng(0)
    by_person = [seen.ends[rows] for _, rows in group_rows(seen.ids[seen.ends[:, 0]])]
    halves = np.array_split(np.arange(len(by_person)), 2) * (count // len(by_person) + 1)
    order = np.concatenate([random.permutation(half) for half in halves])[:count]
    passes = np.array([random.choice(by_person[person]) for person in order])
    features, start = seen.paired, time.process_time()
    ids = Street(passes, _DAY / 5000, 1).simulated(features)
    print(f"  {count} passers-by: {_sharing(np.arange(count), ids):.1%} share an id;", end=" ")
    print(f"{time.process_time() - start:.0f} CPU seconds")


def _sharing(people: np.ndarray, ids: np.ndarray) -> float:
    """The share of people with an id that someone else has too."""
    people, ids = np.unique([people, ids], axis=1)
    return len(np.unique(people[np.bincount(ids)[ids] > 1])) / len(np.unique(people))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=Path)
    parser.add_argument("cache", type=Path, help="keeps the features; empty it if they change")
    parser.add_argument("task", choices=("retrieval", "returns", "day"))
    parser.add_argument("--trials", type=int, default=20, help="of returns (default: 20)")
    parser.add_argument("--filmed", action="store_true", help="track videos of the returns")
    parser.add_argument("--count", type=int, default=5000, help="of passers-by (default: 5000)")
    args = parser.parse_args()
    with short_errors():
        for name in ("market1501", "ilids_vid")[: 1 if args.task == "day" or args.filmed else 2]:
            print(name, flush=True)
            seen = Sightings(args.people / name, args.cache)
            if args.task == "retrieval":
                retrieval(seen)
            elif args.task == "returns":
                returns(seen, args.trials, args.filmed)
            else:
                day(seen, args.count)


if __name__ == "__main__":
    main()
