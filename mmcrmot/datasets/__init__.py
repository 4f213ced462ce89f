from mmcrmot.datasets import (  # noqa: F401
    clips,
    crtrack,
    frame_samplers,
    frames,
    market1501,
    own_scenes,
    pk_sampler,
    refer_kitti,
    scene_crops,
)
from mmcrmot.datasets.transforms import (  # noqa: F401
    center_targets,
    clip_transforms,
    crop_transforms,
    frame_transforms,
)
