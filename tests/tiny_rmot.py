"""Shipped TransRMOT and TempRMOT configs shrunk to run offline, and data in their layouts."""

import json
import string

import numpy as np
import torch
from media import write_images
from tiny_crtracker import QUERIES, SIZE, film
from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

from mmcrmot.config import load_config
from mmcrmot.models.rmot.layers import ScoreHead
from mmcrmot.registry import MODELS
from mmcrmot.structures import Frame
from mmcrmot.structures.boxes import xyxy_to_xywh
from mmcrmot.structures.data_sample import SceneSample

MAX_TOKENS = 62


def tiny_roberta(folder):
    """A random one-layer RoBERTa that reads a character a token."""
    if not folder.exists():
        tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", *string.printable[:94]]
        vocabulary = {token: index for index, token in enumerate(tokens)}
        RobertaTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
        sizes = dict(hidden_size=16, intermediate_size=32, num_attention_heads=2)
        config = RobertaConfig(
            vocab_size=len(tokens),
            num_hidden_layers=1,
            max_position_embeddings=MAX_TOKENS + 2,
            **sizes,
        )
        torch.manual_seed(0)
        RobertaModel(config).save_pretrained(folder)
    return str(folder)


def tiny_options(folder):
    backbone = dict(name="test_resnet", levels=(2, 3), pretrained=False)
    return {
        "model.start_from": None,
        "model.data_preprocessor.short_side": SIZE[1],
        "model.network.backbone": backbone,
        "model.network.levels": 3,
        "model.network.size": dict(width=32, heads=2, hidden=32),
        "model.network.text_encoder.name": tiny_roberta(folder / "roberta"),
        "model.network.encoder.num_layers": 1,
        "model.network.decoder": dict(num_layers=2, num_queries=16),
    }


def tiny_config(folder, name, options=None):
    config = load_config(name, tiny_options(folder) | (options or {}))
    if config.model.get("embedder"):
        config.model.embedder = dict(type="ColourEmbedder")
    loader = config.train_dataloader
    loader.update(num_workers=0, persistent_workers=False)
    for step in loader.dataset.pipeline:
        if step.type == "ResizeClip":
            step.short_sides = (SIZE[1], SIZE[1] + 16)
    config.train_cfg.max_epochs = 1
    config.work_dir, config.log_level = str(folder / "run"), "ERROR"
    return config


def _standardise(head, inputs, logits):
    """Spread the head's logits around 0."""
    head.bias.sub_(logits.mean()).div_(logits.std())
    head.weight.div_(logits.std())


@torch.no_grad()
def restless_model(folder, name, options=None):
    """Random weights under which tracks start and end, and the sentence decides which."""
    config = tiny_config(folder, name, {"model.life_cycle.min_area": 0} | (options or {}))
    torch.manual_seed(0)
    model = MODELS.build(config.model).eval()
    for key, weight in model.named_parameters():
        if key.endswith(("sampling_offsets.weight", "attention_weights.weight", "2.weight")):
            weight.normal_(std=0.03)
        elif "fusion" in key or "word_embeddings" in key:
            weight.mul_(4)
    heads = [head for head in model.modules() if isinstance(head, ScoreHead)]
    hooks = [head.register_forward_hook(_standardise) for head in heads]
    (tracker,) = model.online_trackers(["a coat"], 1)
    image = film(1, 0)[0][0]
    tracker.update(Frame(0, 1, image), model.data_preprocessor.test_frame(image))
    for hook in hooks:
        hook.remove()
    return model


def predict(model, scene, texts):
    sample = SceneSample(scene=scene, texts=texts)
    return model.test_step({"inputs": None, "data_samples": [sample]})[0].result


def write_refer_kitti(root, videos, frames):
    """Three figures in each video. The last sentence stops meaning id 2 after the first image."""
    images, tracks = film(frames, 0)
    fractions = xyxy_to_xywh(tracks.boxes) / (SIZE * 2)
    for video in videos:
        write_images(root / "KITTI/training/image_02" / video, images, first=0)
        labels = root / "KITTI/labels_with_ids/image_02" / video
        labels.mkdir(parents=True)
        for image in range(frames):
            rows = tracks.frames == image + 1
            table = np.column_stack([np.zeros(3), tracks.ids[rows], fractions[rows]])
            np.savetxt(labels / f"{image:06d}.txt", table, "%d %d %.6f %.6f %.6f %.6f")
        (root / "expression" / video).mkdir(parents=True)
        for slug, query in zip(("red", "blue", "both,briefly"), QUERIES, strict=True):
            label = {str(k): query["ids"][: 1 if k else 2] for k in range(frames)}
            content = {"sentence": query["text"], "label": label, "video_name": video, "ignore": {}}
            (root / "expression" / video / f"{slug}.json").write_text(json.dumps(content))
    return root


def write_crtrack(root, frames):
    for split in ("train", "test"):
        folder = root / "CRTrack_In-domain"
        for view in range(2):
            images, tracks = film(frames, view)
            name = f"Gate_View{view + 1}"
            sequence = folder / "images" / split / name
            write_images(sequence / "img1", images, name + "_{:06d}.jpg")
            (sequence / "gt").mkdir()
            table = np.column_stack([tracks.frames, tracks.ids, xyxy_to_xywh(tracks.boxes)])
            np.savetxt(sequence / "gt/gt.txt", table, "%d,%d,%d,%d,%d,%d,1,1,1")
        lists = folder / "labels_with_ids_text" / split / "tackled_text"
        lists.mkdir(parents=True)
        lines = [f"Gate_{q['text']}:{','.join(map(str, q['ids']))}" for q in QUERIES]
        (lists / "Gate.txt").write_text("\n".join(lines))
    return root
