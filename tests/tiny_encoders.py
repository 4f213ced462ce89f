"""A tiny image model of each family, with random weights, as its library saves it."""

import timm
import torch
import transformers as hf
from tiny_hub import clip_tokenizer

_TOWER = dict(hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
_VISION = _TOWER | dict(image_size=64, patch_size=16)
_SQUARE = dict(height=64, width=64)
_CROPPED = dict(size=dict(shortest_edge=64), crop_size=_SQUARE)


def _text(tokenizer):
    ends = dict(bos_token_id=tokenizer.bos_token_id, eos_token_id=tokenizer.eos_token_id)
    return _TOWER | ends | dict(vocab_size=len(tokenizer), max_position_embeddings=256)


def _dual(name, vision, images):
    tokenizer = clip_tokenizer()
    config = getattr(hf, f"{name}Config")(text_config=_text(tokenizer), vision_config=vision)
    processor = getattr(hf, f"{name}Processor")(images, tokenizer)
    return getattr(hf, f"{name}Model")(config), processor


_TRANSFORMERS = {
    "ResNet": lambda: (
        hf.ResNetForImageClassification(hf.ResNetConfig(hidden_sizes=[32] * 4, depths=[1] * 4)),
        hf.ConvNextImageProcessor(size=dict(shortest_edge=64), crop_pct=1.0),
    ),
    "MobileViT": lambda: (
        hf.MobileViTModel(hf.MobileViTConfig(hidden_sizes=[16] * 3, neck_hidden_sizes=[16] * 7)),
        hf.MobileViTImageProcessor(**_CROPPED),
    ),
    "ViT": lambda: (
        hf.ViTForImageClassification(hf.ViTConfig(**_VISION)),
        hf.ViTImageProcessor(size=_SQUARE),
    ),
    "DINOv2": lambda: (
        hf.Dinov2Model(hf.Dinov2Config(**_VISION)),
        hf.BitImageProcessor(**_CROPPED),
    ),
    "CLIP": lambda: _dual("CLIP", _VISION, hf.CLIPImageProcessor(**_CROPPED)),
    "SigLIP": lambda: _dual("Siglip", _VISION, hf.SiglipImageProcessor(size=_SQUARE)),
    "SigLIP2 NaFlex": lambda: _dual(
        "Siglip2", _TOWER | dict(num_patches=16), hf.Siglip2ImageProcessor(max_num_patches=16)
    ),
}
_TIMM = {"timm CNN": "test_resnet", "timm ViT": "test_vit"}
FAMILIES = [*_TRANSFORMERS, *_TIMM]


def write_encoder(family, folder, dtype=torch.float32):
    torch.manual_seed(0)
    if family in _TIMM:
        network = timm.create_model(_TIMM[family]).to(dtype)
        timm.models.save_for_hf(network, folder, safe_serialization=True)
    else:
        network, processor = _TRANSFORMERS[family]()
        for weight in network.parameters():
            if weight.ndim == 4:  # or a deep network's signal dies out
                torch.nn.init.kaiming_normal_(weight)
        network.to(dtype).save_pretrained(folder)
        processor.save_pretrained(folder)
    return str(folder)
