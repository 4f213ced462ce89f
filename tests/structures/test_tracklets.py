from dataclasses import replace

import numpy as np
import pytest

from mmcrmot.index.tables import read_table, write_table
from mmcrmot.structures import Tracks
from mmcrmot.structures.identity_map import DROPPED, IdentityMap


def random_tracks(random):
    views, frames, ids = np.nonzero(random.random((2, 30, 4)) < 0.7)
    return Tracks.build(views, frames, ids * 3, random.random((len(ids), 4)))


def cells(tracks):
    return sorted(zip(tracks.views, tracks.frames, tracks.ids, strict=True))


@pytest.mark.parametrize("seed", range(10))
def test_tracklets_are_the_longest_runs_and_cover_every_row(seed):
    tracks = random_tracks(np.random.default_rng(seed))
    runs, present = tracks.tracklets(), set(cells(tracks))
    covered = []
    for view, identity, first, last in zip(*runs.columns().values(), strict=True):
        covered += [(view, frame, identity) for frame in range(first, last + 1)]
        assert not {(view, first - 1, identity), (view, last + 1, identity)} & present
    assert sorted(covered) == cells(tracks)


@pytest.mark.parametrize("seed", range(10))
def test_a_mapping_does_to_tracklets_what_it_would_do_to_rows(seed):
    random = np.random.default_rng(seed)
    tracks, frame = random_tracks(random), random.integers(30)
    mapping = IdentityMap(tracks.tracklets())
    mapping.cut(1, frame)
    own = mapping.tracklets
    mapping.ids[(own.ids == 3) & (own.views == 1) & (own.firsts >= frame)] = 20
    mapping.ids[own.ids == 6] = 0
    mapping.ids[own.ids == 9] = DROPPED
    ids = np.where(
        (tracks.ids == 3) & (tracks.views == 1) & (tracks.frames >= frame), 20, tracks.ids
    )
    expected = replace(tracks, ids=np.where(ids == 6, 0, ids))[ids != 9]
    assert cells(mapping.apply(tracks)) == sorted(set(cells(expected)))
    np.testing.assert_equal(mapping.current().columns(), expected.tracklets().columns())


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        replace(Tracks.build(0, 1, 1, [0, 0, 1, 1]), ids=np.arange(2))


@pytest.mark.parametrize("rows", [0, 3])
def test_any_array_of_a_users_scorer_comes_back_from_parquet(tmp_path, rows):
    shapes = [(rows,), (rows, 0), (rows, 2, 5)]
    columns = {
        f"{kind}{shape}": (np.arange(np.prod(shape)).reshape(shape) % 3).astype(kind)
        for kind in ("?", "u1", "i8", "f2", "f8", "U3", "c8")
        for shape in shapes
    }
    write_table(tmp_path / "table", "key", columns)
    assert read_table(tmp_path / "table", "other") is None
    for name, column in read_table(tmp_path / "table", "key").columns.items():
        np.testing.assert_array_equal(column, columns.pop(name), strict=True)
    assert not columns
