"""Model folders in the layout of the Hugging Face Hub, with seeded random weights."""

import json
import string

import torch
from transformers import (
    BertTokenizer,
    CLIPTokenizer,
    DetrConfig,
    DetrForObjectDetection,
    DetrImageProcessor,
    ResNetConfig,
    SiglipConfig,
    SiglipModel,
)

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "person", "in", "red", "blue"]


def clip_tokenizer():
    """It spells words out. As in CLIP's, the end of the text has the highest number."""
    letters = [letter + end for letter in string.ascii_lowercase + ".," for end in ("", "</w>")]
    tokens = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: at for at, token in enumerate(tokens)}
    return CLIPTokenizer(vocabulary, [], pad_token="!", model_max_length=32)


def write_detr(folder):
    torch.manual_seed(0)
    backbone = ResNetConfig(
        embedding_size=16, hidden_sizes=[32] * 4, depths=[1] * 4, out_features=["stage4"]
    )
    halves = dict(layers=1, ffn_dim=32, attention_heads=2)
    config = DetrConfig(
        backbone_config=backbone,
        d_model=32,
        num_queries=6,
        init_std=0.2,
        id2label={0: "car", 1: "person"},
        **{f"{half}_{key}": n for half in ("encoder", "decoder") for key, n in halves.items()},
    )
    DetrForObjectDetection(config).save_pretrained(folder)
    DetrImageProcessor().save_pretrained(folder)
    return str(folder)


def write_siglip(folder, width=512):
    """At the default width, its linear layers and word table are large enough for int8."""
    torch.manual_seed(0)
    tower = dict(
        hidden_size=width, intermediate_size=width, num_hidden_layers=1, num_attention_heads=2
    )
    text = dict(vocab_size=512, max_position_embeddings=16, bos_token_id=2, eos_token_id=3)
    config = SiglipConfig(text_config=tower | text, vision_config=tower | dict(image_size=64))
    SiglipModel(config).save_pretrained(folder)
    BertTokenizer({word: at for at, word in enumerate(WORDS)}).save_pretrained(folder)
    normalisation = dict(image_mean=[0.5] * 3, image_std=[0.5] * 3)
    (folder / "preprocessor_config.json").write_text(json.dumps(normalisation))
    return str(folder)
