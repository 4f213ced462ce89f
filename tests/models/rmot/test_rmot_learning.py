"""The small configs overfit a piece of real footage, where two sentences mean different people."""

import json
from dataclasses import replace

import numpy as np
import pytest
from media import write_images
from tiny_rmot import predict

from mmcrmot.config import load_config
from mmcrmot.engine.training import run_training
from mmcrmot.evaluation.hota import scene_hota
from mmcrmot.io.formats.mot import read_tracks, write_tracks
from mmcrmot.io.views import open_view, read_frames
from mmcrmot.registry import DATASETS
from mmcrmot.structures.boxes import box_centres

FIRST, LAST = 545, 547
LEFT, TOP, SIDE = 0, 150, 384  # a window with three of the six people, to keep the test quick
QUERIES = [
    {"text": "the woman in red", "ids": [6]},
    {"text": "a man with white shoes", "ids": [3]},
]


@pytest.fixture(scope="module")
def clip(test_data, tmp_path_factory):
    source, folder = test_data / "footage/pets09_s2l1", tmp_path_factory.mktemp("clip")
    images = read_frames(open_view(source / "view1.mp4"), range(FIRST, LAST + 1))
    windows = [image[TOP : TOP + SIDE : 4, LEFT : LEFT + SIDE : 4] for image in images]
    write_images(folder / "view1", windows)
    tracks = read_tracks(source / "gt/view1.txt")
    boxes = tracks.boxes - [LEFT, TOP, LEFT, TOP]
    inside = (np.abs(box_centres(boxes) - SIDE / 2) < SIDE / 2).all(axis=1)
    moved = replace(tracks, frames=tracks.frames - FIRST + 1, boxes=boxes / 4)
    write_tracks(
        folder / "gt/view1.txt", moved[inside & (tracks.frames >= FIRST) & (tracks.frames <= LAST)]
    )
    (folder / "queries.json").write_text(json.dumps(QUERIES))
    return folder


@pytest.mark.parametrize("family", ["transrmot", "temprmot"])
def test_it_learns_whom_each_sentence_means(clip, tmp_path, family):
    options = {
        "data_root": str(clip),
        "work_dir": str(tmp_path),
        "log_level": "ERROR",
        "model.embedder": None,
        "model.associator": None,
        "model.life_cycle.min_area": 10,
        "model.data_preprocessor.short_side": 64,
        "train_dataloader.dataset.pipeline.0.short_sides": [64],
        "train_cfg.max_epochs": 260,
        "train_dataloader.dataset.clip_length": 3,
        "model.network.decoder.num_queries": 8,
        "default_hooks.checkpoint": None,
    }
    config = load_config(f"{family}_small_mvmhat", options)
    model = run_training(config).model.eval()

    sample = DATASETS.build(config.test_dataloader.dataset)[0]["data_samples"]
    scores = scene_hota(predict(model, sample.scene, sample.texts), sample.labels)
    first, second = (score.figures()["HOTA"] for score in scores)
    assert first >= 60 and second >= 60
