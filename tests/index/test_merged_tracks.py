from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from mmcrmot.index.stored_tracks import StoredTracks, merged_tracks
from mmcrmot.structures import Scene, Tracks, View

SCENE = Scene(
    tuple(View(Path("v"), 64, 48, Fraction(rate), np.arange(4 * rate) / rate) for rate in (10, 5))
)


def in_windows(random, identity):
    views = random.integers(2, size=30)
    views, frames = np.unique([views, random.integers(1, 41 - 20 * views)], axis=1)
    rows = Tracks.build(views, frames, identity, random.random((len(views), 4)))
    window = np.sort(random.integers(40, size=3)).searchsorted(SCENE.ticks_of(views, frames))
    windows = [rows[window == number] for number in range(4)]
    return StoredTracks.of(lambda _: iter(windows), rows.tracklets(), str(identity))


@pytest.mark.parametrize("seed", range(20))
def test_windows_that_end_at_different_times_merge_in_order(seed):
    random = np.random.default_rng(seed)
    members = [in_windows(random, identity) for identity in (1, 1001, 2001)]
    merged = merged_tracks(SCENE, members)
    assert merged.loaded().digest() == Tracks.concat(m.loaded() for m in members).sorted().digest()
    ticks = [SCENE.ticks_of(part.views, part.frames) for part in merged.parts()]
    assert len(ticks) > 1
    assert all(before.max() < after.min() for before, after in zip(ticks, ticks[1:], strict=False))  # noqa: RUF007
    assert merged.of_ids([1001]).loaded().digest() == members[1].loaded().digest()
