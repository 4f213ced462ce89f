import numpy as np
from blank_scene import blank_scene

from mmcrmot.structures import Tracks
from mmcrmot.tracking.sampling.pickers import BestCrops
from mmcrmot.tracking.selection.identity_selector import IdentitySelector


def standing(identity, frames, view=0, left=100, bottom=200):
    frames = np.array(frames)
    boxes = [(left, bottom - 100, left + 40, bottom)] * len(frames)
    return Tracks.build(
        view, frames, identity, boxes, sources=identity * 1000 + view * 100 + frames
    )


def test_crops_avoid_covered_moments_and_come_from_every_view():
    hidden_at_first = standing(1, range(1, 91))
    in_front = standing(2, range(1, 21), left=105, bottom=210)
    tracks = Tracks.concat([hidden_at_first, in_front, standing(1, [3, 4], view=1)])
    picked = tracks[np.isin(tracks.sources, BestCrops(6).pick(blank_scene(2, 90), tracks))]
    own = picked.of_ids([1])
    assert own.in_view(1).frames.tolist() == [3, 4]
    assert len(own.in_view(0)) == 3 and own.in_view(0).frames.min() > 20
    assert np.ptp(own.in_view(0).frames) >= 10


def test_a_brief_track_gets_few_crops():
    tracks = Tracks.concat([standing(1, range(1, 9)), standing(2, range(1, 400), left=300)])
    picked = np.isin(tracks.sources, BestCrops().pick(blank_scene(1, 400), tracks))
    assert np.bincount(tracks.ids[picked]).tolist() == [0, 4, 12]


def test_identities_are_chosen_whole_or_not_at_all():
    tracks = Tracks.concat(standing(identity, [1, 2, 3]) for identity in (1, 2, 3))
    scores = np.array([0.9, np.nan, 0.3, 0.8, 0.0, np.nan, np.nan, np.nan, np.nan])
    chosen = IdentitySelector().select(blank_scene(1, 3), tracks, scores)
    assert tracks.ids[chosen.rows].tolist() == [1, 1, 1]
    assert (chosen.identities, chosen.near_misses) == ({1: 0.6}, {2: 0.4})
    assert not IdentitySelector(0.7).select(blank_scene(1, 3), tracks, scores).rows.any()
