"""Conditions on motion, place, time and company, judged for each row.

- `registry.py`: the predicates by name, and how to add one.
- `paths.py`: a window of rows, with smoothing along each track.
- `ego_motion.py`, `kinematics.py`: the camera's own motion, and each row's velocity without it.
- `motion.py`, `place.py`, `company.py`: the built-in predicates.
- `choosing.py`: the rows that a request means.
"""

from mmcrmot.tracking.predicates import company, motion, place  # noqa: F401
from mmcrmot.tracking.predicates.paths import Paths
from mmcrmot.tracking.predicates.registry import PREDICATES, predicate

__all__ = ["PREDICATES", "Paths", "predicate"]
