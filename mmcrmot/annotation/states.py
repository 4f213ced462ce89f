"""Proposing motion and position with the predicates that answer sentences."""

from collections.abc import Callable

from mmcrmot.annotation.scheme import Scheme
from mmcrmot.language.classes import is_vehicle
from mmcrmot.language.conditions import RequestReader
from mmcrmot.language.conditions.words import Words
from mmcrmot.language.vocabulary import default_vocabulary
from mmcrmot.structures import Scene, Tracklets, Tracks
from mmcrmot.structures.row_set import RowSet
from mmcrmot.tracking.predicates.choosing import RowChooser
from mmcrmot.tracking.predicates.ego_motion import EgoMotion
from mmcrmot.tracking.predicates.registry import WORDINGS

#: For a column and one of its values, the runs of frames in which it holds.
type States = dict[tuple[str, str], Tracklets]


def propose_states(
    scheme: Scheme, scene: Scene, tracks: Tracks, ego_motion: Callable[[int], EgoMotion]
) -> States:
    """For each value whose first wording is wholly a condition. The first that holds wins."""
    vocabulary = default_vocabulary()
    subject = next(iter(Words(scheme.subject, vocabulary).subject_nouns()), "person")
    reader, looks = RequestReader(vocabulary, [subject], WORDINGS), RowSet.of(tracks.tracklets())
    chooser = RowChooser(scene, tracks, ego_motion, {subject: looks}, is_vehicle(subject))
    states = {}
    for column, values in scheme.states.items():
        free = looks
        for value, (wording, *_) in values.items():
            request = reader.read(wording)
            terms = list(request.terms())
            if not request.is_plain and all(
                t.appearance == subject and not t.unchecked for t in terms
            ):
                rows = chooser.rows(request) & free
                states[column, value], free = rows.tracklets(), free - rows
    return states
