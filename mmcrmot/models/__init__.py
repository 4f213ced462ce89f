from mmcrmot.models.backbones import timm_backbone  # noqa: F401
from mmcrmot.models.detectors import centernet  # noqa: F401
from mmcrmot.models.necks import dla_up, top_down  # noqa: F401
