"""From every camera's stored detections to stored tracks, a window of time at once."""

import warnings
from collections.abc import Iterator

import numpy as np

from mmcrmot.errors import InputWarning
from mmcrmot.index.edits import in_words
from mmcrmot.index.store import Index
from mmcrmot.pipeline.features import CropFeatures
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.straightening import stored_rows, straight_rows, straight_scene
from mmcrmot.tracking.base import Associator
from mmcrmot.tracking.windows import associate_in_windows


def associate(index: Index, scene: Scene, associator: Associator, features: CropFeatures) -> None:
    keeps = features.picker.keeps_evidence
    associator = associator.with_features(features.of) if keeps else associator
    straight = straight_scene(scene)

    def windows() -> Iterator[Tracks]:
        for window in associate_in_windows(associator, straight, index.observations(straight)):
            rows = window.sorted()
            if keeps:
                features.add(rows)
            yield stored_rows(scene, rows)

    index.save_tracks(windows(), features.has, features.files)


def describe_the_rest(index: Index, scene: Scene, features: CropFeatures) -> None:
    """Give features to the ids that have none: a split can leave an id without a crop."""
    identities, lost = index.identities()
    for edit in lost:
        message = f'the edit "{in_words(edit)}" has no effect, since these tracks lack its people'
        warnings.warn(message, InputWarning, stacklevel=2)
    everyone = index.tracks(identities)
    bare = np.setdiff1d(everyone.tracklets().ids, index.crops(identities).ids)
    if not (len(bare) and features.picker.keeps_evidence):
        return
    rows, files = index.linked_crops()
    added = [rows]
    for linked in index.read_windows(everyone.tracklets().of_ids(bare.tolist())):
        features.add(straight_rows(scene, identities.apply(linked).of_ids(bare)))
        added.append(linked[features.has(linked.sources)])
    index.save_crops(Tracks.concat(added), files + features.files)
