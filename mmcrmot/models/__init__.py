from mmcrmot.models import reid, rmot  # noqa: F401
from mmcrmot.models.aptm import image_encoder, network, text_encoders  # noqa: F401
from mmcrmot.models.backbones import timm_backbone  # noqa: F401
from mmcrmot.models.detectors import (  # noqa: F401
    centernet,
    file_detector,
    mmdet_detector,
    transformers_detector,
)
from mmcrmot.models.embedders import colour, pretrained  # noqa: F401
from mmcrmot.models.encoders import dual_encoder, part_encoder  # noqa: F401
from mmcrmot.models.losses import centernet as centernet_loss  # noqa: F401
from mmcrmot.models.losses import identity, learned_weights, referring  # noqa: F401
from mmcrmot.models.necks import dla_up, top_down  # noqa: F401
from mmcrmot.models.runtime import openvino_backend, torch_backend  # noqa: F401
from mmcrmot.models.scorers.attribute import scorer  # noqa: F401
from mmcrmot.models.scorers.crtracker import (
    aptm_scorer,  # noqa: F401
    fused_dual_encoder,  # noqa: F401
    fusion,  # noqa: F401
    prompts,  # noqa: F401
)
from mmcrmot.models.trackers import (
    crtracker,  # noqa: F401
    two_stage,  # noqa: F401
)
