"""Tracking: from detections to tracks with one id per person in all views.

- `base.py`: the interfaces of the stages.
- `sampling/`: which frames are detected, and which crops are scored.
- `windows.py`: sliding-window association of long recordings.
- `scene_associator.py`: the default associator, which runs these steps:
    1. `detection_table.py`: NMS, and each detection's visibility and truncation.
    2. `single_view/`: tracklet association in each view, with the appearance model of
       `appearance.py`.
    3. `linker.py`: correlation clustering of tracklets, on the affinities from `cross_view/`.
- `world.py`: the speeds, noise and lifetimes that it assumes.
- `mvmhat/`: the published associator, DeepSORT with MvMHAT's cross-view matching.
- `selection/`: which identities or rows a sentence returns.

An LLR is a log-likelihood ratio: of one person, against two.
"""

from mmcrmot.tracking import scene_associator  # noqa: F401
from mmcrmot.tracking.mvmhat import associator  # noqa: F401
from mmcrmot.tracking.sampling import (
    pickers,  # noqa: F401
    schedulers,  # noqa: F401
)
from mmcrmot.tracking.selection import (
    frame_selectors,  # noqa: F401
    identity_selector,  # noqa: F401
)
