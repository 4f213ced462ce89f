from fractions import Fraction
from pathlib import Path

import numpy as np

from mmcrmot.models.rmot.linking import Recording, adopt_ids, union
from mmcrmot.models.rmot.online import ReferredTracks
from mmcrmot.registry import TASK_UTILS
from mmcrmot.structures import Scene, Tracks, View

MVMHAT = dict(type="MvMHAT", single_view="appearance", cross_view="appearance")


def lanes(view, frames, ids, lane):
    """Rows of 40x100 boxes, 100 pixels apart by lane."""
    left = 100.0 * np.broadcast_to(lane, np.shape(ids))[:, None]
    return Tracks.build(view, frames, ids, left * [1, 0, 1, 0] + [0, 50, 40, 150])


def test_views_are_linked_by_appearance_and_keep_their_own_rows(tmp_path):
    view = View(Path("video"), 400, 200, Fraction(10), np.arange(30) / 10)
    recording = Recording(tmp_path / "run")
    for frame in range(1, 31):
        for index, lane in enumerate([np.array([0, 1, 2]), np.array([2, 0, 1])]):
            people = np.arange(2 if frame == 15 else 3)  # the associator fills this gap
            tracks = lanes(index, frame, lane[people] + 1, lane[people])
            recording.add(ReferredTracks(tracks, people / 10), np.eye(3)[people])

    linked = recording.linked(Scene((view, view)), TASK_UTILS.build(MVMHAT))
    tracks = linked.tracks
    assert len(set(zip(tracks.ids, linked.refer, strict=True))) == len(set(tracks.ids)) == 3
    assert np.bincount(tracks.frames)[14:17].tolist() == [6, 4, 6]
    assert set(tracks.boxes[:, 0]) == {0, 100, 200}


def test_a_run_takes_the_ids_of_the_tracks_it_overlaps():
    known = lanes(0, [1, 2, 3, 1], [4, 4, 4, 7], [0, 0, 0, 1])
    # Ids 2 and 3 both follow id 4, and must stay apart. Id 4 is someone new.
    run = lanes(0, [1, 2, 3, 1, 2, 1], [2, 3, 3, 1, 1, 4], [0, 0, 0, 1, 1, 2])
    renamed = adopt_ids(known, run)
    assert renamed.ids.tolist() == [9, 4, 4, 7, 7, 11]
    assert adopt_ids(Tracks.empty(), run).ids.tolist() == run.ids.tolist()
    both = union([known, renamed])
    assert list(zip(both.frames, both.ids, strict=True)) == [
        *[(1, 4), (1, 7), (1, 9), (1, 11)],
        *[(2, 4), (2, 7), (3, 4)],
    ]
