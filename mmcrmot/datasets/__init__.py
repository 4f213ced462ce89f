from mmcrmot.datasets import (  # noqa: F401
    crtrack,
    frame_samplers,
    frames,
)
from mmcrmot.datasets.transforms import center_targets, frame_transforms  # noqa: F401
from mmcrmot.datasets import own_scenes  # noqa: F401
