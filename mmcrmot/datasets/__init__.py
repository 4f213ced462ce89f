from mmcrmot.datasets import (  # noqa: F401
    crtrack,
    frame_samplers,
    frames,
    own_scenes,
)
from mmcrmot.datasets.transforms import center_targets, frame_transforms  # noqa: F401
