from mmcrmot.datasets import (  # noqa: F401
    clips,
    crtrack,
    frame_samplers,
    frames,
    own_scenes,
    refer_kitti,
)
from mmcrmot.datasets.transforms import center_targets, clip_transforms, frame_transforms  # noqa: F401
