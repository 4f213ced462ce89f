"""A tiny MMDetection detector with random weights, as its model zoo would publish it."""

import numpy as np
import torch
from mmengine import DefaultScope
from mmengine.logging import MessageHub

from mmcrmot.config import load_config
from mmcrmot.models.runtime.samples import sample_pictures

TINY = """
_base_ = "mmdet::yolox/yolox_tiny_8xb8-300e_coco.py"
model = dict(
    backbone=dict(widen_factor=0.125),
    neck=dict(in_channels=[32, 64, 128], out_channels=32),
    bbox_head=dict(in_channels=32, feat_channels=32, num_classes=2),
    test_cfg=dict(nms=dict(type={nms!r})),
)
pipeline = _base_.test_pipeline
pipeline[1]["scale"] = (64, 64)
test_dataloader = dict(dataset=dict(pipeline=pipeline))
"""


def write_zoo_files(folder, version, nms="nms"):
    """A YOLOX whose checkpoint is laid out as this version of MMDetection published it."""
    from mmdet.registry import MODELS

    (folder / "yolox.py").write_text(TINY.format(nms=nms))
    torch.manual_seed(0)
    with DefaultScope.overwrite_default_scope("mmdet"):
        network = MODELS.build(load_config(folder / "yolox.py").model)
    with torch.no_grad():
        for layer in network.modules():
            layer.momentum = 1.0  # so that one batch sets the batch norms to pass a picture on
        network(torch.tensor(np.stack(sample_pictures((64, 64)))).permute(0, 3, 1, 2).float())
        for layer in network.bbox_head.multi_level_conv_reg:
            layer.weight *= 0.05
    weights, classes = network.state_dict(), ("car", "person")
    if version == 2:
        weights |= {f"ema_{key.replace('.', '_')}": value for key, value in weights.items()}
        content = {"meta": {"CLASSES": classes}, "state_dict": weights}
    else:
        log = MessageHub("zoo")
        log.update_scalar("train/loss", 1.0)
        meta = {"dataset_meta": {"classes": classes}}
        content = {"meta": meta, "state_dict": weights, "message_hub": log.state_dict()}
    torch.save(content, folder / "yolox.pth", _use_new_zipfile_serialization=False)
    return dict(config=str(folder / "yolox.py"), checkpoint=str(folder / "yolox.pth"))
