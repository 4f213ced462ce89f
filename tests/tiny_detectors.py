"""A tiny detector of each family in transformers, with random weights, as the library saves it."""

import torch
import transformers as hf
from tiny_hub import clip_tokenizer

_LABELS = dict(id2label={0: "car", 1: "person"})
_TOWER = dict(hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
_SQUARE = dict(height=64, width=64)
_SIDES = dict(shortest_edge=96, longest_edge=160)
_HALVES = dict(d_model=32, num_queries=8, **_LABELS) | {
    f"{half}_{key}": n
    for half in ("encoder", "decoder")
    for key, n in dict(layers=2, ffn_dim=32, attention_heads=2).items()
}
_REAL_TIME = _HALVES | dict(
    encoder_hidden_dim=32, encoder_in_channels=[32] * 3, decoder_in_channels=[32] * 3
)


def _resnet(kind, levels):
    return kind(embedding_size=16, hidden_sizes=[32] * 4, depths=[1] * 4, out_indices=levels)


def _detr():
    config = hf.DetrConfig(backbone_config=_resnet(hf.ResNetConfig, [4]), **_HALVES)
    return hf.DetrForObjectDetection(config), hf.DetrImageProcessor(size=_SIDES)


def _deformable_detr():
    backbone = _resnet(hf.ResNetConfig, [2, 3, 4])
    config = hf.DeformableDetrConfig(backbone_config=backbone, **_HALVES)
    return hf.DeformableDetrForObjectDetection(config), hf.DeformableDetrImageProcessor(size=_SIDES)


def _rt_detr():
    backbone = _resnet(hf.RTDetrResNetConfig, [2, 3, 4])
    config = hf.RTDetrV2Config(backbone_config=backbone, anchor_image_size=[64, 64], **_REAL_TIME)
    return hf.RTDetrV2ForObjectDetection(config), hf.RTDetrImageProcessor(size=_SQUARE)


def _d_fine():
    backbone = hf.HGNetV2Config(
        stem_channels=[3, 8, 16],
        stage_in_channels=[16, 32, 32, 32],
        stage_mid_channels=[8] * 4,
        stage_out_channels=[32] * 4,
        hidden_sizes=[32] * 4,
        stage_num_blocks=[1] * 4,
        stage_numb_of_layers=[1] * 4,
        out_indices=[2, 3, 4],
    )
    config = hf.DFineConfig(backbone_config=backbone, **_REAL_TIME)
    return hf.DFineForObjectDetection(config), hf.RTDetrImageProcessor(size=_SQUARE)


def _rf_detr():
    backbone = hf.RfDetrDinov2Config(
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        image_size=56,
        num_windows=2,
        out_indices=[2],
    )
    heads = dict(decoder_self_attention_heads=2, decoder_cross_attention_heads=2)
    sizes = dict(d_model=32, num_queries=8, decoder_layers=1, decoder_ffn_dim=32, group_detr=1)
    config = hf.RfDetrConfig(backbone_config=backbone, **heads, **sizes, **_LABELS)
    processor = hf.RfDetrImageProcessor(size=dict(height=56, width=56))
    return hf.RfDetrForObjectDetection(config), processor


def _yolos():
    config = hf.YolosConfig(image_size=[64, 96], num_detection_tokens=8, **_TOWER, **_LABELS)
    return hf.YolosForObjectDetection(config), hf.YolosImageProcessor(size=_SIDES)


def _owlv2():
    tokenizer = clip_tokenizer()
    config = hf.Owlv2Config(
        text_config=_TOWER | dict(vocab_size=len(tokenizer), max_position_embeddings=32),
        vision_config=_TOWER | dict(image_size=64),
        projection_dim=32,
    )
    processor = hf.Owlv2Processor(hf.Owlv2ImageProcessor(size=_SQUARE), tokenizer)
    return hf.Owlv2ForObjectDetection(config), processor


FAMILIES = {
    "DETR": _detr,
    "Deformable DETR": _deformable_detr,
    "RT-DETR": _rt_detr,
    "D-FINE": _d_fine,
    "RF-DETR": _rf_detr,
    "YOLOS": _yolos,
    "OWLv2": _owlv2,
}


def write_detector(family, folder, dtype=torch.float32, seed=0):
    torch.manual_seed(seed)
    network, processor = FAMILIES[family]()
    # As initialised, box heads are zero and most models see the same in every picture.
    for name, weight in network.named_parameters():
        if weight.ndim > 1 and weight.numel():
            torch.nn.init.normal_(weight, std=weight[0].numel() ** -0.5)
        elif name.endswith("bias"):
            torch.nn.init.zeros_(weight)
        if any(part in name for part in ("query_position", "detection_tokens")):
            torch.nn.init.normal_(weight, std=3)
    network.to(dtype).save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)
