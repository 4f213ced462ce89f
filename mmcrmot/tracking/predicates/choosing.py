"""The rows that requests mean, found a window at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from itertools import chain, pairwise
from operator import and_, or_

import numpy as np

from mmcrmot.language.conditions import Clause, Condition, Request, Term
from mmcrmot.structures import Scene, Tracklets, Tracks
from mmcrmot.structures.row_set import RowSet
from mmcrmot.structures.straightening import straight_rows, straight_scene
from mmcrmot.structures.tracks import group_rows
from mmcrmot.tracking.predicates.ego_motion import EgoMotion
from mmcrmot.tracking.predicates.paths import CONTEXT, Paths, times_of
from mmcrmot.tracking.predicates.registry import PREDICATES

_DURATIONS = {"for at least": np.greater_equal, "for under": np.less}


class RowChooser:
    """
    Args:
        ego_motion: gives a view's. It is asked only if a condition needs it.
        looks: for each term's `appearance`, the rows of those who fit it.
    """

    def __init__(
        self,
        scene: Scene,
        everyone: Tracks,
        ego_motion: Callable[[int], EgoMotion],
        looks: Mapping[str, RowSet],
        of_vehicles: bool = False,
    ) -> None:
        self._scene, self._tracks, self._ego_motion = scene, everyone, ego_motion
        self._looks, self._of_vehicles = looks, of_vehicles
        self._everyone = RowSet.of(everyone.tracklets())
        self._met: dict[Condition, RowSet] = {}

    def prepare(self, requests: Iterable[Request]) -> None:
        """Judge all of their conditions in as few passes over the rows as may be."""
        terms = [term for request in requests for term in request.terms()]
        self._judge(condition for term in terms for condition in term.conditions)

    def _judge(self, conditions: Iterable[Condition]) -> None:
        left = {c for c in conditions if c not in self._met and c.name not in _DURATIONS}
        # Those that mention somebody wait for the conditions on that one.
        for batch in ([c for c in left if not c.other], [c for c in left if c.other]):
            checks = {condition: self._check(condition) for condition in batch}
            runs: dict[Condition, list[Tracklets]] = {condition: [] for condition in batch}
            for paths, own in self._windows() if batch else ():
                for condition, check in checks.items():
                    runs[condition].append(paths.rows[own & check(paths)].tracklets())
            self._met |= {c: RowSet.of(Tracklets.concat(found)) for c, found in runs.items()}

    def rows(self, request: Request) -> RowSet:
        wanted = (
            self.eligible(request, term) & self._looks[term.appearance] for term in request.wanted
        )
        return reduce(or_, wanted)

    def eligible(self, request: Request, term: Term) -> RowSet:
        """The rows that a wanted term would give, if everyone fitted its appearance."""
        excepted = (self._meeting(t) & self._looks[t.appearance] for t in request.excepted)
        return self._meeting(term) - reduce(or_, excepted, RowSet.empty())

    def _meeting(self, term: Term) -> RowSet:
        def is_duration(clause: Clause) -> bool:
            return any(c.name in _DURATIONS for option in clause.options for c in option)

        self._judge(term.conditions)
        rows = self._everyone
        for clause in sorted(term.clauses, key=is_duration):  # how long all the rest holds
            options = (reduce(and_, (self._among(rows, c) for c in o)) for o in clause.options)
            met = reduce(or_, options)
            rows = rows - met if clause.negated else rows & met
        return rows

    def _among(self, rows: RowSet, condition: Condition) -> RowSet:
        if condition.name not in _DURATIONS:
            return self._met[condition]
        runs = rows.tracklets()
        starts, ends = self._times(runs)
        lasting = _DURATIONS[condition.name](ends - starts + 1e-6, np.asarray(condition.value))
        return RowSet.of(runs[lasting])

    def _times(self, runs: Tracklets) -> tuple[np.ndarray, np.ndarray]:
        starts, ends = np.empty((2, len(runs)))
        for number, own in group_rows(runs.views):
            view = self._scene.views[number]
            starts[own] = view.times_of(runs.firsts[own])
            ends[own] = view.times_of(runs.lasts[own]) + 1 / float(view.frame_rate)
        return starts, ends

    def _check(self, condition: Condition) -> Callable[[Paths], np.ndarray]:
        holds = PREDICATES.module_dict[condition.name]
        if not condition.other:
            values = () if condition.value is None else (condition.value,)
            return lambda paths: holds(paths, *values)
        others = self.rows(condition.other)
        if condition.value is None:
            return lambda paths: holds(paths, others)
        # An event. If it never happens, nothing is before it or after it.
        runs = others.tracklets()
        starts, ends = self._times(runs)
        if condition.value == "own":
            firsts = {identity: starts[own].min() for identity, own in group_rows(runs.ids)}
            return lambda paths: holds(
                paths, np.array([firsts.get(n, np.nan) for n in paths.rows.ids.tolist()])
            )
        moment = (
            np.nan if not len(runs) else ends.max() if condition.value == "ends" else starts.min()
        )
        return lambda paths: holds(paths, moment)

    def _windows(self) -> Iterator[tuple[Paths, np.ndarray]]:
        """Each with a mask of the rows that it decides; the others are their context."""
        scene, held, done = self._scene, Tracks.empty(), -np.inf
        for part, following in pairwise(chain(filter(len, self._tracks.parts()), [Tracks.empty()])):
            held = Tracks.concat([held, straight_rows(scene, part)])
            until = times_of(scene, following).min() - CONTEXT if len(following) else np.inf
            paths = Paths(straight_scene(scene), held, self._ego_motion, self._of_vehicles)
            yield paths, (paths.times >= done) & (paths.times < until)
            done = max(done, until)
            held = paths.rows[paths.times >= done - CONTEXT]
