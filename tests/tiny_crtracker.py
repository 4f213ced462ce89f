"""Toy scenes of coloured figures, and shipped CRTracker configs shrunk to train in seconds."""

import json
from unittest.mock import patch

import numpy as np
import torch
from media import write_images
from tiny_aptm import tiny_network

from mmcrmot.config import load_config
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.registry import MODELS
from mmcrmot.structures import Tracks

SIZE = (96, 64)
COLOURS = {1: (230, 30, 30), 2: (30, 60, 230), 3: (30, 200, 60)}
QUERIES = [
    {"text": "A man in a red coat.", "ids": [1]},
    {"text": "A man in a blue coat.", "ids": [2]},
    {"text": "A person in a coat.", "ids": [1, 2]},
]


def on_the_cpu():
    """Keeps the runner off any GPU, whose kernels do not repeat bit for bit."""
    return patch("mmengine.device.utils.DEVICE", "cpu")


def film(frames, view):
    """The images and tracks of three figures that walk down their lanes."""
    images = np.full((frames, *SIZE[::-1], 3), 110 + 30 * view, np.uint8)
    rows = []
    for frame in range(frames):
        for person, colour in COLOURS.items():
            left, top = 8 + 30 * ((person + view) % 3) + frame // 2, 2 + 4 * person + 2 * frame
            images[frame, top : top + 26, left : left + 14] = colour
            rows.append((frame + 1, person, left, top, left + 14, top + 26))
    rows = np.array(rows)
    return images, Tracks.build(view, rows[:, 0], rows[:, 1], rows[:, 2:])


def write_scene(folder, frames=8, views=2):
    for view in range(views):
        images, tracks = film(frames, view)
        write_images(folder / f"view{view + 1}", images)
        write_tracks(folder / f"gt/view{view + 1}.txt", tracks)
    (folder / "queries.json").write_text(json.dumps(QUERIES))
    return folder


def tiny_config(folder, data_root, name="crtracker", epochs=2, options=None):
    """A shipped config with tiny networks, on `OwnScenes`, starting from random weights."""
    scenes = dict(type="OwnScenes", data_root=str(data_root))
    config = load_config(name)
    config.model.scorer.network = tiny_network(folder / "vocabulary")
    config.model.detector.update(
        input_size=SIZE,
        backbone=dict(type="TimmBackbone", name="test_resnet", levels=(1, 2), pretrained=False),
    )
    for head in (config.model.detector.head, *config.model.detector.reid_heads):
        head.hidden_channels = 32
    config.train_dataloader.update(batch_size=4, num_workers=0, persistent_workers=False)
    config.train_dataloader.dataset.dataset = scenes
    config.train_dataloader.dataset.pipeline[0].input_size = SIZE
    config.test_dataloader.dataset = scenes
    config.train_cfg.max_epochs = epochs
    config.work_dir, config.load_from = str(folder / "run"), str(folder / "start.pth")
    config.log_level = "ERROR"
    config.merge_from_dict(options or {})
    torch.manual_seed(0)
    torch.save({"state_dict": MODELS.build(config.model).state_dict()}, config.load_from)
    return config
